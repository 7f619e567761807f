cmocka = dependency('cmocka')
support_includes = include_directories('.')
needs = [get_option('geometry_only') ? geometry : service, cmocka, threads]
support = static_library('support', run_command('find', get_option('geometry_only') ? ['support', 'geometry'] : '.', '-name', '*.c', '!', '-name', 'test_*',
  '!', '-path', './fuzz/*', '!', '-path', './faults/*', '!', '-path', './install/*', check: true).stdout().split(),
  dependencies: needs, include_directories: support_includes)
foreach source : run_command('find', get_option('geometry_only') ? './geometry' : '.', '-name', 'test_*.c', check: true).stdout().split()
  name = source.substring(2, -2).replace('/test_', '_').replace('/', '_')
  test(name, executable(name, source, link_with: support, dependencies: needs,
    include_directories: support_includes), timeout: 600)
endforeach
