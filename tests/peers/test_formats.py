"""Files as Open3D and trimesh write them."""
import numpy as np
import open3d
import pytest
import trimesh

from formats.reading import Read
from harness import shapes

RING = shapes.torus(12, 8, bumps=0.1)
CORNERS = RING["vertices"][RING["triangles"]]
COLORS = np.random.default_rng(1).integers(0, 256, (len(RING["vertices"]), 3))
CORNER_COLORS = np.pad(COLORS / 255, [(0, 0), (0, 1)], constant_values=1)[RING["triangles"]]


@pytest.mark.parametrize("suffix, text", [("obj", True), ("ply", True), ("ply", False),
                                          ("off", True), ("stl", False), ("gltf", True)])
def test_what_open3d_writes(daemon, tmp_path, suffix, text):
    mesh = open3d.geometry.TriangleMesh(open3d.utility.Vector3dVector(RING["vertices"]),
                                        open3d.utility.Vector3iVector(RING["triangles"]))
    mesh.vertex_colors = open3d.utility.Vector3dVector(COLORS / 255)
    mesh.compute_vertex_normals()
    path = tmp_path / f"ring.{suffix}"
    assert open3d.io.write_triangle_mesh(str(path), mesh, write_ascii=text)
    read = Read(daemon, path.read_bytes())
    read.has("point", CORNERS, 1e-5)
    if suffix != "stl":
        read.has("color", CORNER_COLORS, 1e-5)
        read.has("smooth_normal", np.asarray(mesh.vertex_normals)[RING["triangles"]], 1e-5)


@pytest.mark.parametrize("kind", ["obj", "ply", "off", "stl", "stl_ascii", "glb"])
def test_what_trimesh_writes(daemon, kind):
    mesh = trimesh.Trimesh(RING["vertices"], RING["triangles"], vertex_colors=COLORS, process=False)
    read = Read(daemon, mesh.export(file_type=kind))
    read.has("point", CORNERS)
    if kind in ("obj", "ply", "glb"):
        read.has("color", CORNER_COLORS)


def test_a_scene_flattens_as_trimesh_flattens_it(daemon):
    random = np.random.default_rng(2)
    scene, parent = trimesh.Scene(), None
    for depth in range(6):
        matrix = np.vstack([random.uniform(-1, 1, (3, 4)), [0, 0, 0, 1]])
        parent = scene.add_geometry(trimesh.creation.box(), node_name=f"box {depth}",
                                    parent_node_name=parent, transform=matrix)
    corners = Read(daemon, scene.export(file_type="glb")).corners["point"]
    expected = scene.to_mesh()
    volume = np.linalg.det(corners).sum() / 6  # positive only while mirrored boxes face outward
    assert volume == pytest.approx(expected.volume)
    np.testing.assert_allclose([corners.min((0, 1)), corners.max((0, 1))], expected.bounds)
