os_sources = files(
  'file.c', 'system_limits.c', 'thread.c',
)
