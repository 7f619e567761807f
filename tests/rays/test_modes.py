"""Each mode and option of /raycast, against brute force or a closed form."""
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from harness.daemon import Daemon
from harness.shapes import CUBE, SQUARE, moved, soup, torus
from rays.truth import cast, corners, crossings, normals, random_rays, table, unit

SOUP = soup(150, 0.9, seed=1)
RAYS = random_rays(1500, seed=2)
DOWN = [0, 0, -1]


@pytest.fixture(scope="module")
def truth():
    """Rays that pass no edge closely, and their distance to each triangle."""
    distances, clear = crossings(SOUP, RAYS)
    assert clear.sum() > 1100 and np.isfinite(distances[clear]).sum() > 500
    return RAYS[clear], distances[clear]


@pytest.mark.parametrize("scale, offset", [(1, 0), (1e-6, 0), (1e6, 0), (50, [5e5, 5.4e6, 0])])
def test_closest_hits_agree_with_brute_force(kernel, truth, scale, offset):
    rays, distances = truth
    rays = np.hstack([rays[:, :3] * scale + offset, rays[:, 3:]])
    mesh = moved(SOUP, scale, offset)
    rows = table(kernel, rays, mesh=kernel.upload(mesh))
    nearest = distances.min(axis=1) * scale
    hit = np.isfinite(nearest)
    assert_array_equal(rows["hit"], hit)
    assert_array_equal(rows["triangle"], np.where(hit, distances.argmin(axis=1), -1))
    assert_allclose(rows["distance"], nearest, rtol=0, atol=2e-5 * scale)
    rows, points = rows[hit], rays[hit, :3] + unit(rays[hit, 3:]) * nearest[hit, None]
    assert_allclose(rows["point"], points, rtol=0, atol=2e-5 * scale)
    assert_allclose(rows["normal"], normals(mesh)[rows["triangle"]], atol=1e-6)
    weighted = (corners(mesh)[rows["triangle"]] - offset) * rows["barycentric"][..., None]
    assert_allclose(weighted.sum(axis=1) + offset, points, rtol=0, atol=2e-5 * scale)


@pytest.mark.parametrize("cull", ["none", "back", "front"])
def test_every_mode_honours_culling_and_limits(daemon, truth, cull):
    rays, distances = truth
    far = np.linspace(0.5, 3, len(rays))
    front = rays[:, 3:] @ normals(SOUP).T < 0
    kept = (distances >= 0.3) & (distances <= far[:, None])
    kept &= {"none": True, "back": front, "front": ~front}[cull]
    distances = np.where(kept, distances, np.inf)
    body = {"mesh": daemon.upload(SOUP), "rays": rays, "cull": cull, "min_distance": 0.3,
            "max_distance": far}
    assert_allclose(table(daemon, body)["distance"], distances.min(axis=1), atol=2e-5)
    assert_array_equal(table(daemon, body, mode="any")["hit"], kept.any(axis=1))
    assert_array_equal(table(daemon, body, mode="count")["count"], kept.sum(axis=1))
    for max_hits in None, 1, 2:
        rows = table(daemon, body, mode="all", fields="ray,triangle,front", max_hits=max_hits
                     or "null")
        assert rows.tolist() == [
            (ray, triangle, front[ray, triangle]) for ray, row in enumerate(distances)
            for triangle in np.argsort(row)[:kept[ray].sum()][:max_hits]]


@pytest.mark.parametrize("fields", ["front", "normal,front"])
def test_front_says_which_side_was_hit(daemon, fields):
    rays = np.array([[0.5, 0.2, 1, 0, 0, -1], [0.5, 0.2, -1, 0, 0, 1], [5, 5, 1, 0, 0, -1]])
    rows = table(daemon, rays, mesh=daemon.upload(SQUARE), fields=fields)
    assert rows["front"].tolist() == [True, False, False]


@pytest.mark.parametrize("limits, hit", [
    ({"min_distance": 2}, True), ({"max_distance": 2}, True),
    ({"min_distance": 2, "max_distance": 2}, True), ({"max_distance": np.inf}, True),
    ({"min_distance": 2.0001}, False), ({"max_distance": 1.9999}, False),
    ({"max_distance": 0}, False)])
def test_limits_are_inclusive_and_a_rays_own_come_first(daemon, limits, hit):
    ray = {"origin": [0.75, 0.25, 2], "direction": [0, 0, -7]}
    mesh = daemon.upload(SQUARE)
    assert table(daemon, {"rays": [ray], **limits}, mesh=mesh)["hit"] == hit
    shared = {key: 9 if key == "min_distance" else 9 - 9 * hit for key in limits}
    if len(limits) == 1:
        assert table(daemon, {"rays": [{**ray, **limits}], **shared}, mesh=mesh)["hit"] == hit


def test_a_ray_ends_at_its_target(daemon):
    body = {"mesh": daemon.upload(SQUARE), "origins": [0.75, 0.25, 2],
            "targets": [[0.75, 0.25, z] for z in (-1, 0, 0.001, 2, 3)]}
    assert table(daemon, body)["hit"].tolist() == [True, True, False, False, False]
    assert not table(daemon, body, max_distance=1.5)["hit"].any()
    body["origins"] = body["targets"] = [0.75, 0.25, 0]
    assert table(daemon, body)["hit"].tolist() == [False]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_skip_self_lets_hits_see_the_light_that_made_them(daemon, dtype):
    mesh, light = daemon.upload(torus(40, 20)), [0.3, 3, 0.2]
    rows = table(daemon, random_rays(3000, seed=3)[:, 3:] * 1e-3 + [0, -1, 0], mesh=mesh,
                 origins=light)
    points = rows["point"][rows["hit"]].astype(dtype)
    assert len(points) > 50
    assert table(daemon, points, mesh=mesh, targets=light, mode="any")["hit"].any()
    for end in "origins", "targets":
        rays = {"origins": points, "targets": points, end: light}
        assert not table(daemon, rays, mesh=mesh, mode="any", skip_self=True)["hit"].any()


def test_surface_fields_come_from_the_file(daemon):
    obj = (b"v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 1 1 0 0 0 1\nv 0 1 0 1 1 1\nvt 0 0\nvt 1 0\nvt 1 1\n"
           b"vt 0.5 0.5\nvn 0 3 4\ng floor\nf 1/1/1 2/2/1 3/3/1 4/4/1\n")
    hit, = cast(daemon, obj, [0.25, 0.75, 1], DOWN,
                fields="triangle,face,group,instance,vertices,uv,color,smooth_normal")
    assert hit == {"hit": True, "triangle": 1, "face": 0, "group": 0, "instance": 0,
                   "vertices": [0, 2, 3], "uv": [0.5, 0.5], "color": [0.75, 0.5, 0.75, 1],
                   "smooth_normal": [0, 0.6, 0.8]}


@pytest.mark.parametrize("lens, half_height", [({"fov": 90}, 3), ({"ortho_height": 4}, 2),
                                               ({}, 3 * np.tan(np.pi / 6))])
def test_a_camera_looks_through_pixel_centres_from_the_top_left(daemon, lens, half_height):
    width, height = 60, 40
    camera = {"position": [1, 2, 3], "target": [1, 2, 0], "up": [0, 1, 0], "width": width,
              "height": height, **lens}
    body = {"mesh": daemon.upload(moved(SQUARE, 40, [-20, -20, 0])), "camera": camera}
    rows = table(daemon, body, fields="point,depth,distance")
    y, x = (np.mgrid[:height, :width].reshape(2, -1) + 0.5) * 2 * half_height / height
    x, y = x - half_height * width / height, half_height - y
    assert_allclose(rows["point"], np.stack([1 + x, 2 + y, 0 * x], axis=1), atol=1e-4)
    assert_allclose(rows["depth"], 3, rtol=1e-6)
    slant = 0 if "ortho_height" in lens else x * x + y * y
    assert_allclose(rows["distance"], np.sqrt(9 + slant), rtol=1e-6)
    assert_array_equal(table(daemon, body, mode="all", fields="depth")["depth"], rows["depth"])
    assert np.isnan(table(daemon, body, max_distance=2, fields="depth")["depth"]).all()


def test_a_million_rays_come_back_in_order(daemon):
    rays = np.random.default_rng(4).uniform(0.01, 0.99, (1_000_000, 6)).astype(np.float32)
    rays[:, 3:] -= 0.5
    rows = table(daemon, rays, mesh=daemon.upload(CUBE), fields="distance")
    directions = unit(rays[:, 3:].astype(float))
    with np.errstate(divide="ignore"):
        exits = np.abs(((directions > 0) - rays[:, :3]) / directions).min(axis=1)
    assert_allclose(rows["distance"], exits, rtol=1e-4)


def test_the_limit_on_rows_holds_in_and_out():
    with Daemon("--max-rows", 1000) as daemon:
        mesh, through = daemon.upload(CUBE), np.tile([0.3, 0.4, 2, 0, 0, -1], (1001, 1))
        assert len(table(daemon, through[:1000], mesh=mesh)) == 1000
        assert len(table(daemon, through[:500], mesh=mesh, mode="all")) == 1000
        camera = {"position": [0, 0, 5], "target": [0, 0, 0], "width": 2 ** 40, "height": 2 ** 40}
        for body, mode in ((through, "closest"), (through[:501], "all"),
                           ({"camera": camera}, "any")):
            problem = daemon.post("/raycast", body, mesh=mesh, mode=mode).problem(413)
            assert "--max-rows" in problem["detail"]
