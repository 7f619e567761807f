import numpy as np
import pytest
from numpy.testing import assert_allclose

from harness import shapes
from harness.daemon import Daemon, wait_until
from harness.raw import RawClient
from harness.shapes import CUBE, SQUARE

UP = [0, 0, 1]
PLACES = [(1e-6, 0), (1, 0), (1e6, 0), (1, [500000.1, 5400000.1, 100]),
          (0.5, [500000, 5400000, 0])]


def bake(daemon, shape=None, **options):
    if shape is not None:
        options["mesh"] = daemon.upload(shape)
    return daemon.post("/occlusion", {"format": "npy", "precision": "float64",
                                      **options}).ok().array()


def occlusion(daemon, shape=None, **options):
    return bake(daemon, shape, **options)["occlusion"]


def quads(*corners):
    return {"vertices": np.reshape(corners, (-1, 3)),
            "triangles": np.vstack([np.add(SQUARE["triangles"], 4 * i)
                                    for i in range(len(corners))])}


def disc(radius, height, sides=256):
    angles = np.arange(sides) * 2 * np.pi / sides
    rim = np.stack([radius * np.cos(angles), radius * np.sin(angles), np.full(sides, height)], 1)
    return {"vertices": np.vstack([rim, [0, 0, height]]),
            "triangles": [[sides, i, (i + 1) % sides] for i in range(sides)]}


def test_the_default_is_a_row_for_each_vertex(daemon):
    reply = daemon.post("/occlusion", {"mesh": daemon.upload(CUBE)})
    assert reply.ok().json() == {"points": [{"occlusion": 0}] * 8}


@pytest.mark.parametrize("mesh", [SQUARE, CUBE, shapes.terrain(8, 0)])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize("position", [0, 1e5])
def test_a_surface_does_not_shade_itself(daemon, mesh, scale, position):
    transform = {"scale": scale, "rotation": [0.5, 0.1, 0.7, 0.5],
                 "position": [position * min(scale, 1)] * 3}
    assert not occlusion(daemon, mesh, transform=transform).any()


@pytest.mark.parametrize("offset", [0, 100])
def test_points_that_were_rounded_to_float32_are_not_buried(daemon, offset):
    target = {"mesh": daemon.upload(CUBE),
              "transform": {"rotation": [0.5, 0.1, 0.7, 0.5], "position": [offset] * 3}}
    ask = {**target, "count": 500, "precision": "float32"}
    assert not occlusion(daemon, points=daemon.post("/scatter", ask).ok().json()["points"],
                         **target).any()
    records = daemon.post("/scatter", {**ask, "format": "npy"}).ok().body
    reply = daemon.post("/occlusion", records, format="npy", **target)
    assert not reply.ok().array()["occlusion"].any()


def test_a_tilted_plane_in_a_float32_file_does_not_shade_itself(daemon):
    plane = shapes.terrain(30, 0)
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    tilted = shapes.as_ply({**plane, "vertices": plane["vertices"] @ turn})
    assert not occlusion(daemon, tilted).any()


@pytest.mark.parametrize("scale, offset", PLACES)
def test_it_is_dark_in_a_closed_box(daemon, scale, offset):
    box = shapes.moved(CUBE, scale, offset)
    points = np.array([[0.5, 0.5, 0.5], [0.3, 0.6, 0], [0.5, 0, 0], [1, 1, 0]]) * scale + offset
    assert (occlusion(daemon, box, points=points, normals=UP) == 1).all()
    assert (occlusion(daemon, {**box, "triangles": np.flip(box["triangles"], 1)}) == 1).all()


@pytest.mark.parametrize("scale, offset", PLACES)
@pytest.mark.parametrize("winding", [1, -1])
def test_a_wall_hides_half_the_sky_from_its_foot(daemon, scale, offset, winding):
    floor = [[0, -1, 0], [1, -1, 0], [1, 1, 0], [0, 1, 0]]
    wall = [[0, -1, 0], [0, 1, 0], [0, 1, 1], [0, -1, 1]][::winding]
    points = np.array([[0, 0.1, 0], [1e-3, 0, 0]]) * scale + offset
    rows = bake(daemon, shapes.moved(quads(floor, wall), scale, offset), points=points, normals=UP,
                fields=["occlusion", "bent_normal"], samples=1024)
    assert_allclose(rows["occlusion"], 0.5, atol=0.01)
    # Over the open half of the disc, x has the mean 4 / (3 pi), and z the mean 2 / 3.
    assert_allclose(rows["bent_normal"], [np.array([2, 0, np.pi]) / np.hypot(2, np.pi)] * 2,
                    atol=0.01)


def test_a_box_that_stands_on_a_floor_shades_it_and_is_shaded(daemon):
    floor = quads([[-1e3, -1e3, 0], [1e3, -1e3, 0], [1e3, 1e3, 0], [-1e3, 1e3, 0]])
    instances = [{"mesh": daemon.upload(CUBE)}, {"mesh": daemon.upload(floor)}]
    feet = [[0.5, 0, 0], [1, 0.5, 0], [0, 0, 0], [0.5, 0.5, 0]]
    assert_allclose(occlusion(daemon, instances=instances, points=feet, normals=UP),
                    [0.5, 0.5, 0.25, 1], atol=0.01)
    # A plane hides (1 - cos tilt) / 2 of the sky; the corners' normals are diagonal.
    expected = np.repeat([1 + 3 ** -0.5, 1 - 3 ** -0.5], 4) / 2
    assert_allclose(occlusion(daemon, instances=instances)[:8], expected, atol=0.015)


def test_a_low_wall_hides_less_from_farther_away(daemon):
    wall = quads([[0, -1e3, 0], [0, 1e3, 0], [0, 1e3, 1], [0, -1e3, 1]])
    away = np.array([0.1, 0.5, 1, 2, 5])
    found = occlusion(daemon, wall, points=[[x, 0, 0] for x in away], normals=UP, samples=1024)
    assert_allclose(found, (1 - away / np.hypot(away, 1)) / 2, atol=0.01)


@pytest.mark.parametrize("radius", [0.2, 1, 3])
@pytest.mark.parametrize("scale, offset", PLACES)
def test_under_a_disc(daemon, radius, scale, offset):
    found = occlusion(daemon, shapes.moved(disc(radius, 1), scale, offset),
                      points=[np.zeros(3) + offset], normals=[UP])
    assert_allclose(found, radius ** 2 / (radius ** 2 + 1), atol=0.01)


def test_a_stretch_changes_the_answer_as_it_changes_the_shape(daemon):
    found = occlusion(daemon, disc(1, 1), points=[[0, 0, 0]], normals=UP,
                      transform={"scale": [-3, 3, 1.5]})
    assert_allclose(found, 4 / 5, atol=0.01)


@pytest.mark.parametrize("limit, expected", [(0, 0), (0.99, 0), (2, 0.75), (4, 15 / 16)])
def test_nothing_beyond_max_distance_blocks(daemon, limit, expected):
    found = occlusion(daemon, disc(100, 2), points=[[0, 0, 0]], normals=UP, max_distance=limit,
                      transform={"scale": 0.5})
    assert_allclose(found, expected, atol=0.01)


def test_samples_are_unbiased_and_far_more_even_than_random_ones(daemon):
    ask = {"mesh": daemon.upload(disc(1, 1)), "points": [[0.8, 0.1, 0]], "normals": [[0.2, 0, 1]]}
    truth = occlusion(daemon, samples=300_000, **ask)[0]
    for samples in (1, 20, 256, 700):
        found = np.array([occlusion(daemon, samples=samples, seed=seed, **ask)[0]
                          for seed in range(100)])
        assert abs(found.mean() - truth) < 4 * found.std() / 10 + 1e-3
    assert 0 < found.std() < np.sqrt(truth * (1 - truth) / 700) / 3


def test_a_vertex_with_no_normal_gets_zero(daemon):
    mesh = {"vertices": SQUARE["vertices"] + [[3, 0, 0]],
            "triangles": [[0, 0, 1], [0, 1, 4]] + SQUARE["triangles"]}
    rows = bake(daemon, mesh, fields=["occlusion", "bent_normal"])
    assert rows["occlusion"].tolist() == [0] * 5
    assert_allclose(rows["bent_normal"], [UP] * 4 + [[0, 0, 0]], atol=0.01)


@pytest.fixture
def rivals(daemon):
    square = daemon.upload(SQUARE)
    return {"instances": [{"mesh": square}, {"mesh": square, "transform": {"position": UP}}]}


def test_given_directions_are_weighed(daemon, rivals):
    ask = {**rivals, "points": [[0.75, 0.25, 0]], "normals": [UP],
           "directions": [UP, [1, 0, 1], [0, 0, -1]]}
    assert occlusion(daemon, **ask) == 2 / 3
    assert occlusion(daemon, **ask, weights=[1, 2, 4]) == 5 / 7
    assert occlusion(daemon, **ask, weights=[1, 2, 4], exclude={"instances": [1]}) == 4 / 7
    assert occlusion(daemon, **ask, weights=[1, 2, 4], max_distance=0.9) == 4 / 7
    rows = bake(daemon, **ask, weights=[1, 2, 4], cosine=True, fields="occlusion,bent_normal")
    assert_allclose(rows["occlusion"], 1 / (1 + 2 ** 0.5))
    assert_allclose(rows["bent_normal"], [[0.5 ** 0.5, 0, 0.5 ** 0.5]])
    assert occlusion(daemon, **{**ask, "directions": [0, 0, -1]}, cosine=True) == 1


def test_given_directions_agree_with_raycast(daemon):
    random = np.random.default_rng(3)
    mesh = daemon.upload(shapes.soup(400, 0.4, seed=1))
    points, normals = random.uniform(-1, 1, (2, 6, 3))
    directions, weights = random.normal(size=(20_000, 3)), random.random(20_000)
    found = occlusion(daemon, mesh=mesh, points=points, normals=normals,
                      directions=directions, weights=weights)
    for point, normal, share in zip(points, normals, found):
        rays = np.hstack([np.broadcast_to(point, directions.shape), directions])
        hit = daemon.post("/raycast", rays, mesh=mesh, mode="any", format="npy").ok().array()["hit"]
        assert_allclose(share, np.average(hit | (directions @ normal < 0), weights=weights))


def test_a_scene_agrees_with_its_instances_as_one_mesh(daemon):
    ring = shapes.torus(20, 10, bumps=0.1)
    places = [[0, 0, 0], [1, 0.5, 0], [-0.5, 1, 1]]
    instances = [{"mesh": daemon.upload(ring), "transform": {"position": at}} for at in places]
    scene = daemon.post("/scenes", {"instances": instances}).ok().json()["id"]
    whole = {"vertices": np.vstack([ring["vertices"] + at for at in places]),
             "triangles": np.vstack([ring["triangles"] + 200 * k for k in range(3)])}
    rows = bake(daemon, scene=scene)
    assert (rows["instance"] == np.repeat([0, 1, 2], 200)).all()
    assert_allclose(rows["occlusion"], occlusion(daemon, whole), atol=0.01)
    alone = occlusion(daemon, scene=scene, exclude={"instances": [1, 2]})[:200]
    assert_allclose(alone, occlusion(daemon, ring), atol=0.01)
    assert alone.mean() < rows["occlusion"][:200].mean() - 0.1


def test_a_result_depends_on_the_point_and_the_seed_but_not_on_the_row(daemon):
    mesh = daemon.upload(shapes.torus(20, 10, bumps=0.1))
    rows = daemon.post("/occlusion", {"mesh": mesh, "format": "npy", "precision": "float64",
                                      "fields": "point,normal,occlusion"}).ok().array()
    order = np.random.default_rng(4).permutation(200)[:77]
    table = np.hstack([rows["point"], rows["normal"]])[order]
    same, other = (daemon.post("/occlusion", table, mesh=mesh, format="npy", seed=seed).ok().array()
                   for seed in (0, 1))
    assert (same["occlusion"] == rows["occlusion"][order]).all()
    assert (other["occlusion"] != same["occlusion"]).any()


@pytest.mark.concurrent
def test_replies_are_equal_on_any_kernel_and_threads(daemon):
    ring = shapes.torus(40, 16, bumps=0.1)
    with Daemon("--threads", 1, env={"OCTRAY_ISA": "portable"}) as plain:
        first, second = (bake(each, ring, fields="occlusion,bent_normal", samples=300)
                         for each in (daemon, plain))
    assert first.tobytes() == second.tobytes()


@pytest.mark.parametrize("options, pointer", [
    ({"samples": 0}, "/samples"),
    ({"samples": 1.5}, "/samples"),
    ({"max_distance": -1}, "/max_distance"),
    ({"points": [[0, 0, 0]]}, "/points/0"),
    ({"points": [[0, 0, 0], [1, 0, 0]], "normals": [UP, [0, 0, 0]]}, "/normals/1"),
    ({"points": [{"point": UP, "normal": [0, 0, 0]}]}, "/points/0/normal"),
    ({"points": [UP, UP, UP], "normals": [UP, UP]}, "/normals"),
    ({"directions": []}, "/directions"),
    ({"directions": [UP, [0, 0, 0]]}, "/directions/1"),
    ({"samples": 4, "directions": [UP]}, "/directions"),
    ({"directions": [UP], "weights": [1, 2]}, "/weights"),
    ({"directions": [UP, UP], "weights": [1, -1]}, "/weights/1"),
    ({"directions": [UP], "weights": [0]}, "/weights"),
    ({"weights": [1]}, "/weights"),
    ({"cosine": False}, "/cosine"),
])
def test_mistakes_are_pointed_at(daemon, options, pointer):
    reply = daemon.post("/occlusion", {"mesh": daemon.upload(CUBE), **options})
    assert reply.problem(422)["pointer"] == pointer


def test_normals_need_points(daemon):
    reply = daemon.post("/occlusion", {"mesh": daemon.upload(CUBE), "normals": [UP]})
    assert "points" in reply.problem(422)["detail"]


def test_work_is_rows_times_samples_and_has_a_limit():
    with Daemon("--max-work", 800) as daemon:
        mesh = daemon.upload(CUBE)
        assert len(occlusion(daemon, CUBE, samples=100)) == 8
        for options in ({"samples": 101}, {"directions": [UP] * 101}, {"samples": 2 ** 63},
                        {"points": [UP] * 4, "normals": UP}):
            reply = daemon.post("/occlusion", {"mesh": mesh, **options})
            assert "--max-work" in reply.problem(413)["detail"]


@pytest.mark.concurrent
@pytest.mark.parametrize("route, options", [
    ("/occlusion", {"samples": 10 ** 11, "points": [[0, 0, 0]], "normals": UP}),
    ("/occlusion", {"samples": 10 ** 5}),
    ("/nearest", {"points": [[0, 0, 0]] * 100_000, "fields": ["inside"]}),
])
def test_work_stops_when_its_client_leaves(route, options):
    """Each of these would take far longer than the tests wait."""
    with Daemon("--threads", 2, "--max-work", 10 ** 13, "--memory-budget", "2G") as daemon:
        copies = [{"mesh": daemon.upload(shapes.torus(40, 16))}] * 300
        with RawClient(daemon).post(route, {"instances": copies, **options}) as client:
            wait_until(lambda: daemon.metrics()["octray_queue_requests"] > 0)
            assert not client.has_news(0.1)
        wait_until(lambda: daemon.metrics()["octray_queue_requests"] == 0)
        assert not occlusion(daemon, CUBE).any()
