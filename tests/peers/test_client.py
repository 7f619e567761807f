"""The Python client takes trimesh's and Open3D's meshes, and agrees with their answers."""
import numpy as np
import open3d
import pytest
import trimesh

import octray
from harness import shapes

TORUS = shapes.torus(40, 20, bumps=0.1)
RAYS = np.random.default_rng(5).normal(size=(4000, 6)).astype(np.float32)
RAYS[:, 3:] /= np.linalg.norm(RAYS[:, 3:], axis=1, keepdims=True)


@pytest.fixture
def client(daemon):
    with octray.Client(daemon.url) as connected:
        yield connected


@pytest.fixture
def legacy():
    return open3d.geometry.TriangleMesh(open3d.utility.Vector3dVector(TORUS["vertices"]),
                                        open3d.utility.Vector3iVector(TORUS["triangles"]))


@pytest.mark.parametrize("kind", ["legacy", "tensor"])
def test_queries_agree_with_open3d(client, legacy, kind):
    tensor = open3d.t.geometry.TriangleMesh.from_legacy(legacy)
    mesh = client.upload(legacy if kind == "legacy" else tensor)
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(tensor)

    ours, theirs = mesh.raycast(RAYS), scene.cast_rays(RAYS)
    assert 500 < np.isfinite(ours["distance"]).sum() < len(RAYS)
    np.testing.assert_allclose(ours["distance"], theirs["t_hit"].numpy(), atol=1e-4)
    assert np.array_equal(ours["triangle"], theirs["primitive_ids"].numpy().astype(np.int32))
    assert np.array_equal(mesh.raycast(RAYS, mode="count")["count"],
                          scene.count_intersections(RAYS).numpy())
    points = RAYS[:, :3].copy()
    np.testing.assert_allclose(mesh.nearest(points, fields="signed_distance")["signed_distance"],
                               scene.compute_signed_distance(points, nsamples=3).numpy(), atol=1e-5)


def test_open3d_normals_and_colours_arrive(client, legacy):
    legacy.compute_vertex_normals().paint_uniform_color([0.25, 0.5, 1])
    for source in (legacy, open3d.t.geometry.TriangleMesh.from_legacy(legacy)):
        [spot] = client.upload(source).interpolate(0, [1, 0, 0], fields="smooth_normal,color")
        assert spot["color"][:3] == pytest.approx([0.25, 0.5, 1])
        assert spot["smooth_normal"] == pytest.approx(legacy.vertex_normals[0], abs=1e-6)


def test_a_scatter_lies_where_trimesh_says(client):
    source = trimesh.Trimesh(TORUS["vertices"], TORUS["triangles"], process=False)
    mesh = client.upload(source)
    assert mesh.summary["area"] == pytest.approx(source.area)
    points = mesh.scatter(500)
    expected = trimesh.triangles.barycentric_to_points(source.triangles[points["triangle"]],
                                                       points["barycentric"])
    np.testing.assert_allclose(points["point"], expected, atol=1e-6)
    np.testing.assert_allclose(points["normal"], source.face_normals[points["triangle"]], atol=1e-5)


def test_a_trimesh_keeps_its_face_colours(client):
    box = trimesh.creation.box()
    box.visual.face_colors = np.random.default_rng(1).integers(0, 256, (12, 4))
    spots = client.upload(box).scatter(100, fields="triangle,color")
    np.testing.assert_allclose(255 * spots["color"], box.visual.face_colors[spots["triangle"]],
                               atol=1e-3)


def test_a_trimesh_scene_keeps_its_transforms_and_colours(client):
    box = trimesh.creation.box()
    box.visual.vertex_colors = [255, 0, 0, 255]
    assert client.upload(box).scatter(1, fields="color")["color"][0, :3].tolist() == [1, 0, 0]
    scene = trimesh.Scene(box)
    scene.add_geometry(box, transform=trimesh.transformations.translation_matrix([5, 0, 0]))
    assert client.upload(scene).bounds.tolist() == scene.bounds.tolist()
