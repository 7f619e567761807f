"""`inside` goes by the solid that a surface encloses, however its triangles are wound."""
import numpy as np
import pytest
from numpy.testing import assert_allclose

from harness import shapes
from harness.shapes import CUBE, SQUARE, box, joined, reversed_where

RING = shapes.torus(60, 30)
POINTS = np.random.default_rng(1).uniform([-1.5, -0.5, -1.5], [1.5, 0.5, 1.5], (3000, 3))
DEPTHS = np.hypot(np.hypot(POINTS[:, 0], POINTS[:, 2]) - 1, POINTS[:, 1]) - 0.4


def some(mesh, share):
    return np.random.default_rng(2).random(len(mesh["triangles"])) < share


def unwelded(mesh):
    corners = np.asarray(mesh["vertices"], float)[mesh["triangles"]].reshape(-1, 3)
    return {"vertices": corners, "triangles": np.arange(len(corners)).reshape(-1, 3)}


SPOILERS = {
    "some reversed": lambda mesh: reversed_where(mesh, some(mesh, 0.3)),
    "most reversed": lambda mesh: reversed_where(mesh, some(mesh, 0.8)),
    "all reversed": reversed_where,
    "two-sided": lambda mesh: joined(mesh, reversed_where(mesh)),
    "doubled": lambda mesh: joined(mesh, mesh),
    "doubled on the same vertices": lambda mesh: {
        **mesh, "triangles": np.tile(mesh["triangles"], (2, 1))},
    "two-sided on the same vertices": lambda mesh: {
        **mesh, "triangles": np.vstack([mesh["triangles"], reversed_where(mesh)["triangles"]])},
    "loose and reversed": lambda mesh: unwelded(reversed_where(mesh, some(mesh, 0.3))),
}


def probe(daemon, mesh, points, **options):
    summary = daemon.post("/meshes", mesh).ok().json()
    return summary, daemon.post("/nearest", {
        "mesh": summary["id"], "points": points, "format": "npy", **options,
        "fields": ["inside", "signed_distance", "winding"]}).ok().array()


@pytest.mark.parametrize("ring", [RING, shapes.torus(200, 100)], ids=["small", "large"])
@pytest.mark.parametrize("spoil", SPOILERS)
def test_winding_does_not_decide_inside(daemon, spoil, ring):
    clean, expected = probe(daemon, ring, POINTS)
    assert (clean["oriented"], clean["warnings"]) == (True, [])
    assert_allclose(clean["volume"], 2 * np.pi ** 2 * 0.4 ** 2, rtol=0.01)
    assert_allclose(expected["signed_distance"], DEPTHS, atol=0.005)

    summary, rows = probe(daemon, SPOILERS[spoil](ring), POINTS)
    assert summary["closed"] and not summary["oriented"]
    assert "not oriented" in summary["warnings"][0]
    assert_allclose(summary["volume"], clean["volume"])
    assert (rows["inside"] == expected["inside"]).all()
    assert_allclose(rows["signed_distance"], expected["signed_distance"], atol=1e-6)


def test_the_field_winding_is_as_the_file_winds(daemon):
    mesh = SPOILERS["some reversed"](RING)
    a, b, c = np.moveaxis(mesh["vertices"][mesh["triangles"]] - POINTS[:200, None, None], 2, 0)
    la, lb, lc = np.linalg.norm([a, b, c], axis=-1)
    below = la * lb * lc + (a * b).sum(-1) * lc + (b * c).sum(-1) * la + (c * a).sum(-1) * lb
    truth = np.arctan2((a * np.cross(b, c)).sum(-1), below).sum(-1) / (2 * np.pi)
    assert_allclose(probe(daemon, mesh, POINTS[:200])[1]["winding"], truth, atol=0.01)
    for spoil, number in ("all reversed", -1), ("doubled", 2), ("two-sided", 0):
        rows = probe(daemon, SPOILERS[spoil](RING), [[1, 0, 0], [0, 0, 0]])[1]
        assert_allclose(rows["winding"], [number, 0], atol=0.01)


@pytest.mark.parametrize("spoil", [None, *SPOILERS])
def test_a_cavity_stays_a_cavity(daemon, spoil):
    hollow = joined(shapes.moved(shapes.ball(24, 16), 3),
                    reversed_where(shapes.moved(shapes.ball(24, 16), 2)), shapes.ball(24, 16))
    summary, rows = probe(daemon, SPOILERS[spoil](hollow) if spoil else hollow,
                          [[x, 0.1, 0.1] for x in (0.5, 1.5, 2.5, 3.5)])
    assert rows["inside"].tolist() == [True, False, True, False]
    assert summary["oriented"] == (spoil is None)
    assert_allclose(summary["volume"], 4 / 3 * np.pi * (27 - 8 + 1), rtol=0.03)


@pytest.mark.parametrize("second", [box([1, 1, 1], [3, 3, 3]),
                                    reversed_where(box([1, 1, 1], [3, 3, 3]))])
def test_overlapping_parts_are_a_union(daemon, second):
    rows = probe(daemon, joined(box([0, 0, 0], [2, 2, 2]), second),
                 [[x] * 3 for x in (0.5, 1.5, 2.5, 3.5)])[1]
    assert rows["inside"].tolist() == [True, True, True, False]


def test_a_small_inward_part_is_found_beside_a_large_sound_one(daemon):
    small = reversed_where(box([3, 0, 0], [3.5, 1, 1]))
    summary, rows = probe(daemon, joined(shapes.torus(200, 100), small), [[3.2, 0.5, 0.5]])
    assert not summary["oriented"] and rows["inside"] == [True]


def test_parts_that_share_a_wall_are_oriented(daemon):
    summary, rows = probe(daemon, joined(CUBE, shapes.moved(CUBE, 1, [1, 0, 0])),
                          [[x, 0.4, 0.3] for x in (0.5, 1.5, 2.5)])
    assert (summary["oriented"], summary["volume"]) == (True, 2)
    assert rows["inside"].tolist() == [True, True, False]


def test_a_mesh_with_holes_keeps_its_inside_and_has_no_volume(daemon):
    summary, rows = probe(daemon, {**RING, "triangles": RING["triangles"][~some(RING, 0.02)]},
                          POINTS)
    assert (summary["closed"], summary["oriented"], "volume" in summary) == (False, True, False)
    assert (rows["inside"] == (DEPTHS < 0))[np.abs(DEPTHS) > 0.05].all()
    assert not probe(daemon, SQUARE, POINTS)[1]["inside"].any()


def test_a_mirrored_instance_of_a_reversed_mesh_has_its_inside(daemon):
    rows = probe(daemon, reversed_where(CUBE), [[-1, 0.5, 0.5], [0.5, 0.5, 0.5]],
                 transform={"scale": [-2, 1, 1]})[1]
    assert rows["signed_distance"].tolist() == [-0.5, 0.5]


@pytest.mark.parametrize("gap, closed", [(1e-13, True), (1e-7, True), (1e-4, False)])
def test_closed_forgives_gaps_of_rounding_size(daemon, gap, closed):
    mesh = unwelded(RING)
    mesh["vertices"] += np.random.default_rng(3).uniform(-gap, gap, mesh["vertices"].shape)
    summary = daemon.post("/meshes", mesh).ok().json()
    assert (summary["closed"], "volume" in summary) == (closed, closed)
