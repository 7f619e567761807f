project('octray', 'c', 'cpp', version: '0.1.0', meson_version: '>=1.0',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'warning_level=2', 'buildtype=release',
    'b_ndebug=if-release'])

cc = meson.get_compiler('c')

# Without contraction, every kernel and every CPU rounds alike.
add_project_arguments('-D_GNU_SOURCE', '-DOCTRAY_VERSION="@0@"'.format(meson.project_version()),
  '-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math', language: ['c', 'cpp'])
add_project_arguments('-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
  language: 'c')
add_project_arguments('-fno-exceptions', '-fno-rtti', language: 'cpp')

has_avx_kernels = host_machine.cpu_family() == 'x86_64' and not get_option('portable_only')
if has_avx_kernels
  add_project_arguments('-DHAS_AVX_KERNELS', language: 'c')
endif

includes = include_directories('include', 'src')

subdir('src')
if get_option('tests')
  subdir('tests')
endif
if get_option('embree') != ''
  subdir('bench')
endif
if get_option('geometry_only')
  subdir_done()
endif

# A sanitizer's runtime cannot live within the converter's sandbox and its limit on memory.
converter = executable('octray-convert', convert_sources, dependencies: convert_needs,
  include_directories: includes, cpp_args: ['-fexceptions', '-frtti'],
  override_options: ['b_sanitize=none', 'optimization=2'], install: true)
# The daemon holds its own copy of the library, so that it can be deployed with the converter alone.
executable('octrayd', 'src/server/main.c', dependencies: service, link_depends: converter,
  install: true)
install_subdir('include/octray', install_dir: get_option('includedir'))
import('pkgconfig').generate(name: 'octray', libraries: ['-L${libdir}', '-loctray'],
  description: 'Ray casting, scattering, occlusion and nearest points on triangle meshes')

if get_option('fuzz')
  subdir('tests/fuzz')
endif
