data_sources += files(
  'decode.c',
  'demangle.c',
  'elf.c',
  'file.c',
  'frames.c',
  'functions.c',
  'go.c',
  'image.c',
  'labels.c',
  'lines.c',
  'names.c',
)
data_deps += [
  dependency('libelf'),
  dependency('libdw'),
  dependency('threads'),
  dependency('zlib'),
  cc.find_library('iberty'),
]
