"""Shapes on the map, meshes and falloffs to avoid."""
import numpy as np
import pytest

from harness import shapes
from scatter.truth import (GROUND, HILLS, MAP_OFFSET, SHEAR, assert_fits, assert_poisson, corners,
                           gap_share, path_distances, sample)

HOOK = np.array([[2, 2], [20, 3], [21, 20], [4, 22], [5, 15], [15, 16], [14, 8], [3, 9.0]])
TURNS = np.arange(200) * np.pi / 100
STAR = 12 + (7 + 4 * np.sin(9 * TURNS))[:, None] * np.stack([np.cos(TURNS), np.sin(TURNS)], 1)
HOUSE = shapes.box([8, -9, 8], [14, 9, 12])


def inside(polygon, places):
    """By the angle that the polygon turns through around each place."""
    spokes = (polygon @ [1, 1j])[None] - (places @ [1, 1j])[:, None]
    return np.abs(np.angle(np.roll(spokes, -1, 1) / spokes).sum(1)) > np.pi


def under(triangles, points):
    (a, b, c), covered = triangles.transpose(1, 0, 2), []
    frames = np.stack([b - a, c - a, np.broadcast_to([0, -1, 0], a.shape)], 2)
    usable = np.abs(np.linalg.det(frames)) > 1e-12
    inverses = np.linalg.inv(frames[usable])
    for point in points:
        u, v, rise = np.einsum("ijk,ik->ji", inverses, point - a[usable])
        covered.append(((u >= 0) & (v >= 0) & (u + v <= 1) & (rise >= 0)).any())
    return np.array(covered)


def assert_cuts(scatter, mesh, avoid, is_avoided, **options):
    free = scatter(mesh, density=5, **options).rows
    avoided = is_avoided(free["point"])
    assert 20 < avoided.sum() < len(free) - 20
    assert np.array_equal(scatter(mesh, density=5, avoid=avoid, **options).rows, free[~avoided])
    counted = scatter(mesh, count=500, avoid=avoid, **options)["point"]
    assert len(counted) == 500 and not is_avoided(counted).any()


@pytest.mark.parametrize("mesh", [GROUND, HILLS])
@pytest.mark.parametrize("polygon, radius", [(HOOK, 0), (HOOK[::-1], 0.7), (STAR, 0)])
def test_a_polygon_cuts_through_triangles_exactly(scatter, mesh, polygon, radius):
    assert_cuts(scatter, mesh, [{"polygon": polygon.tolist(), "radius": radius}],
                lambda p: inside(polygon, p[:, ::2]) |
                (path_distances(p[:, ::2], [*polygon, polygon[0]]) < radius))


@pytest.mark.parametrize("up, axes",
                         [([0, 1, 0], [0, 2]), ([0, 0, -3], [0, 1]), ([1, 0, 0], [1, 2])])
def test_a_path_of_pairs_is_drawn_on_the_map_of_up(scatter, up, axes):
    avoid = [{"path": HOOK.tolist(), "radius": 1}, {"point": [9, 12], "radius": 2}]
    assert_cuts(scatter, shapes.box([0, 0, 0], [22, 22, 22]), avoid,
                lambda p: (path_distances(p[:, axes], HOOK) < 1) |
                (np.linalg.norm(p[:, axes] - [9, 12], axis=1) < 2), up=up)


def test_a_polygon_cuts_exactly_at_map_coordinates(scatter):
    assert_cuts(scatter, HILLS, [{"polygon": (STAR + MAP_OFFSET[::2]).tolist()}],
                lambda p: inside(STAR, (p - MAP_OFFSET)[:, ::2]),
                transform={"position": MAP_OFFSET.tolist()})


def test_nothing_stands_within_or_under_a_mesh_or_a_scene(daemon, scatter):
    ring = shapes.torus(16, 6)
    matrix = np.array(SHEAR["matrix"]) * [3, 3, 3, 0] + np.outer([12, 0, 12, 1], [0, 0, 0, 1])
    transform = {"matrix": matrix.tolist()}
    assert_cuts(scatter, HILLS, [{"mesh": daemon.upload(ring), "transform": transform}],
                lambda p: under(corners(ring, transform), p))
    scene = daemon.post("/scenes", {"instances": [
        {"mesh": daemon.upload(ring), "transform": transform},
        {"mesh": daemon.upload(HOUSE)}]}).ok().json()["id"]
    both = np.concatenate([corners(ring, transform), corners(HOUSE)]) + [2, 0, 1]
    assert_cuts(scatter, HILLS, [{"scene": scene, "transform": {"position": [2, 0, 1]}}],
                lambda p: under(both, p))


def test_a_radius_is_measured_from_all_that_a_mesh_clears(daemon, scatter):
    low, high = np.array([6, -99, 6]), np.array([18, 0.5, 15])
    slab = daemon.upload(shapes.box([6, 0, 6], high.tolist()))
    assert_cuts(scatter, HILLS, [{"mesh": slab, "radius": 1.5}],
                lambda p: np.linalg.norm(p - np.clip(p, low, high), axis=1) < 1.5)


def test_a_road_in_the_grounds_own_plane_clears_it(daemon, scatter):
    road = daemon.upload({**HILLS, "triangles": HILLS["triangles"][:300]})
    rows = scatter(HILLS, count=3000, avoid=[{"mesh": road}])
    assert len(rows) == 3000 and rows["triangle"].min() == 300


def test_a_fill_reaches_the_edge_of_shapes_that_have_seams(daemon, scatter):
    roof = shapes.moved(shapes.terrain(40, 1), 0.25, [12, 5, 12])
    parcels = [{"polygon": [[0, 0], [9, 0], [0, 9]]}, {"polygon": [[9, 9], [9, 0], [0, 9]]}]
    points = scatter(GROUND, min_distance=0.4,
                     avoid=[*parcels, {"mesh": daemon.upload(roof)}])["point"]

    def is_free(p):
        return (p[:, ::2] > 9).any(1) & (np.abs(p[:, ::2] - 17) > 5).any(1)
    probes = sample(corners(GROUND), 30000)
    assert is_free(points).all() and gap_share(points, probes[is_free(probes)], 0.4) == 0


def test_a_polygon_over_everything_leaves_a_warning(scatter):
    made = scatter(HILLS, count=5, avoid=[{"polygon": [[0, 0], [24, 0], [24, 24], [0, 24]]}])
    assert len(made) == 0 and "avoid leaves no surface" in made.warnings[0]


@pytest.mark.parametrize("shape", ["path", "tube", "polygon", "mesh"])
@pytest.mark.parametrize("amount", [{"density": 40}, {"count": 12000}, {"min_distance": 0.15}])
def test_density_returns_linearly_over_a_falloff(daemon, scatter, shape, amount):
    avoid = {"path": {"path": [[4, -9], [4, 33]]}, "tube": {"path": [[4, 0, -9], [4, 0, 33]]},
             "polygon": {"polygon": [[-9, -9], [4, -9], [4, 33], [-9, 33]]},
             "mesh": {"mesh": daemon.upload(shapes.box([-9, 1, -9], [4, 2, 33]))}}[shape]
    x = scatter(GROUND, avoid=[{**avoid, "radius": 4, "falloff": 12}], **amount)["point"][:, 0]
    shares = np.clip((np.arange(24) + 0.5 - 8) / 12, 0, 1)
    found = np.histogram(x, 24, (0, 24))[0]
    if "min_distance" in amount:
        assert np.abs(found / found[20:].mean() - shares).max() < 0.08
    else:
        assert_fits(found, shares)
        assert_poisson(len(x), amount.get("count", 40 * 24 * shares.sum()))


@pytest.mark.parametrize("options, status, pointer", [
    ({"avoid": [{"polygon": [[0, 0], [1, 1]]}]}, 422, "/avoid/0"),
    ({"avoid": [{"polygon": HOOK.tolist()}], "up": [1, 1, 0]}, 422, "/avoid/0"),
    ({"avoid": [{"path": [[0, 0], [1, 1, 1]], "radius": 1}]}, 422, "/avoid/0/path/1"),
    ({"avoid": [{"polygon": HOOK.tolist(), "falloff": -1}]}, 422, "/avoid/0/falloff"),
    ({"avoid": [{"polygon": HOOK.tolist(), "transform": {}}]}, 422, "/avoid/0/transform"),
    ({"avoid": [{"scene": "0" * 64}]}, 404, "/avoid/0/scene")])
def test_an_error_names_its_place(ask, options, status, pointer):
    assert ask(GROUND, count=1, **options).problem(status)["pointer"] == pointer
