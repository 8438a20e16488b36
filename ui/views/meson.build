ui_sources += files('views.c')
