"""Small inputs that ray casters are known to get wrong, each on every kernel."""
import itertools

import numpy as np
import pytest
from pytest import approx

from harness.shapes import CUBE, SLANT, SQUARE, moved, torus
from rays.truth import cast, corners, table

PYRAMID = {"vertices": [[0, 0, 0], [2, 0, 0], [2, 2, 0], [0, 2, 0], [1, 1, 1]],
           "triangles": [[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]]}
DOWN = [0, 0, -1]
MISS = [{"hit": False}]


def test_a_shared_edge_has_no_crack(kernel):
    assert cast(kernel, SQUARE, [0.5, 0.5, 1], DOWN) == [
        {"hit": True, "distance": 1, "point": [0.5, 0.5, 0], "normal": [0, 0, 1], "triangle": 0,
         "barycentric": [0.5, 0, 0.5]}]


@pytest.mark.parametrize("x, y", itertools.product([0.0, -0.0], repeat=2))
def test_a_ray_on_a_vertex_hits_the_lowest_triangle_once(kernel, x, y):
    for origin, distance, triangle in ([1, 1, 5], 4, 0), ([2, 2, 5], 5, 1):
        hit, = cast(kernel, PYRAMID, origin, [x, y, -1])
        assert (hit["distance"], hit["triangle"]) == (distance, triangle)
    assert cast(kernel, PYRAMID, [1, 1, 5], [x, y, -1], mode="count") == [{"count": 1}]


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("across", [0.25, 0.5, 0.75])
def test_a_crossing_on_a_diagonal_counts_once(kernel, axis, across):
    origin, direction = np.roll([2, across, across], axis), np.roll([-1, 0, 0], axis)
    rows = cast(kernel, CUBE, origin, direction, mode="all")
    assert [(row["ray"], row["distance"]) for row in rows] == [(0, 1), (0, 2)]


def test_coincident_sheets_count_twice_and_tie_to_the_lower(kernel):
    sheets = {"vertices": SQUARE["vertices"] * 2, "triangles": [[4, 5, 6], [0, 1, 2]]}
    assert cast(kernel, sheets, [0.75, 0.25, 1], DOWN, mode="count") == [{"count": 2}]
    assert cast(kernel, sheets, [0.75, 0.25, 1], DOWN)[0]["triangle"] == 0


def test_map_coordinates_keep_their_decimals(kernel):
    mesh, origin = moved(SQUARE, offset=[500000.1, 5000000.1, 100]), [500000.85, 5000000.35, 101]
    record, = table(kernel, np.array([origin + DOWN]), mesh=kernel.upload(mesh))
    for hit in cast(kernel, mesh, origin, DOWN)[0], record:
        assert hit["distance"] == 1
        assert hit["barycentric"] == approx([0.25, 0.5, 0.25], abs=1e-6)
        assert hit["point"] == approx([500000.85, 5000000.35, 100], abs=1e-6)


@pytest.mark.parametrize("axis", range(3))
def test_a_ray_in_the_plane_of_a_triangle_misses(kernel, axis):
    for origin, direction in ([5, -4, 0], [1, 1, -2]), ([2.25, -1.75, 0.5], [-1, 1, 0]):
        assert cast(kernel, SLANT, np.roll(origin, axis), np.roll(direction, axis)) == MISS


@pytest.mark.parametrize("length", [1e-300, 1e-12, 1, 1e12, 1e300])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_no_tolerance_is_absolute(kernel, scale, length):
    hit, = cast(kernel, moved(SQUARE, scale), [0.75 * scale, 0.25 * scale, 1], [0, 0, -length])
    assert hit["distance"] == 1
    assert hit["barycentric"] == approx([0.25, 0.5, 0.25], abs=1e-6)


def test_a_mirror_keeps_the_outside_out(kernel):
    hit, = cast(kernel, CUBE, [5, 0.75, 0.25], [-1, 0, 0], cull="back",
                transform={"scale": [-2, 1, 1]})
    assert (hit["distance"], hit["triangle"], hit["normal"]) == (5, 9, [1, 0, 0])


def test_answers_are_in_world_space(kernel):
    hit, = cast(kernel, SLANT, [0.5, 0.25, 5], DOWN, transform={"scale": [2, 1, 1]})
    assert hit["distance"] == approx(4.5)
    assert hit["normal"] == approx(np.array([1, 2, 2]) / 3)


def test_a_target_of_zero_is_a_target(kernel):
    body = {"mesh": kernel.upload(SQUARE), "transform": {"position": [-0.75, -0.25, 0]},
            "rays": [{"origin": [0, 0, 1], "target": [0, 0, 0]}], "fields": "distance,triangle"}
    assert table(kernel, body).tolist() == [(1, 0)]
    assert table(kernel, body, skip_self=True).tolist() == [(np.inf, -1)]


def test_no_ray_escapes_through_a_vertex_or_an_edge(kernel):
    mesh = torus(30, 14, bumps=0.05)
    triangles, inside = corners(mesh), np.array([1, 0.01, 0.02])
    aims = np.concatenate([triangles[:, 0], (triangles[:, 0] + triangles[:, 1]) / 2])
    body = {"mesh": kernel.upload(mesh), "origins": inside,
            "directions": np.concatenate([aims - inside, np.eye(3), -np.eye(3)])}
    assert table(kernel, body)["hit"].all()
    assert table(kernel, body, mode="any")["hit"].all()
    assert (table(kernel, body, mode="count")["count"] % 2 == 1).all()
