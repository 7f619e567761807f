"""With `anchor: position`, points follow a triangle's corners and not its index."""
import numpy as np
import pytest

from harness import shapes
from scatter.truth import (GROUND, HILLS, UNEVEN_HILLS, areas, assert_fits, assert_poisson, corners,
                           subtriangle_counts)

OPTIONS = {"anchor": "position", "orient": {"scale": [0.7, 1.3], "tilt": [0, 9]}}
AMOUNTS = pytest.mark.parametrize("amount", [
    {"density": 5}, {"min_distance": 0.3}, {"layers": [{"name": "trees", "radius": 0.15}]}])


def with_triangles(triangles):
    return {**HILLS, "triangles": triangles}


@AMOUNTS
def test_reordering_and_repeating_triangles_moves_nothing(scatter, amount):
    triangles = np.random.default_rng(0).permutation(HILLS["triangles"])
    edited = np.concatenate([triangles[:99, ::-1], np.roll(triangles, 1, 1), triangles[50:200]])
    before, after = (scatter(mesh, **OPTIONS, **amount) for mesh in (HILLS, with_triangles(edited)))
    assert np.array_equal(before["id"], after["id"]) and after.area == pytest.approx(before.area)
    for field in ("point", "normal", "rotation", "scale"):
        assert np.abs(before[field] - after[field]).max() < 1e-12


@AMOUNTS
def test_cutting_or_adding_a_quad_moves_only_the_points_near_it(scatter, amount):
    hole = corners(HILLS)[600:602].mean((0, 1))
    whole, cut = (scatter(mesh, **OPTIONS, **amount).rows for mesh in (
        HILLS, with_triangles(np.delete(HILLS["triangles"], [600, 601], 0))))
    assert len(np.setxor1d(whole["id"], cut["id"])) > 0
    whole, cut = (rows[np.linalg.norm(rows["point"] - hole, axis=1) > 3] for rows in (whole, cut))
    for field in ("id", "point", "rotation", "scale"):
        assert np.array_equal(whole[field], cut[field])


def test_the_order_of_instances_does_not_matter(scatter):
    placed = [(HILLS, {"position": [0, 9, 0]}), (shapes.box([0, 0, 0], [3, 3, 3]), {"scale": 2})]
    first, second = (scatter(scene, density=2, **OPTIONS)["point"]
                     for scene in (placed, placed[::-1] + placed))
    assert np.array_equal(first, second)


def test_points_are_uniform_and_follow_vertex_weights(scatter):
    sizes = areas(corners(UNEVEN_HILLS))
    made = scatter(UNEVEN_HILLS, density=60, **OPTIONS)
    assert_poisson(len(made), 60 * sizes.sum())
    assert_fits(np.bincount(made["triangle"] // 48), sizes.reshape(-1, 48).sum(1))
    assert_fits(subtriangle_counts(made["barycentric"], 6), np.ones(36))
    x = scatter(GROUND, density=60, weights={"vertex": [1, 1, 0, 0]}, **OPTIONS)["point"][:, 0]
    assert_fits(np.histogram(x, 24, (0, 24))[0], 23.5 - np.arange(24))
