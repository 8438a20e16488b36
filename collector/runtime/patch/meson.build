runtime_sources += files('patch.c', 'stubs.c', 'x86_64/pool.S')
