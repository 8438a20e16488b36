host_sources += files(
  'call-paths.c',
  'curve.c',
  'heap-reader.c',
  'owners.c',
  'unseen.c',
)
