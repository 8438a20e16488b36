host_sources += files(
  'address-space.c',
  'perf.c',
  'probe.c',
  'profile.c',
  'ring.c',
  'sample.c',
  'source.c',
  'stubs.c',
  'symbol-list.c',
  'symbolizer.c',
  'tracer.c',
  'tree.c',
)
