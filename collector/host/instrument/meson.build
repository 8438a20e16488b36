host_sources += files(
  'instrument.c',
  'rpc-replies.c',
  'rpc-server.c',
)
