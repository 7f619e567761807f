"""Rays pass through the holes of cut-out materials, in every query that casts any."""
import io
import json
import zipfile

import numpy as np
import octray
import pytest

from formats.writers import Gltf
from harness import shapes
from harness.daemon import Daemon
from queries.test_preview import covered, preview
from rays import truth
from rays.foliage import (CARD, LEFT_HALF, LINEAR, add_part, png, sample, textured,
                          undecodable_png)

HALF_CARD = textured(CARD, png(LEFT_HALF))
LEFT_AND_RIGHT = [[0.25, 0.4, 1, 0, 0, -1], [0.75, 0.4, 1, 0, 0, -1]]

RANDOM = np.random.default_rng(1)
NOISE = RANDOM.integers(0, 256, (9, 13, 4))
BUSH = shapes.moved(shapes.soup(300, 1, seed=2))
BUSH["vertices"] = BUSH["vertices"].astype("f4")
# UVs are an affine map of the position, so a hit's can be had without its triangle.
TO_UV = np.array([[1, 0.5], [-0.25, 1], [0.5, 0.75]])
BUSH_GLB = textured({**BUSH, "uvs": BUSH["vertices"] @ TO_UV}, png(NOISE), filter=LINEAR)


def true_crossings(rays):
    distances, is_clear = truth.crossings(BUSH, rays)
    is_met = np.isfinite(distances)
    points = rays[:, None, :3] + np.where(is_met, distances, 0)[..., None] * truth.unit(
        rays[:, None, 3:])
    alpha = sample(NOISE[..., 3], points @ TO_UV) / 255
    is_clear &= ~(is_met & (np.abs(alpha - 0.5) < 1e-4)).any(axis=1)
    return np.where(alpha < 0.5, np.inf, distances)[is_clear], is_clear


def hits(daemon, file, **options):
    reply = daemon.post("/raycast", {"mesh": daemon.upload(file), "rays": LEFT_AND_RIGHT},
                        **options).ok()
    return [row["hit"] for row in reply.json()["hits"]], reply


def warnings_of(reply):
    headers = reply.headers.get_all("X-Octray-Warnings", ["[]"])
    assert len(headers) == 1
    return json.loads(headers[0])


def test_every_mode_agrees_with_brute_force(kernel):
    rays = truth.random_rays(1500, seed=3, reach=1)
    expected, is_clear = true_crossings(rays)
    rays, mesh = rays[is_clear], kernel.upload(BUSH_GLB)
    counts = np.isfinite(expected).sum(axis=1)
    assert len(rays) > 500 and 0.2 < (counts > 0).mean() < 0.9

    def cast(mode, **options):
        return truth.table(kernel, rays, mesh=mesh, mode=mode, **options)

    np.testing.assert_allclose(cast("closest")["distance"], expected.min(axis=1), rtol=1e-6)
    assert (cast("any")["hit"] == (counts > 0)).all()
    assert (cast("count")["count"] == counts).all()
    ordered = np.sort(expected, axis=1)
    np.testing.assert_allclose(cast("all")["distance"], ordered[np.isfinite(ordered)], rtol=1e-6)
    solid = np.isfinite(truth.crossings(BUSH, rays)[0]).sum(axis=1)
    assert (cast("count", alpha=False)["count"] == solid).all()


@pytest.mark.parametrize("path, options", [
    ("/raycast", {"camera": {"position": [1, 2, 5], "target": [0, 0, 0], "fov": 20, "width": 150,
                             "height": 90}, "fields": ["distance", "albedo"]}),
    ("/occlusion", {"samples": 64}),
    ("/scatter", {"count": 300, "exposed": True})])
def test_the_bytes_do_not_depend_on_the_kernel_or_the_threads(kernel, daemon, path, options):
    def ask(server):
        mesh = server.upload(BUSH_GLB)
        instances = [{"mesh": mesh}, {"mesh": server.upload(shapes.CUBE)},
                     {"mesh": mesh, "transform": {"scale": [-1, 1, 2], "position": [0, 0, -2]}}]
        return server.post(path, {"instances": instances, **options}, format="npy",
                           precision="float64").ok().body

    assert ask(kernel) == ask(daemon)


def test_a_camera_sees_the_picture_the_right_way_up(kernel):
    mask = RANDOM.integers(0, 2, (8, 8))
    mesh = kernel.upload(textured(CARD, png(np.repeat(255 * mask[..., None], 4, axis=2))))
    camera = {"position": [0.5, 0.5, 1], "target": [0.5, 0.5, 0], "ortho_height": 1, "width": 64,
              "height": 64}
    for mode in "closest", "any":
        seen = truth.table(kernel, {"mesh": mesh, "camera": camera, "mode": mode})["hit"]
        assert (seen.reshape(64, 64) == np.kron(mask, np.ones((8, 8)))).all()


@pytest.mark.parametrize("file, expected", [
    (HALF_CARD, [True, False]),
    (textured(CARD, png(LEFT_HALF), mode="BLEND"), [True, True]),
    (textured(CARD, png(LEFT_HALF), mode="OPAQUE"), [True, True]),
    (textured(CARD, factor=(1, 1, 1, 0.49)), [False, False]),
    (textured(CARD, factor=(1, 1, 1, 0.5)), [True, True]),
    (textured({**CARD, "colors": [[1, 1, 1, x] for x, _, _ in CARD["vertices"]]}), [False, True]),
    (textured({**CARD, "uvs1": 1 - np.array(CARD["uvs"])}, png(LEFT_HALF), texCoord=1),
     [False, True]),
    (textured(CARD, png(LEFT_HALF), extensions={"KHR_texture_transform": {"offset": [0.5, 0]}}),
     [False, True]),
], ids=["mask", "blend", "opaque", "faint", "at the cutoff", "vertex alpha", "second UVs", "moved"])
def test_holes_are_where_alpha_is_below_the_cutoff(daemon, file, expected):
    assert hits(daemon, file)[0] == expected
    assert hits(daemon, file, alpha=False)[0] == [True, True]


def test_an_mtl_cuts_holes_with_a_grey_map(daemon):
    bundle = io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as archive:
        archive.writestr("card.obj", "mtllib card.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\n"
                         "vt 1 0\nvt 1 1\nvt 0 1\nusemtl leaf\nf 1/1 2/2 3/3 4/4\n")
        archive.writestr("card.mtl", "newmtl leaf\nmap_d mask.png\n")
        archive.writestr("mask.png", png(np.kron([[255, 0], [0, 255]], np.ones((8, 8)))))
    assert hits(daemon, bundle.getvalue())[0] == [False, True]


def test_a_round_leaf_shades_by_its_form_factor(daemon):
    centres = (np.indices((256, 256)) - 127.5) / 64
    disc = np.repeat(255 * (np.hypot(*centres) < 0.5)[..., None], 4, axis=2)
    mesh = daemon.upload(textured(shapes.moved(CARD, 4, [-2, -2, 1]), png(disc)))

    def occlusion(**options):
        body = {"mesh": mesh, "points": [[0, 0, 0, 0, 0, 1]], **options}
        return daemon.post("/occlusion", body).ok().json()["points"][0]["occlusion"]

    slant = 2 / np.sqrt(5)
    assert occlusion(samples=4096) == pytest.approx(0.25 / 1.25, abs=0.005)
    assert occlusion(samples=4096, alpha=False) == pytest.approx(
        4 / np.pi * slant * np.arctan(slant), abs=0.005)
    assert occlusion(directions=[[0.3, 0, 1], [0.6, 0, 1], [0, 1, 1], [1, 1, 1]]) == 0.25


def test_a_vertex_bake_gets_light_through_holes(daemon):
    floor = shapes.moved(shapes.SQUARE, 0.5, [0.25, 0.25, -1])
    mesh = daemon.upload(textured(CARD, png(LEFT_HALF), plain=floor))
    baked = daemon.post("/occlusion", {"mesh": mesh, "directions": [[0, 0, 1]]}, format="npy")
    assert baked.ok().array()["occlusion"][4:].tolist() == [1, 0, 0, 1]


def test_a_cage_with_holes_leaves_its_contents_exposed(daemon):
    cage = {**shapes.box([-1, -1, -1], [2, 2, 1]), "uvs": np.array(shapes.CUBE["vertices"])[:, :2]}
    mesh = daemon.upload(textured(cage, png(LEFT_HALF), plain=shapes.SQUARE))
    body = {"mesh": mesh, "density": 50, "region": {"min": [0, 0, -0.5], "max": [1, 1, 0.5]}}
    anywhere, lit, sealed = (daemon.post("/scatter", body, **options).ok().json()["points"]
                             for options in [{}, {"exposed": True},
                                             {"exposed": True, "alpha": False}])
    assert len(anywhere) > 30 and lit == anywhere and not sealed


def test_scatters_nearest_points_and_inside_take_no_notice(daemon):
    meshes = [daemon.upload(textured(shapes.CUBE, factor=(1, 1, 1, alpha))) for alpha in (0, 1)]
    within = {"points": [[0.3, 0.4, 0.5]], "fields": ["point", "inside"]}
    for path, options in ("/scatter", {"count": 20}), ("/nearest", within):
        unseen, solid = (daemon.post(path, options, mesh=mesh).ok().body for mesh in meshes)
        assert unseen == solid
    assert json.loads(solid)["points"][0]["inside"]


def test_a_preview_shows_holes_unless_told_not_to(daemon):
    holed, solid = (covered(preview(daemon, HALF_CARD, width=64, alpha=alpha)).sum()
                    for alpha in (True, False))
    assert 0.4 < holed / solid < 0.6


def test_the_python_client_can_make_them_solid(daemon):
    with octray.Client(daemon.url) as client:
        card = client.upload(HALF_CARD)
        assert card.raycast(LEFT_AND_RIGHT)["hit"].tolist() == [True, False]
        assert card.raycast(LEFT_AND_RIGHT, alpha=False)["hit"].all()
        shade = [card.occlusion([0.75, 0.5, -1], [0, 0, 1], directions=[[0, 0, 1]],
                                alpha=alpha)["occlusion"] for alpha in (None, False)]
        assert shade == [0, 1]
        assert len(card.scatter(5, exposed=True, alpha=False)) == 5


def test_alpha_must_be_a_flag(daemon):
    body = {"mesh": daemon.upload(HALF_CARD), "rays": LEFT_AND_RIGHT, "alpha": 0.5}
    assert daemon.post("/raycast", body).problem(422)["pointer"] == "/alpha"


def test_an_undecodable_picture_is_a_warning_on_each_query_that_needs_it(daemon):
    name = 'ленточка "1"\r\nX-Other: 1'
    file = textured(CARD, undecodable_png(), name=name)
    mesh = daemon.upload(file)
    found, reply = hits(daemon, file)
    assert found == [True, True]
    for reply in [reply, hits(daemon, file)[1], daemon.get(f"/meshes/{mesh}/preview.png", width=8),
                  daemon.post("/occlusion", mesh=mesh),
                  *(daemon.post("/scatter", mesh=mesh, count=1, fields="albedo", format=format)
                    for format in ("json", "csv"))]:
        [warning] = warnings_of(reply.ok())
        assert name in warning and "X-Other" not in reply.headers
    assert not warnings_of(hits(daemon, file, alpha=False)[1])
    assert not warnings_of(daemon.post("/scatter", mesh=mesh, count=1, format="csv").ok())


def test_many_undecodable_pictures_make_a_short_header(daemon):
    document = Gltf()
    parts = [add_part(document, CARD, undecodable_png(), name=f"{i}{'é' * 300}") for i in range(30)]
    reply = hits(daemon, document.show(parts).glb())[1]
    assert len(reply.headers["X-Octray-Warnings"]) < 4096
    assert "more pictures" in warnings_of(reply)[-1]


def test_rays_through_endless_foliage_meet_the_deadline():
    cards = shapes.joined(*[shapes.SQUARE] * 50_000)
    file = textured({**cards, "uvs": np.tile(CARD["uvs"], (50_000, 1))}, png(LEFT_HALF))
    camera = {"position": [0.75, 0.5, 1], "target": [0.75, 0.5, 0], "ortho_height": 0.2,
              "width": 512, "height": 512}
    with Daemon("--deadline", 2, "--threads", 2) as daemon:
        mesh = daemon.upload(file)
        before = daemon.cpu_seconds()
        reply = daemon.post("/raycast", {"mesh": mesh, "camera": camera, "mode": "any"})
        assert reply.problem(504)["code"] == "deadline_exceeded"
        assert daemon.cpu_seconds() - before < 6
