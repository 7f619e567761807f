text_sources = files(
  'encoding.c', 'names.c', 'number.cc', 'number_print.c', 'utf8.c', 'writer.c',
)
