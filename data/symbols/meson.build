data_sources += files(
  'dwarf-lines.c',
  'eh-frame.c',
  'elf-contents.c',
  'elf-file.c',
  'elf-functions.c',
  'elf.c',
  'go-table.c',
  'symbol-table.c',
)
data_deps += [
  dependency('libelf'),
  dependency('libdw'),
  dependency('zlib'),
]
