host_sources += files(
  'call-paths.c',
  'curve.c',
  'heap-reader.c',
  'history.c',
  'owners.c',
  'path-writer.c',
  'unseen.c',
)
