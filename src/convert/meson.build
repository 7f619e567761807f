sandbox = declare_dependency(sources: files('sandbox.c'), dependencies: dependency('libseccomp'))
convert_sources = files(
  'channel.c', 'main.c', 'memory.c',
  'jpeg.c', 'pictures.c', 'png.c', 'tiff.c',
)
convert_needs = [sandbox, math, dependency('libjpeg'), dependency('libpng'), dependency('libtiff-4')]
