host_sources += files(
  'registers.c',
  'unwind.c',
  host_machine.cpu_family() == 'x86_64' ? 'x86_64/calls.c' : 'other/calls.c',
)
