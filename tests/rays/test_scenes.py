"""Transforms, instances and exclusions give what the same triangles give as one mesh."""
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from harness.shapes import CUBE, SQUARE, soup
from rays.truth import cast, corners, crossings, normals, random_rays, table

PARTS = [CUBE, soup(12, 1.5, seed=5)]
DOWN = [0, 0, -1]


def random_matrix(random):
    """It shears, and half the time mirrors."""
    matrix = np.eye(4)
    matrix[:3, :3] = np.linalg.qr(random.normal(size=(3, 3)))[0] * random.uniform(0.4, 1.2, 3)
    matrix[:3, :3] += random.uniform(-0.1, 0.1, (3, 3))
    matrix[:3, 0] *= random.choice([-1, 1])
    matrix[:3, 3] = random.uniform(-1.5, 1.5, 3)
    return matrix


def baked(meshes, matrices):
    """Mirrored triangles are wound the other way, which keeps their normals outward."""
    placed = [(corners(mesh) @ matrix[:3, :3].T + matrix[:3, 3])
              [:, ::int(np.sign(np.linalg.det(matrix)))] for mesh, matrix in zip(meshes, matrices)]
    vertices = np.concatenate(placed).reshape(-1, 3)
    return {"vertices": vertices, "triangles": np.arange(len(vertices)).reshape(-1, 3)}


@pytest.mark.parametrize("hidden", [[], [0, 7, 8]])
def test_a_scene_agrees_with_its_instances_baked_into_one_mesh(kernel, hidden):
    random = np.random.default_rng(6)
    meshes, outer = PARTS * 10, random_matrix(random)
    matrices = [random_matrix(random) for _ in meshes]
    instances = [{"mesh": kernel.upload(mesh), "transform": {"matrix": matrix}}
                 for mesh, matrix in zip(meshes, matrices)]
    scene = kernel.post("/scenes", {"instances": instances}).ok().json()["id"]
    shown = np.delete(np.arange(len(meshes)), hidden)
    whole = baked([meshes[i] for i in shown], [outer @ matrices[i] for i in shown])
    rays = random_rays(1200, seed=7, reach=1.8)
    rays = rays[crossings(whole, rays)[1]]
    shared = {"rays": rays, "transform": {"matrix": outer}, "exclude": {"instances": hidden}}
    one_mesh = {"rays": rays, "mesh": kernel.upload(whole)}

    for options in {}, {"cull": "back"}, {"mode": "all"}:
        rows = table(kernel, {**shared, "scene": scene}, **options)
        assert rows.tobytes() == table(kernel, {**shared, "instances": instances},
                                       **options).tobytes()
        expected = table(kernel, one_mesh, **options)
        hit = expected["triangle"] >= 0
        assert hit.sum() > 100
        assert_allclose(rows["distance"], expected["distance"], atol=1e-4)
        assert_allclose(rows["point"], expected["point"], atol=1e-4)
        assert_allclose(rows["normal"][hit], normals(whole)[expected["triangle"][hit]], atol=1e-6)
        assert_array_equal(rows["instance"], np.where(hit, shown[expected["triangle"] // 12], -1))
        assert_array_equal(rows["triangle"], np.where(hit, expected["triangle"] % 12, -1))
    for mode in "any", "count":
        assert_array_equal(table(kernel, {**shared, "scene": scene}, mode=mode),
                           table(kernel, one_mesh, mode=mode))


def test_the_three_forms_of_a_transform_agree(daemon):
    matrix = np.array([[0, -3, 0, 5], [2, 0, 0, 6], [0, 0, 4, 7], [0, 0, 0, 1]])
    for transform in ({"scale": [2, 3, 4], "rotation": [0, 0, 1, 1], "position": [5, 6, 7]},
                      {"position": {"z": 7, "y": 6, "x": 5}, "scale": {"x": 2, "y": 3, "z": 4},
                       "rotation": {"x": 0, "y": 0, "z": 0.5, "w": 0.5}},
                      {"matrix": matrix}, {"elements": matrix.T.ravel()}):
        hit, = cast(daemon, SQUARE, [4.25, 7.5, 9], DOWN, transform=transform)
        assert (hit["distance"], hit["barycentric"]) == (2, [0.25, 0.5, 0.25])


def test_ties_go_to_the_lower_instance(daemon):
    body = {"instances": [{"mesh": daemon.upload(SQUARE)}] * 40, "rays": [[0.7, 0.2, 1, *DOWN]]}
    assert table(daemon, body)["instance"] == 0
    assert table(daemon, body, exclude={"instances": [0, 1, 3]})["instance"] == 2
    assert table(daemon, body, mode="all")["instance"].tolist() == list(range(40))


def test_with_no_instances_every_ray_misses(daemon):
    reply = daemon.post("/raycast", {"instances": [], "rays": [[0, 0, 1, *DOWN]]})
    assert reply.ok().json() == {"hits": [{"hit": False}]}


@pytest.mark.parametrize("groups, distance", [([], 1), (["glass"], 2), ("glass", 2),
                                              (["glass", "12"], 3)])
def test_excluded_groups_let_rays_through(daemon, groups, distance):
    obj = "".join(f"g {name}\nv 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nf -3 -2 -1\n"
                  for z, name in enumerate(["floor", "12", "glass"]))
    hit, = cast(daemon, obj, [0.2, 0.2, 3], DOWN, exclude={"groups": groups})
    assert hit["distance"] == distance
