found = {}
foreach folder : ['geometry', 'text', 'formats', 'catalog', 'wire', 'server']
  found += {folder: files(run_command('find', folder, '(', '-name', '*.c', '-o', '-name', '*.cc', ')',
    '!', '-name', '*_kernel.c', '!', '-name', 'main.c', check: true).stdout().split())}
endforeach
kernel_sources = files(run_command('find', 'geometry', '-name', '*_kernel.c', check: true).stdout().split())

# Each kernel is one source, compiled once per instruction set.
instruction_sets = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mbmi', '-mbmi2', '-mpopcnt']
  instruction_sets += {
    'avx2': avx2,
    'avx512': avx2 + ['-mavx512f', '-mavx512vl', '-mavx512dq', '-mavx512bw'],
  }
endif
kernels = []
foreach name, flags : kernel_sources.length() > 0 ? instruction_sets : {}
  kernels += static_library('kernels_' + name, kernel_sources, include_directories: includes,
    c_args: flags + ['-DKERNEL_ISA=' + name])
endforeach

math = cc.find_library('m')
threads = dependency('threads')
geometry_library = static_library('geometry', found['geometry'], link_whole: kernels,
  include_directories: includes)
geometry = declare_dependency(link_with: geometry_library, include_directories: includes,
  dependencies: math)
if get_option('geometry_only')
  subdir_done()
endif

formats_needs = [math, dependency('libcjson'), dependency('zlib'), cc.find_library('meshoptimizer')]
formats_library = static_library('formats', found['text'], found['formats'], dependencies: [geometry, formats_needs])
formats = declare_dependency(link_with: formats_library, dependencies: [geometry, formats_needs])

exports = meson.current_source_dir() / 'liboctray.map'
liboctray = shared_library('octray', link_whole: [geometry_library, formats_library],
  dependencies: formats_needs, link_args: '-Wl,--version-script=' + exports, link_depends: exports,
  version: meson.project_version(), install: true)

generated = []
subdir('viewer')
service_needs = [formats, threads, dependency('libmicrohttpd'), dependency('nettle'), dependency('libpng')]
service_library = static_library('service', found['catalog'], found['wire'], found['server'], generated,
  dependencies: service_needs)
service = declare_dependency(link_with: service_library, dependencies: service_needs)
