host_sources += files(
  'image.c',
  'module-registry.c',
  'segment.c',
  'ticker.c',
)
