catalog_sources = files(
  'cache.c', 'catalog.c', 'draft.c', 'head_start.c', 'id.c', 'layout.c', 'meshes.c', 'scene_file.c',
  'scenes.c', 'store.c', 'usage.c',
)
