formats_sources = files(
  'attributes.c', 'corner_tree.c', 'foreign.c', 'formats.c', 'groups.c', 'gzip.c', 'json.c',
  'json_list.c', 'obj.c', 'obj_groups.c', 'off.c', 'outline.c', 'ply.c', 'polygons.c', 'reader.c',
  'record_survey.c', 'records.c', 'stl.c', 'stl_text.c', 'weld.c', 'words.c',
  'gltf/accessors.c', 'gltf/document.c', 'gltf/flatten.c', 'gltf/gltf.c', 'gltf/matrix.c',
  'gltf/meshes.c', 'gltf/meshopt.c', 'gltf/morphs.c', 'gltf/nodes.c', 'gltf/skins.c',
  'gltf/texture_transform.c', 'gltf/views.c',
)
