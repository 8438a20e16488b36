if host_machine.cpu_family() == 'x86_64'
  host_sources += files(
    'attach.c',
    'bindings.c',
    'seccomp-check.c',
    'inject.c',
    'ipc-namespace.c',
    'preflight.c',
    'safepoint.c',
    'stop-the-world.c',
    'target.c',
    'x86_64/allocator.c',
    'x86_64/open-frames.c',
    'x86_64/signal-frames.c',
  )
else
  host_sources += files('other/attach.c')
endif
