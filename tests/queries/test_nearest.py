import numpy as np
import pytest
from numpy.testing import assert_allclose

from harness import shapes
from harness.daemon import Daemon
from harness.shapes import CUBE, SLANT, SQUARE

ALL = "hit,distance,point,normal,triangle,instance,inside,signed_distance"


def nearest(daemon, points, fields=ALL, **options):
    return daemon.post("/nearest", np.asarray(points, float), format="npy", precision="float64",
                       fields=fields, **options).ok().array()


def test_the_default_fields(daemon):
    reply = daemon.post("/nearest", {"mesh": daemon.upload(SQUARE), "points": [[0.75, 0.25, 2]]})
    assert reply.ok().json() == {"points": [{
        "hit": True, "distance": 2, "point": [0.75, 0.25, 0], "normal": [0, 0, 1], "triangle": 0,
        "barycentric": [0.25, 0.5, 0.25]}]}


def test_the_answer_is_found_in_the_world_and_not_in_object_space(daemon):
    row, = nearest(daemon, [[0, 0, 0]], mesh=daemon.upload(SLANT), transform={"scale": [2, 1, 1]})
    assert_allclose(row["point"], np.array([2, 4, 4]) / 9)
    assert_allclose(row["normal"], np.array([1, 2, 2]) / 3)
    assert_allclose(row["distance"], 2 / 3)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize("mirror", [1, -1])
def test_signs_where_a_ray_would_graze(daemon, scale, mirror):
    stretch = np.array([mirror * scale, scale, scale])
    points = np.array([[-1, -1, 0], [-1, -1, -1], [0.5, 0.5, 0.5], [1, 0.5, 0.5]]) * stretch
    rows = nearest(daemon, points, mesh=daemon.upload(CUBE), transform={"scale": stretch})
    assert_allclose(rows["signed_distance"] / scale, [2 ** 0.5, 3 ** 0.5, -0.5, 0])
    assert rows["inside"].tolist() == [False, False, True, False]
    assert not np.signbit(rows["signed_distance"][3])
    assert rows["triangle"].tolist() == [0, 0, 0, 10]


def test_inside_an_open_mesh(daemon):
    box = {**CUBE, "triangles": CUBE["triangles"][:2] + CUBE["triangles"][4:]}
    points = [[0.5, 0.5, 0.25], [0.5, 0.5, -1], [0.5, 0.5, 0.95], [0.5, 0.5, 1.05]]
    rows = nearest(daemon, points, mesh=daemon.upload(box))
    assert rows["inside"].tolist() == [True, False, True, False]


def test_triangles_with_no_area_are_never_nearest(daemon):
    mesh = daemon.upload({"vertices": SQUARE["vertices"] + [[3, 0, 0]],
                          "triangles": [[0, 0, 1], [0, 1, 4]] + SQUARE["triangles"]})
    row, = nearest(daemon, [[3, 0, 0]], mesh=mesh)
    assert (row["distance"], row["triangle"]) == (2, 2)
    line = daemon.upload({"vertices": [[0, 0, 0], [1, 0, 0], [2, 0, 0]], "triangles": [[0, 1, 2]]})
    assert not nearest(daemon, [[1, 0, 0]], mesh=line)["hit"].any()


def test_map_coordinates_keep_their_decimals(daemon):
    offset = np.array([500000.1, 5000000.1, 100])
    row, = nearest(daemon, [offset + [0.75, 0.25, 0.001]],
                   mesh=daemon.upload(shapes.moved(SQUARE, 1, offset)))
    assert_allclose(row["point"] - offset, [0.75, 0.25, 0], atol=1e-8)
    assert_allclose(row["distance"], 0.001)


def test_a_point_beyond_max_distance_misses(daemon):
    ask = {"mesh": daemon.upload(CUBE), "max_distance": 0.25}
    points = [[0.5, 0.5, 1.25], [0.5, 0.5, 1.26], [0.5, 0.5, 0.5]]
    rows = nearest(daemon, points, **ask)
    assert rows["hit"].tolist() == [True, False, False]
    assert np.isinf(rows["distance"][1:]).all() and np.isnan(rows["signed_distance"][1:]).all()
    assert (rows["triangle"][1:] == -1).all()
    reply = daemon.post("/nearest", {**ask, "points": points, "fields": ["signed_distance"]})
    assert reply.ok().json()["points"] == [
        {"hit": True, "signed_distance": 0.25}, {"hit": False}, {"hit": False}]


def test_a_scene_agrees_with_its_instances_as_one_mesh(daemon):
    ring = shapes.torus(20, 10, bumps=0.1)
    places = [([1, 1, 1], [0, 0, 0]), ([2, 0.5, 1], [1, 1, 0]), ([0.5, 3, 0.5], [-1, 0, 1])]
    instances = [{"mesh": daemon.upload(ring), "transform": {"scale": scale, "position": position}}
                 for scale, position in places]
    scene = daemon.post("/scenes", {"instances": instances}).ok().json()["id"]
    points = np.random.default_rng(1).uniform(-2, 2, (2000, 3))
    for shown in ([0, 1, 2], [0, 2]):
        whole = daemon.upload({
            "vertices": np.vstack([shapes.moved(ring, *places[i])["vertices"] for i in shown]),
            "triangles": np.vstack([ring["triangles"] + 200 * k for k in range(len(shown))])})
        expected = nearest(daemon, points, mesh=whole)
        rows = nearest(daemon, points, scene=scene,
                       exclude={"instances": [i for i in range(3) if i not in shown]})
        assert_allclose(rows["signed_distance"], expected["signed_distance"], atol=1e-13)
        assert (rows["instance"] == np.array(shown)[expected["triangle"] // 400]).all()
        assert (rows["triangle"] == expected["triangle"] % 400).all()
        assert 50 < rows["inside"].sum() < 1000


def test_an_excluded_group_is_neither_near_nor_around(daemon):
    def box(name, scale, offset, first):
        vertices = shapes.moved(CUBE, scale, offset)["vertices"]
        return (f"g {name}\n" + "".join("v %g %g %g\n" % tuple(v) for v in vertices) +
                "".join("f %d %d %d\n" % tuple(t) for t in np.add(CUBE["triangles"], first)))
    mesh = daemon.upload(box("glass", 4, -1, 1) + box("statue", 1, 0, 9))
    point = [[2.5, 0.5, 0.5]]
    assert nearest(daemon, point, mesh=mesh)["signed_distance"] == -0.5
    assert nearest(daemon, point, mesh=mesh, exclude={"groups": ["glass"]})[
        "signed_distance"] == 1.5
    for nothing in ({"groups": ["glass", "statue"]}, {"instances": [0]}):
        assert not nearest(daemon, point, mesh=mesh, exclude=nothing)["hit"].any()


def test_a_scatter_is_its_own_nearest_points(daemon):
    mesh = daemon.upload(shapes.torus(20, 10))
    points = daemon.post("/scatter", {"mesh": mesh, "count": 50}).ok().json()["points"]
    rows = daemon.post("/nearest", {"mesh": mesh, "points": points}).ok().json()["points"]
    assert [row["triangle"] for row in rows] == [point["triangle"] for point in points]
    assert max(row["distance"] for row in rows) < 1e-14


def test_empty_batches_and_scenes(daemon):
    mesh = daemon.upload(CUBE)
    assert daemon.post("/nearest", {"mesh": mesh, "points": []}).ok().json() == {"points": []}
    reply = daemon.post("/nearest", {"instances": [], "points": [[0, 0, 0]], "fields": ["inside"]})
    assert reply.ok().json() == {"points": [{"hit": False}]}


@pytest.mark.parametrize("options, pointer", [
    ({}, None),
    ({"points": [[0, 0, 0], [1, 2]]}, "/points/1"),
    ({"points": [[0, 0, 0], [0, 1e200, 0]]}, "/points/1/1"),
    ({"points": [[0, 0, 0]], "max_distance": -1}, "/max_distance"),
    ({"points": [[0, 0, 0]], "fields": ["occlusion"]}, "/fields/0"),
])
def test_mistakes_are_pointed_at(daemon, options, pointer):
    problem = daemon.post("/nearest", {"mesh": daemon.upload(CUBE), **options}).problem(422)
    assert problem["pointer"] == pointer if pointer else "points" in problem["detail"]


@pytest.mark.concurrent
def test_replies_are_equal_on_any_kernel_and_threads(daemon):
    points = np.random.default_rng(2).uniform(-2, 2, (5000, 3))
    ring = shapes.torus(40, 16, bumps=0.1)
    with Daemon("--threads", 1, env={"OCTRAY_ISA": "portable"}) as plain:
        first, second = (nearest(each, points, mesh=each.upload(ring)) for each in (daemon, plain))
    assert first.tobytes() == second.tobytes()
