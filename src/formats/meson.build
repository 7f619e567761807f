formats_sources = files(
  'formats.c', 'gzip.c', 'read.c', 'unsupported.c',
  'bundle/bundle.c', 'bundle/path.c',
  'common/materials.c',
  'common/attributes.c', 'common/corner_tree.c', 'common/groups.c', 'common/polygons.c',
  'common/reader.c', 'common/tokenizer.c', 'common/triangulate.c',
  'gltf/accessors.c', 'gltf/document.c', 'gltf/flatten.c', 'gltf/gltf.c', 'gltf/materials.c',
  'gltf/matrix.c', 'gltf/meshes.c', 'gltf/meshopt.c', 'gltf/morphs.c', 'gltf/nodes.c',
  'gltf/skins.c', 'gltf/texture_transform.c', 'gltf/views.c',
  'json/json.c', 'json/json_list.c',
  'obj/mtl.c', 'obj/obj.c', 'obj/obj_groups.c', 'obj/polypaint.c',
  'picture/picture.c',
  'ply/off.c', 'ply/ply.c', 'ply/record_index.c', 'ply/records.c',
  'stl/stl.c', 'stl/stl_text.c', 'stl/weld.c',
)
subdir('converted')
