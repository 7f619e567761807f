"""The one rule for leaving the surface, behind `skip_self`, /occlusion and `exposed`."""
import numpy as np
import pytest
from numpy.testing import assert_allclose

from harness import shapes
from harness.shapes import CUBE, box, ground, joined

MAP = np.array([691000.0, 5334000.0, 520.0])
ROOM = joined(ground(40, [-20, -20, 0]), box([-6, -4, 0], [6, 5, 7]), box([8, 1, 0], [8.25, 9, 3]),
              shapes.moved(shapes.torus(24, 12, bumps=0.05), 3, [-10, 9, 5]))


def ask(daemon, route, mesh, **options):
    return daemon.post(route, {"mesh": daemon.upload(mesh), "format": "npy",
                               "precision": "float64", **options}).ok().array()


def leave(daemon, mesh, origins, directions, **options):
    return ask(daemon, "/raycast", mesh, origins=origins, directions=directions, skip_self=True,
               **options)


def shade(daemon, mesh, points, normals, **options):
    return ask(daemon, "/occlusion", mesh, points=points, normals=normals, **options)["occlusion"]


def sensors(daemon, mesh, seed):
    """Points on the surface, and on a whole-metre grid, with directions off their surface."""
    random = np.random.default_rng(seed)
    spots = ask(daemon, "/scatter", mesh, count=600, seed=seed)
    grid = np.column_stack([random.integers(-12, 12, (600, 2)), random.integers(1, 7, 600)])
    normals = np.vstack([spots["normal"], np.tile([0, 0, 1], (600, 1))])
    toward = random.normal(size=normals.shape)
    directions = normals + 0.95 * toward / np.linalg.norm(toward, axis=1, keepdims=True)
    return np.vstack([spots["point"], grid]), normals, directions


def sky(seed):
    return np.random.default_rng(seed).normal(size=(48, 3))


def test_round_numbers_are_not_taken_for_rounding(daemon):
    wall = {"vertices": [[690990, 5334001, 510], [691010, 5334001, 510], [691000, 5334001, 540]]}
    assert leave(daemon, wall, [MAP], [0, 1, 0])["distance"] == [1]
    house = joined(box([499990, 5400000, 0], [500010, 5400020, 8]),
                   ground(500, [499750, 5399750, 0]))
    assert shade(daemon, house, [[500003.25, 5400000.3, 1.5]], [0, 0, 1]) == [1]


@pytest.mark.parametrize("side", [1e-2, 1e-4])
def test_a_small_box_on_a_wide_ground_is_sealed(daemon, side):
    low = np.array([400, 400, 5])
    inner = box(low + 0.3 * side, low + 0.6 * side)
    mesh = joined(inner, box(low, low + side), ground(1000))
    points = low + side * np.random.default_rng(1).uniform(0.01, 0.29, (200, 3))
    assert (shade(daemon, mesh, points, [0, 0, 1]) == 1).all()
    floor = np.column_stack([points[:, :2], np.full(200, 5)])
    assert_allclose(leave(daemon, mesh, floor, [0, 0, 1])["distance"], side, rtol=1e-6)
    kept = ask(daemon, "/scatter", mesh, count=100, exposed=True,
               weights={"triangle": [1] * 24 + [0] * 2})
    assert len(kept) == 100 and (kept["triangle"] >= 12).all()


@pytest.mark.parametrize("seed", range(4))
def test_moving_model_and_points_together_changes_no_answer(daemon, seed):
    points, normals, directions = sensors(daemon, ROOM, seed)
    shift = [MAP, MAP + [0.1, 0.7, 0.3], -2.5 * MAP, np.array([3e4, 0, -1e3])][seed]
    here = leave(daemon, ROOM, points, directions)
    lit = shade(daemon, ROOM, points, normals, directions=sky(seed))
    assert 0.2 < here["hit"].mean() < 0.8 and 0.2 < lit.mean() < 0.8
    for mesh, options in ((shapes.moved(ROOM, 1, shift), {}),
                          (ROOM, {"transform": {"position": shift}})):
        there = leave(daemon, mesh, points + shift, directions, **options)
        assert_allclose(there["distance"], here["distance"], atol=1e-5)
        moved = shade(daemon, mesh, points + shift, normals, directions=sky(seed), **options)
        # A ray that passes within a lift of an edge may go either way.
        assert np.abs(moved - lit).sum() * 48 < 3


@pytest.mark.parametrize("far", [1e5, 1e9, 1e15])
def test_a_large_far_part_changes_no_answer(daemon, far):
    points, normals, directions = sensors(daemon, ROOM, 5)
    more = joined(ROOM, ground(far, [far, far, -far]))
    assert_allclose(*(leave(daemon, mesh, points, directions, max_distance=100)["distance"]
                      for mesh in (more, ROOM)), rtol=1e-12)
    assert_allclose(*(shade(daemon, mesh, points, normals, max_distance=100)
                      for mesh in (more, ROOM)), atol=1.01 / 256)
    assert_allclose(*(ask(daemon, "/occlusion", mesh, max_distance=100)["occlusion"][:308]
                      for mesh in (more, ROOM)), atol=1.01 / 256)


@pytest.mark.parametrize("height", [-1e15, -3.4e38, -1e59, np.nan])
def test_one_far_vertex_spoils_only_its_own_triangles(daemon, height):
    clean = shapes.moved(shapes.terrain(40, 6), 25)
    spoilt, bad = shapes.moved(clean), 20 * 41 + 20
    spoilt["vertices"][bad, 1] = height
    own = (clean["triangles"] == bad).any(axis=1)
    holed = {**clean, "triangles": clean["triangles"][~own]}
    others = np.linalg.norm((clean["vertices"] - clean["vertices"][bad])[:, ::2], axis=1) > 40
    expected = ask(daemon, "/occlusion", holed)["occlusion"][others]
    assert expected.mean() > 0.05
    assert_allclose(ask(daemon, "/occlusion", spoilt)["occlusion"][others], expected, atol=0.03)

    spots = ask(daemon, "/scatter", holed, count=2000)
    rays = spots["point"], spots["normal"] + [0.9, 0, 0]
    found, truth = leave(daemon, spoilt, *rays), leave(daemon, holed, *rays)
    kept = ~(found["hit"] & own[found["triangle"]])
    assert kept.mean() > 0.99
    assert_allclose(found["distance"][kept], truth["distance"][kept], rtol=1e-9)
    assert_allclose(*(ask(daemon, "/nearest", mesh, points=spots["point"] + spots["normal"])
                      ["distance"][kept] for mesh in (spoilt, holed)), rtol=1e-9)


@pytest.mark.parametrize("height", [1e9, 1e15, 1e30])
def test_a_far_origin_meets_the_near_face(daemon, height):
    for sign, face in (1, 1), (-1, 0):
        hit = ask(daemon, "/raycast", CUBE, rays=[[0.3, sign * height, 0.4, 0, -sign, 0]])
        assert_allclose(hit["point"], [[0.3, face, 0.4]], atol=1e-12)


@pytest.mark.parametrize("position", [0, 30, 1000])
def test_float32_points_need_no_epsilon(daemon, position):
    """As an engine computes them: from float32 corners, in float32."""
    ball = shapes.moved(shapes.ball(24, 16), 2, position)
    ball["vertices"] = ball["vertices"].astype(np.float32)
    spots = ask(daemon, "/scatter", ball, count=3000)
    corners = ball["vertices"][ball["triangles"][spots["triangle"]]]
    points = (corners * spots["barycentric"].astype(np.float32)[:, :, None]).sum(axis=1)
    assert not leave(daemon, ball, points, spots["normal"])["hit"].any()
    assert shade(daemon, ball, points, spots["normal"]).mean() < 1e-3


def test_tolerance_overrides_the_rule(daemon):
    sunk = [[0.5, 0.25, 0.999]]
    assert leave(daemon, CUBE, sunk, [0, 0, 1])["hit"] == [True]
    assert leave(daemon, CUBE, sunk, [0, 0, 1], tolerance=0.002)["hit"] == [False]
    assert shade(daemon, CUBE, sunk, [0, 0, 1]) == [1]
    assert shade(daemon, CUBE, sunk, [0, 0, 1], tolerance=0.002) == [0]
    barely = [[0.5, 0.25, 1 - 1e-8]]
    assert leave(daemon, CUBE, barely, [0, 0, 1])["hit"] == [False]
    assert leave(daemon, CUBE, barely, [0, 0, 1], tolerance=0)["hit"] == [True]
    problem = daemon.post("/raycast", {"mesh": daemon.upload(CUBE), "rays": [],
                                       "tolerance": 1}).problem(422)
    assert "skip_self" in problem["detail"]
