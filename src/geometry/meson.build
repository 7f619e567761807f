geometry_sources = files(
  'median_scale.c', 'tolerance.c', 'weld.c',
  'nearest/docket.c', 'nearest/nearest.c', 'nearest/probe.c', 'nearest/space.c',
  'nearest/winding.c',
  'octree/block.c', 'octree/octree.c', 'octree/traverse.c',
  'rays/cast.c', 'rays/crossings.c', 'rays/line.c',
  'scatter/avoid.c', 'scatter/even.c', 'scatter/exposure.c', 'scatter/grid.c', 'scatter/harvest.c',
  'scatter/orient.c', 'scatter/roster.c', 'scatter/scatter.c', 'scatter/spacing.c',
  'scatter/sweep.c', 'scatter/terms.c', 'scatter/tickets.c', 'scatter/uniform.c', 'scatter/walk.c',
  'scatter/weights.c',
  'scene/mesh.c', 'scene/model.c', 'scene/scene.c', 'scene/view.c',
  'shading/buried.c', 'shading/camera.c', 'shading/fan.c', 'shading/framing.c', 'shading/lift.c',
  'shading/occlusion.c', 'shading/preview.c', 'shading/spread.c', 'shading/vertices.c',
  'solid/edges.c', 'solid/gaps.c', 'solid/lone_shell.c', 'solid/nesting.c', 'solid/shells.c',
  'solid/signs.c', 'solid/solid.c',
  'surface/normals.c', 'surface/surface.c',
)

kernel_sources = files(
  'survey_kernel.c',
  'nearest/foot_kernel.c', 'nearest/inside_kernel.c', 'nearest/search_kernel.c',
  'octree/build_kernel.c', 'octree/census_kernel.c', 'octree/cut_kernel.c',
  'octree/family_kernel.c', 'octree/hierarchy_kernel.c', 'octree/pack_kernel.c',
  'octree/plan_kernel.c',
  'rays/fleet_kernel.c', 'rays/packet_kernel.c',
  'shading/fan_kernel.c',
)
