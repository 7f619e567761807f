formats_sources += files('converted.c', 'gltf_draco.c', 'model.c', 'shapes.c')
