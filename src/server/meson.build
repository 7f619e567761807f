server_sources = files(
  'access.c', 'address.c', 'budget.c', 'builders.c', 'heap.c', 'lease.c', 'log.c', 'metrics.c',
  'pool.c', 'problem.c', 'query.c', 'query_instances.c', 'query_run.c', 'router.c', 'runners.c',
  'settings.c', 'state.c', 'tokens.c',
  'http/admission.c', 'http/body.c', 'http/exchange.c', 'http/head.c', 'http/in_place.c',
  'http/linger.c', 'http/network.c', 'http/patrol.c', 'http/response.c',
  'routes/interpolate.c', 'routes/meshes.c', 'routes/nearest.c', 'routes/occlusion.c',
  'routes/occlusion_mesh.c', 'routes/octree.c', 'routes/preview.c', 'routes/ray_source.c',
  'routes/raycast.c', 'routes/scatter.c', 'routes/scatter_options.c', 'routes/scenes.c',
  'routes/static_files.c', 'routes/status.c', 'routes/stored.c',
)
