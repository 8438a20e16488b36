host_sources += files(
  'log-names.c',
  'own-log.c',
  'symbols.c',
)
