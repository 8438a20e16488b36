host_sources += files(
  'image.c',
  'module-registry.c',
  'origins.c',
  'segment.c',
  'ticker.c',
)
