data_deps += dependency('zlib')
data_sources += files(
  'formats.c',
  'input.c',
  'labels.c',
  'link-order-write.c',
  'notes.c',
  'output.c',
  'text.c',
  'ticktree-layout.c',
  'ticktree-read.c',
  'ticktree-write.c',
  'trace-log-line.c',
  'trace-log-read.c',
  'trace-log-write.c',
)
