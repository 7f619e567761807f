executable('octrayd_faulty', meson.project_source_root() / 'src/server/main.c', 'failing_malloc.c',
  dependencies: service)
shared_module('slow_disk', 'slow_disk.c', dependencies: dependency('dl'))
