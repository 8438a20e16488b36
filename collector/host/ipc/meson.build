host_sources += files(
  'image.c',
  'module-registry.c',
  'origins.c',
  'prelink.c',
  'repeats.c',
  'segment.c',
  'shared-plans.c',
  'ticker.c',
)
