data_sources += files('demangle.c')
data_deps += [dependency('libelf'), dependency('libdw'), cc.find_library('iberty')]
