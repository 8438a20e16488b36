host_sources += files(
  'registers.c',
  'unwind.c',
)
