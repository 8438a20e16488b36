host_sources += files(
  'crash-reader.c',
  'housekeeper.c',
  'instrument.c',
  'rpc-replies.c',
  'rpc-server.c',
)
if host_machine.cpu_family() == 'x86_64'
  host_sources += files('exec-tracer.c', 'freestanding.c')
else
  host_sources += files('other/exec-tracer.c')
endif
