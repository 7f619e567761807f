"""Points stay put: from tile to tile, as a scatter grows, and from one daemon to the next."""
import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from harness.daemon import Daemon
from harness.shapes import CUBE, SQUARE, torus
from harness.kernels import KERNELS
from scatter.truth import (FAR_HILLS, GROUND, HILLS, SHEAR, UNEVEN_HILLS, assert_poisson,
                           least_spacing)

ORIENT = {"align": 0.5, "scale": [1, 2]}
FOREST = {"slope": {"max": 40}, "height": {"max": 2}, "avoid": [{"point": [9, 0, 9], "radius": 4}],
          "weights": {"map": {"min": [0, 0], "max": [24, 24], "values": [[1, 0], [0.1, 2]]}}}
VILLAGE = [(HILLS, None)] + [(CUBE, {"position": [x, -1, x], "scale": 3, "rotation": [0, x, 1, 9]})
                             for x in range(0, 24, 2)]
AMOUNTS = [{"count": 3000}, {"density": 8}, {"density": 20, "min_distance": 0.3},
           {"min_distance": 0.35}, {"count": 900, "min_distance": 0.3},
           {"count": 900, "distribution": "even"}]
SCATTERS = {"ground": (GROUND, {}), "forest": (UNEVEN_HILLS, FOREST), "far": (FAR_HILLS, {}),
            "sheared": (HILLS, {"transform": SHEAR}),
            "scene": (VILLAGE, {"exclude": {"instances": [3]}, "transform": {"scale": 0.5}})}


def within(points, low, high):
    return ((points >= low) & (points < high)).all(1)


@pytest.mark.parametrize("amount", AMOUNTS, ids=str)
@pytest.mark.parametrize("target, options", SCATTERS.values(), ids=SCATTERS)
def test_tiles_add_up_to_the_whole(scatter, target, options, amount):
    whole = scatter(target, orient=ORIENT, **options, **amount)
    # The cuts pass exactly through points, and through the ground's own plane.
    xs, ys, zs = ([-1e300, *np.quantile(whole["point"][:, axis], at, method="lower"), 1e300]
                  for axis, at in enumerate([[0.3], [0.5], [0.6]]))
    total = 0
    for sides in itertools.product(*map(itertools.pairwise, (xs, ys, zs))):
        low, high = np.transpose(sides)
        tile = scatter(target, orient=ORIENT, region={"min": low, "max": high}, **options, **amount)
        assert np.array_equal(tile.rows, whole[within(whole["point"], low, high)])
        assert tile.area is None
        total += len(tile)
    assert total == len(whole) > 300


@pytest.mark.parametrize("amount", [{}, {"density": 150}], ids=["fill", "density"])
def test_small_tiles_deep_inside_a_spaced_scatter_are_exact(scatter, amount):
    whole = scatter(HILLS, min_distance=0.2, **amount)
    for x, z in np.random.default_rng(0).uniform(4, 18, (6, 2)):
        low, high = [x, -9, z], [x + 2, 9, z + 2]
        tile = scatter(HILLS, min_distance=0.2, region={"min": low, "max": high}, **amount)
        assert np.array_equal(tile.rows, whole[within(whole["point"], low, high)])


def test_tiles_are_exact_where_weights_pass_doubt_along(scatter):
    """Each place is rained on long before the next, so a point's fate depends on distant ones."""
    strip = {"scale": [120, 0.05, 1]}
    options = {"transform": strip, "density": 1e4, "min_distance": 1, "weights": {
        "map": {"axes": "xy", "min": [0, 0], "max": [120, 1], "values": [30.0 ** np.arange(121)]}}}
    whole = scatter(SQUARE, **options)
    for x in (10, 60):
        low, high = [x, -1, -1], [x + 10, 1, 1]
        assert np.array_equal(scatter(SQUARE, region={"min": low, "max": high}, **options).rows,
                              whole[within(whole["point"], low, high)])


def test_tiles_of_a_world_too_large_to_scatter_whole_have_no_seam(ask, scatter):
    world = {"scale": 1e5}
    ask(GROUND, transform=world, min_distance=1).problem(413)

    def tile(x0, x1, **amount):
        region = {"min": [1e6 + x0, -1, 1e6], "max": [1e6 + x1, 1, 1e6 + 20]}
        return scatter(GROUND, transform=world, region=region, **amount).rows

    for amount in ({"min_distance": 1}, {"density": 5000}):
        width = 20 if "min_distance" in amount else 0.1
        both = np.concatenate([tile(0, width, **amount), tile(width, 2 * width, **amount)])
        assert np.array_equal(np.sort(both, order="id"),
                              np.sort(tile(0, 2 * width, **amount), order="id"))
        assert len(np.unique(both["id"])) == len(both) and both["id"].max() < 2**53
        if "density" in amount:
            assert_poisson(len(both), 20000)
        else:
            assert len(both) > 500 and least_spacing(both["point"], 1) >= 1


@pytest.mark.parametrize("key, steps", [("count", [1, 70, 400]), ("density", [0.02, 1, 30])])
@pytest.mark.parametrize("spacing", [None, 0.3])
@pytest.mark.parametrize("target, options", [*SCATTERS.values(), (VILLAGE, {"exposed": True})],
                         ids=[*SCATTERS, "exposed"])
def test_growing_a_scatter_only_appends(scatter, target, options, spacing, key, steps):
    grown = [scatter(target, orient=ORIENT, min_distance=spacing, **options, **{key: step})
             for step in steps]
    for small, large in itertools.pairwise(grown):
        assert len(small) < len(large) and np.array_equal(small.rows, large[:len(small)])


def test_adding_to_a_scene_leaves_the_other_instances_points_alone(scatter):
    fields = ["instance", "point", "rotation", "scale"]
    before, after = (scatter(VILLAGE[:count], fields, density=3, orient=ORIENT) for count in (1, 5))
    assert len(after) > len(before) and np.array_equal(after[after["instance"] == 0], before.rows)


@pytest.mark.parametrize("amount", AMOUNTS, ids=str)
def test_each_seed_has_its_own_points(scatter, amount):
    seeds = [None, 0, 1, -1, 2**53, 2**53 + 1]
    points = [scatter(HILLS, seed=seed, **amount)["point"] for seed in seeds]
    assert np.array_equal(points[0], points[1])
    others = np.concatenate(points[1:])
    assert len(np.unique(others, axis=0)) == len(others)


@pytest.mark.concurrent
def test_replies_are_equal_on_any_threads_or_kernel_and_after_a_restart(tmp_path):
    with Daemon("--threads", 1, data_dir=tmp_path, env={"OCTRAY_ISA": "portable"}) as first:
        ring = first.upload(torus(90, 40, bumps=0.1))
        pair = [{"mesh": ring}, {"mesh": ring, "transform": {"position": [0.5, 0.1, 0]}}]
        bodies = [{"precision": "float64", "format": "raw", "orient": ORIENT, **each} for each in [
            {"mesh": ring, "count": 30000}, {"mesh": ring, "density": 2000, "format": "json"},
            {"mesh": ring, "min_distance": 0.08, "region": {"min": [0, 0, 0], "max": [2, 2, 2]}},
            {"mesh": ring, "count": 2000, "distribution": "even", "transform": SHEAR},
            {"instances": pair, "count": 1000, "exposed": True}]]
        expected = [first.post("/scatter", body).ok().body for body in bodies]
    for threads, kernel in enumerate(KERNELS, 2):
        with Daemon("--threads", threads, data_dir=tmp_path, env={"OCTRAY_ISA": kernel}) as again:
            with ThreadPoolExecutor(3) as clients:
                replies = clients.map(lambda body: again.post("/scatter", body).ok().body, bodies)
                assert list(replies) == expected
