formats_sources = files(
  'formats.c', 'gzip.c', 'read.c', 'unsupported.c',
  '3mf/3mf.c', '3mf/package.c', '3mf/xml.c',
  'bundle/bundle.c', 'bundle/pack.c', 'bundle/path.c', 'bundle/references.c',
  'common/attributes.c', 'common/corner_tree.c', 'common/groups.c', 'common/materials.c',
  'common/polygons.c', 'common/reader.c', 'common/tokenizer.c', 'common/triangulate.c',
  'gltf/accessors.c', 'gltf/document.c', 'gltf/flatten.c', 'gltf/gltf.c', 'gltf/materials.c',
  'gltf/matrix.c', 'gltf/meshes.c', 'gltf/meshopt.c', 'gltf/morphs.c', 'gltf/nodes.c',
  'gltf/skins.c', 'gltf/texture_transform.c', 'gltf/views.c',
  'heightmap/heightmap.c',
  'json/json.c', 'json/json_list.c', 'json/survey.c',
  'obj/mtl.c', 'obj/obj.c', 'obj/obj_groups.c', 'obj/polypaint.c',
  'picture/picture.c',
  'ply/off.c', 'ply/ply.c', 'ply/record_index.c', 'ply/records.c',
  'stl/stl.c', 'stl/stl_text.c', 'stl/weld.c',
)
subdir('converted')
