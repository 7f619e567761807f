"""Open3D and trimesh open a scatter's PLY, and find its points on the mesh."""
import numpy as np
import open3d
import pytest
import trimesh

from harness import shapes

RING = shapes.torus(40, 20, bumps=0.1)


@pytest.mark.parametrize("options", [
    {}, {"orient": {"align": 1}}, {"precision": "float32"},
    {"fields": ["id", "color", "normal", "point", "uv", "vertices"]}], ids=str)
def test_peers_open_the_ply(daemon, tmp_path, options):
    painted = {**RING, "colors": np.abs(RING["vertices"]) / 2, "uvs": RING["vertices"][:, :2]}
    body = {"mesh": daemon.upload(painted), "count": 500, **options}
    rows = daemon.post("/scatter", body, format="npy").ok().array()
    path = tmp_path / "points.ply"
    path.write_bytes(daemon.post("/scatter", body, format="ply").ok().body)

    cloud = open3d.io.read_point_cloud(str(path))
    assert np.array_equal(cloud.points, rows["point"])
    assert np.array_equal(cloud.normals, rows["normal"])
    if "fields" in options:
        assert np.allclose(cloud.colors, rows["color"][:, :3], atol=1 / 255)
    assert np.array_equal(trimesh.load(path).vertices, rows["point"])


def test_points_lie_on_the_mesh_as_trimesh_sees_it(daemon):
    body = {"mesh": daemon.upload(RING), "min_distance": 0.2}
    rows = daemon.post("/scatter", body, format="npy").ok().array()
    mesh = trimesh.Trimesh(RING["vertices"], RING["triangles"], process=False)
    on_triangle = trimesh.triangles.closest_point(mesh.triangles[rows["triangle"]], rows["point"])
    assert np.allclose(on_triangle, rows["point"], rtol=0, atol=1e-9)
    assert np.allclose(mesh.face_normals[rows["triangle"]], rows["normal"], atol=1e-6)
