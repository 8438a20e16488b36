host_sources += files('permission.c')
if host_machine.cpu_family() == 'x86_64'
  host_sources += files(
    'thread-stopper.c',
    'x86_64/continuation.c',
    'x86_64/remote-call-stub.S',
    'x86_64/remote-call.c',
    'x86_64/stopped.c',
    'x86_64/transfer.c',
  )
else
  host_sources += files('other/stopped.c')
endif
