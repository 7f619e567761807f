base_sources = files(
  'arena.c', 'error.c', 'memory.c', 'parallel.c',
)
