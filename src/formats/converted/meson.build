formats_sources += files('converted.c')
