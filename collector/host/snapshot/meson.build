host_sources += files(
  'aggregator.c',
  'apportion.c',
  'brief-calls.c',
  'call-times.c',
  'draft-copy.c',
  'path-overflow.c',
  'snapshot-reader.c',
  'thread-copy.c',
)
