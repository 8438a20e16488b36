cycles_sources = files('cycles.c')
