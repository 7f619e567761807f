json_sources = files(
  'index.c', 'scanner.c', 'writer.c',
)
