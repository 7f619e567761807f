text_sources = files(
  'charconv.cc', 'names.c', 'number_parse.c', 'number_print.c', 'utf8.c', 'writer.c',
)
