"""Nearest points, sides, normals and the baked PLY, against libigl, trimesh and Open3D."""
import os
from pathlib import Path

import igl
import numpy as np
import open3d
import pytest
import trimesh
from numpy.testing import assert_allclose

from harness import shapes
from harness.colors import to_srgb

GENERATED = {"ring": shapes.torus(90, 40, bumps=0.1), "hills": shapes.terrain(60, 9),
             "soup": shapes.soup(3000, 0.2, seed=1)}
REAL = sorted(Path(os.environ["OCTRAY_TEST_MESHES"]).glob("bench/*.ply")
              if "OCTRAY_TEST_MESHES" in os.environ else [])


@pytest.fixture(params=[*GENERATED, *REAL], ids=lambda source: Path(source).stem)
def subject(request, daemon, tmp_path):
    """A mesh's ID, its vertices, and those of its triangles that have an area."""
    path = request.param
    if path in GENERATED:
        path = tmp_path / "generated.ply"
        path.write_bytes(shapes.as_ply(GENERATED[request.param]))
    mesh = trimesh.load(path, process=False)
    with_area = mesh.faces[mesh.area_faces > 0]
    return daemon.upload(path.read_bytes()), np.array(mesh.vertices), with_area


def points_around(vertices, triangles, count):
    random = np.random.default_rng(2)
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    centres = vertices[random.choice(triangles, count // 2)].mean(axis=1)
    return np.vstack([random.uniform(low, high, (count // 2, 3)),
                      random.normal(centres, 0.003 * np.linalg.norm(high - low))])


@pytest.mark.parametrize("scale", [[1, 1, 1], [10, 1, 0.1]])
def test_nearest_points_agree_with_libigl(daemon, subject, scale):
    mesh, vertices, triangles = subject
    vertices = vertices * scale
    points = points_around(vertices, triangles, 1000)
    rows = daemon.post("/nearest", points, mesh=mesh, transform={"scale": scale}, format="npy",
                       precision="float64").ok().array()
    squares, _, feet = igl.point_mesh_squared_distance(points, vertices, triangles)
    size = np.ptp(vertices, axis=0).max()
    assert_allclose(rows["distance"], np.sqrt(squares), rtol=0, atol=1e-10 * size)
    assert np.isclose(rows["point"], feet, rtol=0, atol=1e-7 * size).all(axis=1).mean() > 0.99


def test_inside_agrees_with_libigl(daemon, subject):
    mesh, vertices, triangles = subject
    points = points_around(vertices, triangles, 200)
    rows = daemon.post("/nearest", points, mesh=mesh, format="npy",
                       fields="inside,winding").ok().array()
    winding = igl.winding_number(vertices, triangles, points)
    assert_allclose(rows["winding"], winding, rtol=0, atol=0.01)
    # libigl takes the file's winding as it is.
    if daemon.get(f"/meshes/{mesh}").ok().json()["oriented"]:
        clear = np.abs(winding - 0.5) > 0.01
        assert (rows["inside"] == (winding > 0.5))[clear].all() and clear.mean() > 0.5


def test_vertex_normals_are_libigls_angle_weighted_ones(daemon):
    ring = GENERATED["ring"]
    rows = daemon.post("/occlusion", mesh=daemon.upload(ring), samples=1, fields="normal",
                       format="npy", precision="float64").ok().array()
    expected = igl.per_vertex_normals(ring["vertices"], ring["triangles"],
                                      igl.PER_VERTEX_NORMALS_WEIGHTING_TYPE_ANGLE)
    assert_allclose(rows["normal"], expected, atol=1e-12)


def test_open3d_and_trimesh_open_a_baked_ply(daemon, tmp_path):
    ring, path = GENERATED["ring"], tmp_path / "baked.ply"
    ask = {"mesh": daemon.upload(ring), "samples": 64}
    path.write_bytes(daemon.post("/occlusion", format="ply", **ask).ok().body)
    light = 1 - daemon.post("/occlusion", format="npy", **ask).ok().array()["occlusion"]
    first, second = open3d.io.read_triangle_mesh(str(path)), trimesh.load(path, process=False)
    for vertices, triangles, reds in (
            (first.vertices, first.triangles, np.asarray(first.vertex_colors)[:, 0]),
            (second.vertices, second.faces, second.visual.vertex_colors[:, 0] / 255)):
        assert_allclose(vertices, ring["vertices"], atol=1e-7)
        assert (np.asarray(triangles) == ring["triangles"]).all()
        assert_allclose(reds, to_srgb(light), atol=0.51 / 255)


def test_a_calibrated_camera_agrees_with_open3d(daemon):
    ring = GENERATED["ring"]
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(ring["vertices"].astype("f4"), ring["triangles"].astype("u4"))
    intrinsics = np.array([[150, 0, 70.3], [0, 130, 64], [0, 0, 1]])
    extrinsics = trimesh.transformations.compose_matrix(angles=[0.6, 0.2, 1], translate=[0.1, 0, 3])
    at_halves = intrinsics + [[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]]
    theirs = scene.cast_rays(scene.create_rays_pinhole(
        open3d.core.Tensor(at_halves), open3d.core.Tensor(extrinsics), 160, 120))["t_hit"].numpy()
    ours = daemon.post("/raycast", {"camera": {
        "intrinsics": intrinsics, "extrinsics": extrinsics, "width": 160, "height": 120}},
        mesh=daemon.upload(ring), fields="depth", format="npy").ok().array()["depth"]
    assert np.isfinite(theirs).mean() > 0.2
    assert np.isclose(np.nan_to_num(ours, nan=np.inf, posinf=np.inf), theirs.ravel(),
                      rtol=1e-4).mean() > 0.9995


def test_a_distance_grid_agrees_with_open3d(daemon):
    ring = GENERATED["ring"]
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(ring["vertices"].astype("f4"), ring["triangles"].astype("u4"))
    points = np.stack(np.mgrid[-1.6:1.5:30j, -0.7:0.6:20j, -1.5:1.7:25j], axis=-1).astype("f4")
    ours = daemon.post("/nearest", {"grid": {
        "min": [-1.6, -0.7, -1.5], "max": [1.5, 0.6, 1.7], "shape": [30, 20, 25]}},
        mesh=daemon.upload(ring), fields="signed_distance", format="npy").ok().array()
    assert_allclose(ours["signed_distance"],
                    scene.compute_signed_distance(points, nsamples=5).numpy().ravel(), atol=1e-5)
