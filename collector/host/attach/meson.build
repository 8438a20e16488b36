if host_machine.cpu_family() == 'x86_64'
  host_sources += files(
    'attach.c',
    'bindings.c',
    'gather.c',
    'halt.c',
    'inject.c',
    'refusal.c',
    'safety.c',
    'target.c',
    'x86_64/allocator.c',
    'x86_64/errand.c',
    'x86_64/open-frames.c',
    'x86_64/stub.S',
  )
else
  host_sources += files('other/attach.c')
endif
