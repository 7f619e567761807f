sandbox = declare_dependency(sources: files('sandbox.c'), dependencies: dependency('libseccomp'))
convert_sources = files(
  'channel.c', 'draco.cc', 'main.c', 'memory.c', 'model.cc',
  'collada/collada.cc', 'collada/document.cc', 'collada/materials.cc', 'collada/meshes.cc',
  'collada/xml.cc',
  'fbx/fbx.cc', 'fbx/objects.cc', 'fbx/poses.cc', 'fbx/records.cc',
  'picture/jpeg.c', 'picture/pictures.c', 'picture/png.c', 'picture/tiff.c',
  'scene/import.cc', 'scene/materials.cc', 'scene/prepared.cc', 'scene/shape.cc',
  '../base/error.c', '../base/memory.c', '../text/number.cc', '../text/utf8.c',
)
convert_needs = [sandbox, math]
foreach name : ['assimp', 'draco', 'expat', 'libjpeg', 'libpng', 'libtiff-4', 'zlib']
  convert_needs += dependency(name, include_type: 'system')
endforeach
