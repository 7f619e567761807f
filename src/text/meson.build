text_sources = files(
  'encoding.c', 'names.c', 'number.cc', 'utf8.c', 'writer.c',
)
