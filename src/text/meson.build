text_sources = files(
  'charconv.cc', 'json.c', 'names.c', 'number_parse.c', 'number_print.c', 'utf8.c', 'writer.c',
)
