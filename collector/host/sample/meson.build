host_sources += cycles_sources
host_sources += files(
  'code.c',
  'family.c',
  'perf.c',
  'probe.c',
  'profile.c',
  'registers.c',
  'ring.c',
  'sample.c',
  'source.c',
  'space.c',
  'stubs.c',
  'symbol-list.c',
  'tracer.c',
  'tree.c',
  'unwind.c',
)
if host_machine.cpu_family() == 'x86_64'
  host_sources += files('x86_64/stopped.c', 'x86_64/transfer.c')
else
  host_sources += files('other/stopped.c')
endif
