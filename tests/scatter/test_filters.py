"""Where points may go: slope, height, groups, weights, avoid and exposed."""
import numpy as np
import pytest

from harness.shapes import CUBE, SLANT, SQUARE, moved
from scatter.truth import (GROUND, HILLS, SHEAR, areas, assert_fits, assert_poisson, corners,
                           crosses, path_distances, sample)

AMOUNTS = [{"count": 500}, {"density": 500}, {"min_distance": 0.05},
           {"count": 500, "distribution": "even"}, {"density": 500, "distribution": "even"},
           {"count": 100, "min_distance": 0.01}]
PARTS = """v 0 0 0 1 0 0\nv 1 0 0 0 0 0\nv 1 1 0 0 0 0\nv 0 1 0 0 0 0\nv 0 0 1 0 0 0
g grass\nf 1 2 3\ng rock\nf 1 3 4\ng sand\nf 1 2 5\n"""
ROAD = [[-5, 0, 3], [10, 1, 8], [12, 0, 20], [30, -1, 21]]


def joined(*meshes):
    return {"vertices": np.concatenate([corners(mesh) for mesh in meshes]).reshape(-1, 3)}


def flipped(mesh):
    return {**mesh, "triangles": np.array(mesh["triangles"])[:, ::-1]}


def square_counts(points, side):
    return np.histogram2d(points[:, 0], points[:, 1], side, [[0, 1], [0, 1]])[0]


@pytest.mark.parametrize("up", [[0, 1, 0], [1, 5, -2]])
@pytest.mark.parametrize("transform", [None, SHEAR], ids=["plain", "shear"])
def test_slope_picks_triangles_by_their_world_normal(scatter, up, transform):
    triangles = corners(HILLS, transform)
    normals = crosses(triangles) / (2 * areas(triangles))[:, None] * (-1 if transform else 1)
    degrees = np.degrees(np.arccos(normals @ up / np.linalg.norm(up)))
    allowed = areas(triangles) * ((degrees >= 15) & (degrees <= 40))
    got = scatter(HILLS, count=60000, slope={"min": 15, "max": 40}, up=up, transform=transform)
    assert len(got) == 60000 and got.area == pytest.approx(allowed.sum())
    assert_fits(np.bincount(got["triangle"], minlength=len(allowed)), allowed)


@pytest.mark.parametrize("slope, area", [({"max": 0}, 1), ({"min": 90, "max": 90}, 4),
                                         ({"max": 90}, 5), ({"min": 180}, 1)])
def test_a_slope_includes_its_ends(scatter, slope, area):
    turned = {"rotation": [0, 0.3, 0, 0.7]}
    assert scatter(CUBE, count=9, slope=slope, transform=turned).area == pytest.approx(area)


@pytest.mark.parametrize("amount", [{"count": 40000}, {"density": 100000}], ids=str)
def test_height_cuts_through_triangles(scatter, amount):
    got = scatter(SQUARE, height={"min": 0.3, "max": 0.7}, **amount)
    assert_poisson(len(got), 40000)
    heights = got["point"][:, 1]
    assert 0.3 <= heights.min() < 0.3001 and 0.6999 < heights.max() <= 0.7 and got.area == 1
    assert_fits(square_counts(got["point"], 20), np.outer([1] * 20, [0] * 6 + [1] * 8 + [0] * 6))


def test_a_level_face_at_the_height_limit_belongs(scatter):
    got = scatter(CUBE, count=200, height={"min": 1})
    assert len(got) == 200 and set(got["triangle"]) == {6, 7}


@pytest.mark.parametrize("mesh", [GROUND, HILLS], ids=["ground", "hills"])
def test_height_and_avoid_remove_exactly_the_points_that_break_them(scatter, mesh):
    balls = np.random.default_rng(1).uniform([0, -1, 0, 0], [24, 1, 24, 1.2], (200, 4))
    avoid = [{"point": ball[:3], "radius": ball[3]} for ball in balls]
    whole = scatter(mesh, density=30)
    points, up = whole["point"], np.array([0.6, 0.8, 0])
    keep = ((np.linalg.norm(points[:, None] - balls[:, :3], axis=2) >= balls[:, 3]).all(1)
            & (path_distances(points, ROAD) >= 2) & (points @ up >= 2) & (points @ up <= 12))
    got = scatter(mesh, density=30, avoid=avoid + [{"path": ROAD, "radius": 2}], up=5 * up,
                  height={"min": 2, "max": 12})
    assert 0.2 < keep.mean() < 0.8
    assert np.array_equal(got[["id", "point"]], whole[keep][["id", "point"]])


def test_a_count_comes_back_whole_from_around_a_road(scatter):
    got = scatter(GROUND, count=20000, avoid=[{"path": ROAD, "radius": 5}])
    assert len(got) == 20000 and 5 <= path_distances(got["point"], ROAD).min() < 5.01


@pytest.mark.parametrize("options, triangles", [
    ({"groups": ["grass", "sand"]}, {0, 2}), ({"exclude": {"groups": ["rock"]}}, {0, 2}),
    ({"groups": ["grass", "rock"], "exclude": {"groups": ["grass"]}}, {1})], ids=str)
def test_groups_pick_triangles(scatter, options, triangles):
    got = scatter(PARTS, count=300, **options)
    assert set(got["triangle"]) == triangles and got.area == len(triangles) / 2


def test_groups_leave_out_a_mesh_that_has_none(scatter):
    got = scatter([(CUBE, None), (PARTS, None)], count=50, groups=["rock"])
    assert set(got["instance"]) == set(got["triangle"]) == {1}


@pytest.mark.parametrize("amount", [{"count": 80000}, {"density": 40000}], ids=str)
def test_density_follows_vertex_weights_across_large_triangles(scatter, amount):
    got = scatter(SQUARE, weights={"vertex": [0, 1, 4, 3]}, **amount)
    centres = (np.arange(20) + 0.5) / 20
    assert_poisson(len(got), 80000)
    assert_fits(square_counts(got["point"], 20), centres[:, None] + 3 * centres)


def test_density_follows_triangle_weights(scatter):
    weights = np.random.default_rng(2).integers(0, 4, len(HILLS["triangles"])) * 1e-9
    expected = areas(corners(HILLS)) * weights * 5e10
    got = scatter(HILLS, density=5e10, weights={"triangle": weights})
    assert_poisson(len(got), expected.sum())
    assert_fits(np.bincount(got["triangle"], minlength=len(weights)), expected)


def test_density_follows_a_color(scatter):
    got = scatter(PARTS, ["barycentric", "color"], density=60000, weights={"color": "r"})
    assert_poisson(len(got), 60000 * 1.5 / 3)
    edges = np.linspace(0, 1, 11)
    assert_fits(np.histogram(got["color"][:, 0], edges)[0], np.diff(edges**2 / 2 - edges**3 / 3))


@pytest.mark.parametrize("shape", [(3, 5), (1, 2), (41, 81)])
@pytest.mark.parametrize("axes", ["xy", "yx"])
def test_density_follows_a_painted_map(scatter, shape, axes):
    values = np.random.default_rng(4).integers(0, 5, shape) + np.eye(*shape)
    painted = {"axes": axes, "min": [0.25, 0.5], "max": [0.75, 1.5], "values": values}
    centres = (np.arange(800) + 0.5) / 800
    rows = [np.interp(centres, np.linspace(0.25, 0.75, shape[1]), row, 0, 0) for row in values]
    weight = np.array([np.interp(centres, np.linspace(0.5, 1.5, shape[0]), column) * (centres > 0.5)
                       for column in np.transpose(rows)])
    expected = weight.reshape(20, 40, 20, 40).mean((1, 3)) * 100000 / 400
    got = scatter(SQUARE, density=100000, weights={"map": painted})
    assert_poisson(len(got), expected.sum())
    assert_fits(square_counts(got["point"], 20), expected if axes == "xy" else expected.T)


def test_one_painted_spot_in_a_large_map_gets_the_whole_count(scatter):
    values = np.zeros((301, 301), int)
    values[100, 200] = 1
    got = scatter(GROUND, count=500, weights={"map": {"min": [0, 0], "max": [24, 24],
                                                      "values": values}})
    assert len(got) == 500 and np.abs(got["point"] - [16, 0, 8]).max() < 0.08


@pytest.mark.parametrize("inner", [CUBE, flipped(CUBE), SLANT], ids=["solid", "hollow", "sheet"])
@pytest.mark.parametrize("scale, offset", [(1, 0), (1e-6, 0), (1, 5e6)])
def test_exposed_drops_what_is_sealed_inside(scatter, inner, scale, offset):
    mesh = moved(joined(CUBE, moved(inner, 0.5, 0.25)), scale, offset)
    got = scatter(mesh, count=10000 if (scale, offset) == (1, 0) else 1000, exposed=True)
    assert len(got) in (1000, 10000) and got.warnings == []
    assert_fits(np.bincount(got["triangle"], minlength=13)[:13], [1] * 12 + [0])
    assert got["triangle"].max() == 11


def test_exposed_cuts_where_parts_cross_and_heeds_exclude(scatter):
    scene = [(CUBE, None), (CUBE, {"position": [0.5, 0.5, 0.5]}), (CUBE, {"position": [-1, 0, 0]})]
    whole = scatter(scene, density=300)
    points, instance = whole["point"], whole["instance"]
    crossing = (instance < 2) & (points >= 0.5).all(1) & (points <= 1).all(1)
    touching = points[:, 0] == 0
    assert np.array_equal(scatter(scene, density=300, exposed=True).rows,
                          whole[~crossing & ~touching])
    alone = scatter(scene, density=300, exposed=True, exclude={"instances": [1, 2]})
    assert np.array_equal(alone.rows, whole[instance == 0])


def test_exposed_keeps_a_pocket_that_cannot_see_the_sky(scatter):
    open_box = {**CUBE, "triangles": CUBE["triangles"][:2] + CUBE["triangles"][4:]}
    mesh = joined(open_box, moved(flipped(SQUARE), 0.6, [0.2, 0.2, 0.3]))
    assert np.array_equal(scatter(mesh, density=500, exposed=True).rows,
                          scatter(mesh, density=500).rows)


BOTH_HALVES = [{"point": [0, 0, 0], "radius": 1.01}, {"point": [1, 1, 0], "radius": 1.01}]
NOTHING_LEFT = [
    ("slope", SQUARE, {"slope": {"max": 30}}),
    ("height", SQUARE, {"height": {"min": 1}}),
    ("height", SQUARE, {"height": {"min": 0.5, "max": 0.5}}),
    ("height", CUBE, {"slope": {"max": 30}, "height": {"max": 0.5}}),
    ("height", {**SQUARE, "triangles": [[0, 0, 1], [0, 1, 2]]}, {"height": {"min": 2}}),
    ("groups", PARTS, {"groups": []}),
    ("exclude", PARTS, {"exclude": {"groups": ["grass", "rock", "sand"]}}),
    ("exclude", [(CUBE, None)], {"exclude": {"instances": [0]}}),
    ("weights", SQUARE, {"weights": {"vertex": [0, 0, 0, 0]}}),
    ("weights", PARTS, {"weights": {"color": "g"}}),
    ("weights", SQUARE, {"weights": {"map": {"min": [1, 0], "max": [2, 1], "values": [[1]]}}}),
    ("avoid", SQUARE, {"avoid": [{"point": [0, 0, 0], "radius": 9}]}),
    ("avoid", SQUARE, {"avoid": BOTH_HALVES}),
    ("region", SQUARE, {"region": {"min": [5, 5, 5], "max": [6, 6, 6]}}),
    ("region", SQUARE, {"region": {"min": [0, 0, -1], "max": [1, 1, 0]}}),
    ("region", SQUARE, {"region": {"min": [1, 0, -1], "max": [2, 1, 1]}}),
]


@pytest.mark.parametrize("amount", AMOUNTS, ids=str)
def test_a_filter_that_leaves_nothing_is_named(ask, amount):
    for name, target, options in NOTHING_LEFT:
        reply = ask(target, **options, **amount).ok().json()
        assert (reply["count"], reply["points"]) == (0, []), options
        assert [warning.split()[0] for warning in reply["warnings"]] == [name], options


@pytest.mark.parametrize("amount", [{"count": 10**6}, {"density": 9}, {"min_distance": 0.5}],
                         ids=str)
def test_exposed_is_named_when_it_leaves_nothing(scatter, amount):
    got = scatter(flipped(CUBE), exposed=True, **amount)
    assert len(got) == 0 and got.warnings[0].startswith("exposed leaves no surface")


@pytest.mark.parametrize("amount", [{"count": 0}, {"density": 0}, {"density": 1e-9}], ids=str)
def test_asking_for_next_to_nothing_blames_no_filter(scatter, amount):
    got = scatter(SQUARE, height={"max": 0.1}, **amount)
    assert len(got) == 0 and got.warnings == []


@pytest.mark.parametrize("options", [
    {"height": {"min": 0.5, "max": 0.500001}},
    {"avoid": [{"path": [[-1, y, 0], [2, y, 0]], "radius": 0.5} for y in (0, 1.000001)]}],
    ids=["height", "avoid"])
def test_a_sliver_gets_its_count(scatter, options):
    points = scatter(SQUARE, count=1000, **options)["point"]
    assert len(points) == 1000
    assert_fits(square_counts((points - [0, 0.5, 0]) * [1, 1e6, 1], 6), np.ones(36))
    assert 0.5 <= points[:, 1].min() and points[:, 1].max() <= 0.500001


@pytest.mark.parametrize("amount", [{"count": 1000}, {"min_distance": 0.01}], ids=str)
def test_too_thin_a_sliver_is_refused_by_name(ask, amount):
    problem = ask(SQUARE, height={"min": 0.5, "max": 0.5 + 1e-14}, **amount).problem(422)
    assert problem["pointer"] == "/height" and "sliver" in problem["detail"]


def test_exposed_that_leaves_a_speck_is_refused_by_name(ask):
    scene = [(flipped(CUBE), None), (SQUARE, {"scale": 0.04, "position": [0, 0, 2]})]
    assert ask(scene, count=10000, exposed=True).problem(422)["pointer"] == "/exposed"


def test_filters_work_together(scatter):
    triangles = corners(HILLS)
    gentle = crosses(triangles)[:, 1] / (2 * areas(triangles)) >= np.cos(np.radians(30))
    probes = sample(triangles[gentle], 400000)
    share = ((probes[:, 1] <= 1) & (path_distances(probes, ROAD) >= 2)) * probes[:, 0] / 24
    got = scatter(HILLS, density=100, slope={"max": 30}, height={"max": 1},
                  avoid=[{"path": ROAD, "radius": 2}],
                  weights={"map": {"min": [0, 0], "max": [24, 24], "values": [[0, 1]]}})
    assert_poisson(len(got), 100 * share.mean() * areas(triangles[gentle]).sum())
