data_sources += files(
  'dwarf-inlining.c',
  'dwarf-lines.c',
  'eh-frame.c',
  'elf-contents.c',
  'elf-file.c',
  'elf-functions.c',
  'elf-locations.c',
  'elf.c',
  'go-table.c',
  'source-file.c',
  'symbol-table.c',
)
data_deps += [
  dependency('libelf'),
  dependency('libdw'),
  dependency('zlib'),
]
