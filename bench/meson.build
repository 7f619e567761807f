prefix = get_option('embree')
embree = declare_dependency(compile_args: ['-isystem', prefix / 'include'],
  dependencies: cc.find_library('embree4', dirs: prefix / 'lib'))

shared_module('engines', 'engines/embree.c', 'engines/ours.c', 'engines/textbook.c',
  dependencies: [geometry, embree], build_rpath: prefix / 'lib')
