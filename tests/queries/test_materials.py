"""The fields `material`, `uv1` and `albedo`, previews of them, and what textures cost in memory."""
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from formats.writers import Gltf
from harness import shapes
from harness.colors import to_linear, to_srgb
from harness.daemon import Daemon, wait_until
from queries.test_preview import covered, preview
from rays.foliage import CARD, LINEAR, NEAREST, WRAPS, add_part, png, sample, textured

MEBIBYTE = 1 << 20
NOISE = np.random.default_rng(1).integers(0, 256, (5, 7, 4))
RAY = {"rays": [[0.25, 0.5, 1, 0, 0, -1]]}


def rows(daemon, path, body, **options):
    return daemon.post(path, body, format="npy", precision="float64", **options).ok().array()


@pytest.mark.parametrize("filter", [NEAREST, LINEAR])
@pytest.mark.parametrize("wrap", WRAPS)
def test_albedo_is_factor_times_texture_times_vertex_colour(daemon, filter, wrap):
    factor = np.array([0.5, 1, 0.25, 0.75])
    card = {**CARD, "uvs": 5 * np.array(CARD["uvs"]) - 2,
            "colors": [[1, x, y, 1 - x / 2] for x, y, _ in CARD["vertices"]]}
    mesh = daemon.upload(textured(card, png(NOISE), mode="BLEND", factor=factor.tolist(),
                                  filter=filter, wrap=wrap))
    found = rows(daemon, "/scatter", {"count": 500}, mesh=mesh, fields="point,albedo")
    x, y, _ = found["point"].T
    light = np.dstack([to_linear(NOISE[..., :3] / 255), NOISE[..., 3] / 255])
    uvs = 5 * np.c_[x, 1 - y] - 2
    texels = np.stack([sample(light[..., i], uvs, filter, wrap) for i in range(4)], axis=1)
    expected = factor * texels * np.c_[np.ones_like(x), x, y, 1 - x / 2]
    np.testing.assert_allclose(found["albedo"], np.c_[to_srgb(expected[:, :3]), expected[:, 3]],
                               atol=1e-9)


@pytest.mark.parametrize("path, body", [
    ("/raycast", {"rays": [[0.75, 0.25, 1, 0, 0, -1], [2.5, 0.5, 1, 0, 0, -1]]}),
    ("/raycast", {"rays": [[0.75, 0.25, 1, 0, 0, -1], [2.5, 0.5, 1, 0, 0, -1]], "mode": "all"}),
    ("/nearest", {"points": [[0.75, 0.25, 1], [2.5, 0.5, 1]]}),
    ("/interpolate", {"triangles": [0, 2], "barycentrics": [[0.25, 0.5, 0.25]] * 2})])
def test_every_query_of_the_surface_has_the_fields(daemon, path, body):
    card = {**CARD, "uvs1": np.array(CARD["vertices"])[:, :2] / 2}
    mesh = daemon.upload(textured(card, png([[[255, 51, 0, 9]]]), mode="OPAQUE",
                                  plain=shapes.moved(shapes.SQUARE, offset=[2, 0, 0])))
    found = rows(daemon, path, body, mesh=mesh, fields="material,uv1,albedo")
    assert found["material"].tolist() == [0, -1]
    np.testing.assert_allclose(found["uv1"][0], [0.375, 0.125])
    np.testing.assert_allclose(found["albedo"], [[1, 0.2, 0, 1], [1, 1, 1, 1]])


def test_a_plain_mesh_is_white_or_its_own_colour_and_has_no_second_uvs(daemon):
    plain = daemon.upload(shapes.SQUARE)
    painted = daemon.upload({**shapes.SQUARE, "colors": [[0.25, 0.5, 0.75]] * 4})
    two_rays = {"rays": [*RAY["rays"], [9, 9, 1, 0, 0, -1]]}
    for mesh, color in (plain, [1, 1, 1, 1]), (painted, [0.25, 0.5, 0.75, 1]):
        found = rows(daemon, "/raycast", two_rays, mesh=mesh, fields="material,albedo")
        assert found["material"].tolist() == [-1, -1]
        np.testing.assert_array_equal(found["albedo"], [color, [np.nan] * 4])
    problem = daemon.post("/raycast", RAY, mesh=plain, fields="uv1").problem(422)
    assert '"uv1"' in problem["detail"]


def test_a_ply_has_v_up_and_takes_the_albedo_for_its_colour(daemon):
    card = {**CARD, "uvs1": np.array(CARD["uvs"]) / 2}
    mesh = daemon.upload(textured(card, png([[[255, 51, 7, 200]]])))
    reply = daemon.post("/raycast", RAY, mesh=mesh, fields="uv1,albedo", format="ply").ok()
    head, body = reply.body.split(b"end_header\n")
    assert head.split()[-16::3] == b"uv1_u uv1_v red green blue alpha".split()
    assert np.frombuffer(body[:8], "<f4").tolist() == [0.125, 0.75]
    assert list(body[8:]) == [255, 51, 7, 200]


def test_a_preview_shows_the_texture(daemon):
    pixels = preview(daemon, textured(CARD, png([[[255, 0, 0]], [[0, 0, 255]]])), width=64)
    heights = [np.nonzero(covered(pixels) & (pixels[..., channel] > 150) & (pixels[..., 1] == 0))[0]
               for channel in (0, 2)]
    assert min(map(len, heights)) > 500 and heights[0].mean() + 15 < heights[1].mean()


def large_picture(number, channels=4):
    """Four mebibytes once it is decoded, with a hole in its first pixel."""
    pixels = np.full((1024, 1024, channels), 255, "u1")
    pixels[0, 0] = number
    return png(pixels)


def with_pictures(numbers, **material):
    document = Gltf()
    return document.show(add_part(document, CARD, large_picture(number), **material)
                         for number in numbers).glb()


def cached(daemon):
    return daemon.metrics()["octray_cache_bytes"] / MEBIBYTE


def test_a_picture_joins_the_cache_only_when_a_query_needs_it():
    document = Gltf()
    document.show([add_part(document, CARD, large_picture(0)),
                   add_part(document, CARD, large_picture(1), mode="OPAQUE"),
                   add_part(document, CARD, large_picture(2, channels=3))])
    with Daemon() as daemon:
        mesh = daemon.upload(document.glb())
        for path, body, expected in [
                ("/raycast", {**RAY, "alpha": False, "fields": ["material", "uv"]}, 0),
                ("/scatter", {"count": 1}, 0), ("/nearest", {"points": [[0, 0, 1]]}, 0),
                ("/raycast", RAY, 4), ("/occlusion", {}, 4),
                ("/raycast", {**RAY, "fields": ["albedo"]}, 12)]:
            daemon.post(path, body, mesh=mesh).ok()
            assert int(cached(daemon)) == expected
        daemon.request("DELETE", f"/meshes/{mesh}").ok()
        assert cached(daemon) == 0


@pytest.mark.concurrent
def test_a_crowd_shares_one_decoding_within_a_small_budget():
    with Daemon("--memory-budget", "48M") as daemon, ThreadPoolExecutor(12) as pool:
        meshes = [daemon.upload(with_pictures(range(first, first + 8))) for first in (0, 8)]
        body = {**RAY, "instances": [{"mesh": mesh} for mesh in meshes], "mode": "count"}
        for reply in pool.map(lambda _: daemon.post("/raycast", body), range(12)):
            assert reply.ok().json()["hits"] == [{"count": 16}]
        assert int(cached(daemon)) == 64
        wait_until(lambda: daemon.metrics()["octray_memory_reserved_bytes"] == 0)


@pytest.mark.unsanitized
def test_textures_stay_within_the_cache_and_the_budget():
    with Daemon("--cache-size", "20M", "--memory-budget", "48M") as daemon:
        meshes = [daemon.upload(with_pictures([number, number + 50])) for number in range(16)]
        idle = daemon.memory()
        for mesh in meshes:
            daemon.post("/raycast", RAY, mesh=mesh).ok()
            assert 8 < cached(daemon) <= 20
        assert daemon.memory("VmHWM") - idle < 68 * MEBIBYTE


def test_a_mesh_that_outgrows_the_cache_leaves_it_and_takes_its_scenes_along():
    with Daemon("--cache-size", "10M", "--memory-budget", "96M") as daemon:
        cube, mesh = daemon.upload(shapes.CUBE), daemon.upload(with_pictures(range(3)))
        scene = daemon.post("/scenes", {"instances": [{"mesh": mesh}]}).ok().json()["id"]
        for target in {"mesh": mesh}, {"scene": scene}:
            assert rows(daemon, "/raycast", RAY, mode="count", **target)["count"] == [3]
            wait_until(lambda: daemon.metrics()["octray_memory_reserved_bytes"] == 0)
            assert cached(daemon) < 0.1
        builds = daemon.metrics()["octray_builds_total"]
        daemon.post("/raycast", RAY, mesh=cube).ok()
        assert daemon.metrics()["octray_builds_total"] == builds


def test_a_want_of_memory_is_an_error_and_never_a_solid_leaf():
    with Daemon("--cache-size", "10M", "--memory-budget", "48M") as daemon:
        huge = textured(CARD, png(np.zeros((4096, 4096, 2), "u1")), name="canopy")
        for file, word in (huge, "canopy"), (with_pictures(range(16)), "--cache-size"):
            mesh = daemon.upload(file)
            for _ in range(2):
                assert word in daemon.post("/raycast", RAY, mesh=mesh).problem(413)["detail"]
            daemon.post("/raycast", RAY, mesh=mesh, alpha=False).ok()
            preview = daemon.get(f"/meshes/{mesh}/preview.png", width=32).ok()
            assert "textures are left out" in preview.headers["X-Octray-Warnings"]
