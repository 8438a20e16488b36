host_sources += files(
  'aggregator.c',
  'brief-calls.c',
  'call-counts.c',
  'call-times.c',
  'path-overflow.c',
  'sampled-profile.c',
  'snapshot-reader.c',
  'thread-copy.c',
  'thread-times.c',
  'timed-lines.c',
)
