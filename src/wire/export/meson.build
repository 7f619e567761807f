wire_sources += files(
  'glb.c', 'glb_file.c', 'glb_materials.c', 'glb_meshes.c', 'glb_textures.c', 'opacity.c', 'ply.c',
  'png.c', 'trs.c', 'vertex_split.c',
)
