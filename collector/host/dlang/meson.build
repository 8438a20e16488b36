host_sources += files(
  'own-log.c',
  'symbols.c',
)
