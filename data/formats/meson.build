data_sources += files()
