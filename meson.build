project('octray', 'c', 'cpp', version: '0.1.0', meson_version: '>=1.0',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'warning_level=2', 'buildtype=release'])

cc = meson.get_compiler('c')

# Without contraction, every kernel and every CPU rounds alike.
add_project_arguments('-D_GNU_SOURCE', '-DOCTRAY_VERSION="@0@"'.format(meson.project_version()),
  '-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math', language: ['c', 'cpp'])
add_project_arguments('-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
  language: 'c')
add_project_arguments('-fno-exceptions', '-fno-rtti', language: 'cpp')

includes = include_directories('include', 'src')

subdir('src')
if get_option('tests')
  subdir('tests')
endif
if not get_option('geometry_only') and import('fs').exists('src/server/main.c')
  octrayd = executable('octrayd', 'src/server/main.c', dependencies: service, install: true)
endif
foreach folder, wanted : {'bench': get_option('embree') != '', 'tests/fuzz': get_option('fuzz'),
    'tests/faults': get_option('tests') and not get_option('geometry_only')}
  if wanted and import('fs').exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
