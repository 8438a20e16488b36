host_sources += cycles_sources
