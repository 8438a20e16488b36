host_sources += files(
  'crash-reader.c',
  'instrument.c',
  'rpc-replies.c',
  'rpc-server.c',
)
