"""A scatter's fields, its orientation, its errors and its limits."""
import numpy as np
import pytest

from harness.daemon import Daemon
from harness.shapes import CUBE, SQUARE, torus
from scatter.truth import GROUND, HILLS, SHEAR, assert_fits, rotated

RING = torus(24, 12)
MAP = {"min": [0, 0], "max": [1, 1], "values": [[1, 2], [3, 4]]}


def test_the_default_reply(ask):
    reply = ask(CUBE, count=3).ok().json()
    assert list(reply) == ["count", "area", "warnings", "points"]
    assert (reply["count"], reply["area"], reply["warnings"]) == (3, 6, [])
    assert list(reply["points"][2]) == ["point", "normal", "triangle", "barycentric"]
    assert list(ask([(CUBE, None)], count=1, orient={}).ok().json()["points"][0]) == [
        "point", "normal", "triangle", "instance", "barycentric", "rotation", "scale"]


def test_options_can_come_in_the_query_string(daemon):
    options = {"mesh": daemon.upload(HILLS), "density": 2, "min_distance": 0.5, "seed": 4,
               "slope": {"max": 30}, "avoid": [{"point": [9, 0, 9], "radius": 5}], "exposed": True}
    assert daemon.post("/scatter", **options).ok().body == daemon.post("/scatter", options).body


def test_every_surface_field_agrees_with_a_ray_to_the_point(daemon, scatter):
    mesh = {**HILLS, "uvs": HILLS["vertices"][:, ::2], "colors": HILLS["vertices"] % 1}
    fields = ["point", "normal", "smooth_normal", "triangle", "face", "group", "instance",
              "vertices", "barycentric", "uv", "color"]
    got = scatter(mesh, fields, density=1)
    rays = {"origins": got["point"] + [0, 20, 0], "directions": [0, -1, 0]}
    hits = daemon.post("/raycast", {"mesh": daemon.upload(mesh), "fields": fields, **rays},
                       format="npy").ok().array()
    for field in fields:
        assert np.allclose(got[field], hits[field], atol=1e-4), field


@pytest.mark.parametrize("up", [[0, 1, 0], [0, 0, 3], [1, -2, 2]])
@pytest.mark.parametrize("align", [0, 0.25, 1])
@pytest.mark.parametrize("mesh, transform", [(RING, SHEAR), (CUBE, None)], ids=["ring", "cube"])
def test_up_tilts_toward_the_normal_by_align(scatter, mesh, transform, align, up):
    got = scatter(mesh, count=300, up=up, orient={"align": align}, transform=transform)
    up = np.array(up) / np.linalg.norm(up)
    tilted = rotated(got["rotation"], up)

    def angles(a, b):
        return np.arctan2(np.linalg.norm(np.cross(a, b), axis=1), (a * b).sum(1))

    assert np.allclose(np.linalg.norm(got["rotation"], axis=1), 1)
    assert np.allclose(angles(tilted, up), align * angles(got["normal"], up))
    assert np.allclose(angles(tilted, got["normal"]), (1 - align) * angles(got["normal"], up))


def test_the_yaw_is_right_handed_and_comes_before_the_tilt(scatter):
    turned = scatter(SQUARE, count=1, orient={"yaw": [90, 90], "align": 1})["rotation"]
    assert np.allclose(rotated(turned, [1, 0, 0]), [0, 1, 0])
    assert np.allclose(rotated(turned, [0, 1, 0]), [0, 0, 1])


@pytest.mark.parametrize("orient, yaws", [({}, (0, 360)), ({"yaw": [-30, 45]}, (-30, 45))])
def test_yaw_and_scale_are_uniform_and_independent(scatter, orient, yaws):
    got = scatter(GROUND, density=40, orient={"scale": [0.5, 2], **orient})
    yaw = np.degrees(2 * np.arctan2(got["rotation"][:, 1], got["rotation"][:, 3]))
    counts = np.histogramdd(np.stack([yaw, got["scale"], got["point"][:, 0]], axis=1), 6,
                            [yaws, (0.5, 2), (0, 24)])[0]
    assert counts.sum() == len(got)
    assert_fits(counts, np.ones(216))


def test_one_number_fixes_the_yaw_or_the_scale(scatter):
    got = scatter(GROUND, count=5, orient={"yaw": 0, "scale": 3})
    assert (got["rotation"] == [0, 0, 0, 1]).all() and (got["scale"] == 3).all()


def test_a_reply_can_be_posted_as_a_scene(daemon, ask):
    reply = ask(HILLS, min_distance=4, orient={"scale": [0.5, 1]}).ok()
    scene = daemon.post("/scenes", reply.body, mesh=daemon.upload(CUBE)).ok().json()["id"]
    area = daemon.post("/scatter", {"scene": scene, "count": 1}).ok().json()["area"]
    assert area == pytest.approx(sum(6 * row["scale"] ** 2 for row in reply.json()["points"]))


@pytest.mark.parametrize("options, pointer, words", [
    ({"count": None}, "/count", "missing"),
    ({"density": 1}, "/density", "count"),
    ({"count": -1}, "/count", "-1"),
    ({"count": 1.5}, "/count", "1.5"),
    ({"count": None, "density": -1}, "/density", "-1"),
    ({"count": None, "min_distance": 0}, "/min_distance", "above 0"),
    ({"min_distance": -1}, "/min_distance", "-1"),
    ({"distribution": "poisson"}, "/distribution", "even"),
    ({"up": [0, 0, 0]}, "/up", "direction"),
    ({"slope": {"min": 40, "max": 30}}, "/slope", "above its max"),
    ({"slope": {"max": 200}}, "/slope", "0 to 180"),
    ({"slope": {"maxi": 20}}, "/slope/maxi", "max"),
    ({"height": {"min": 1, "max": 0}}, "/height", "above its max"),
    ({"groups": ["lawn"]}, "/groups/0", "lawn"),
    ({"weights": {"vertex": [1, 2, 3]}}, "/weights/vertex", "needs 4"),
    ({"weights": {"triangle": [1, 2, 3]}}, "/weights/triangle", "needs 2"),
    ({"weights": {"triangle": [1, -2]}}, "/weights/triangle/1", "-2"),
    ({"weights": {"color": "r"}}, "/weights/color", "has none"),
    ({"weights": {"color": "r", "map": MAP}}, "/weights/map", "color"),
    ({"weights": {"map": {**MAP, "values": [[1, 2], [3]]}}}, "/weights/map/values/1", "first row"),
    ({"weights": {"map": {**MAP, "values": [[1, -2]]}}}, "/weights/map/values/0/1", "-2"),
    ({"weights": {"map": {**MAP, "values": [1, 2]}}}, "/weights/map/values/0", "row"),
    ({"weights": {"map": {**MAP, "values": []}}}, "/weights/map", "rows"),
    ({"weights": {"map": {**MAP, "values": [[]]}}}, "/weights/map", "rows"),
    ({"weights": {"map": {**MAP, "axes": "xx"}}}, "/weights/map/axes", "xz"),
    ({"weights": {"map": {**MAP, "max": [1, 0]}}}, "/weights/map", "below its max"),
    ({"avoid": [{"radius": 1}]}, "/avoid/0", "point"),
    ({"avoid": [{"point": [0, 0, 0]}]}, "/avoid/0/radius", "missing"),
    ({"avoid": [{"path": [[0, 0, 0], [1, 1]], "radius": 1}]}, "/avoid/0/path/1", "3 numbers"),
    ({"avoid": [{"point": [1e99, 0, 0], "radius": 1}]}, "/avoid", "within"),
    ({"region": {"min": [0, 0, 0]}}, "/region/max", "missing"),
    ({"region": {"min": [0, 2, 0], "max": [1, 1, 1]}}, "/region", "above its max"),
    ({"orient": {"align": 2}}, "/orient/align", "0 to 1"),
    ({"orient": {"scale": [2, 1]}}, "/orient/scale", "above its max"),
    ({"fields": ["uv"]}, "/fields", "uv"),
], ids=str)
def test_a_wrong_option_is_named(ask, options, pointer, words):
    problem = ask(SQUARE, **{"count": 5, **options}).problem(422)
    assert problem["pointer"] == pointer and words in problem["detail"], problem


def test_weights_by_vertex_need_a_scene_of_one_mesh(ask):
    weights = {"vertex": [1, 1, 1, 1]}
    ask([(SQUARE, None), (SQUARE, SHEAR)], count=1, weights=weights).ok()
    problem = ask([(SQUARE, None), (CUBE, None)], count=1, weights=weights).problem(422)
    assert "one mesh" in problem["detail"]


@pytest.mark.parametrize("options", [
    {"count": 10**12}, {"count": 1e30, "distribution": "even"}, {"density": 1e9},
    {"density": 1e300}, {"density": 1e9, "distribution": "even"}, {"min_distance": 1e-5},
    {"min_distance": 1e-300}, {"min_distance": 1e-6, "height": {"max": 0.1}},
    {"density": 1e12, "region": {"min": [0, 0, 0], "max": [0.1, 0.1, 1]}}], ids=str)
def test_far_too_many_points_are_refused(ask, options):
    assert "--max-rows" in ask(SQUARE, **options).problem(413)["detail"]


def test_a_tile_of_an_absurd_density_is_refused(ask):
    speck = {"min": [0.5, 0.25, 0], "max": [0.5 + 1e-11, 0.25 + 1e-11, 1]}
    assert "too close" in ask(SQUARE, density=1e24, region=speck).problem(422)["detail"]


def test_the_limits_apply_to_what_comes_back():
    with Daemon("--max-rows", 1000, "--max-work", 2000000) as small:
        def ask(**options):
            return small.post("/scatter", {"mesh": small.upload(CUBE), **options})

        corner = {"min": [0, 0, 0], "max": [0.02, 0.02, 1e-9]}
        assert ask(count=1000).ok().json()["count"] == 1000
        assert ask(density=1e6, region=corner).ok().json()["count"] > 300
        assert ask(min_distance=0.002, region=corner).ok().json()["count"] > 30
        assert ask(density=1e6, height={"min": 0.5, "max": 0.5001}).ok().json()["count"] > 300
        for options in ({"count": 1001}, {"density": 200}, {"min_distance": 0.05}):
            assert "--max-rows" in ask(**options).problem(413)["detail"]
        sealed = [{"mesh": small.upload(CUBE), "transform": {"scale": s, "position": [-s / 2] * 3}}
                  for s in (1, 2)]
        reply = small.post("/scatter", {"instances": sealed, "density": 3000, "exposed": True})
        assert "--max-work" in reply.problem(413)["detail"]
