base_sources = files(
  'error.c', 'memory.c', 'parallel.c',
)
