"""Bakes into textures, against closed forms and against /occlusion."""
import json

import numpy as np
import pytest

from bake.models import (FLOOR, WALL, bake, filtered, inward, open_beside_wall, pixels, shown_at,
                         slab, texels, unwrapped)
from cottage import COTTAGE, box
from formats.bundles import picture, zipped
from formats.writers import Gltf
from harness import shapes
from harness.daemon import Daemon

CENTRES = (np.arange(64) + 0.5) / 64


def beside_wall(daemon, floor=FLOOR, **options):
    return texels(daemon, floor, **{"occluders": {"mesh": daemon.upload(WALL)}, "max_distance": 0.8,
                                    **options})


def test_a_floor_beside_a_wall_has_the_closed_form(daemon):
    found = beside_wall(daemon, size=[64, 5], samples=1024)
    assert (found.shape, found.dtype) == ((5, 64), np.float32)
    np.testing.assert_allclose(found, [open_beside_wall(CENTRES, 0.8)] * 5, atol=0.012)


def test_the_first_row_is_the_top_by_each_formats_convention_and_uvs_wrap(daemon):
    uvs = FLOOR["uvs"][:, ::-1]  # so v is the distance from the wall
    document = Gltf()
    primitive = document.primitive({**FLOOR, "triangles": [[0, 1, 2], [0, 2, 3]]},
                                   TEXCOORD_0=document.accessor(uvs),
                                   TEXCOORD_1=document.accessor(1 - uvs))
    glb, rising = document.show([primitive]).glb(), open_beside_wall(CENTRES, 0.8)
    for floor, options, expected in [({**FLOOR, "uvs": uvs}, {}, rising[::-1]),
                                     ({**FLOOR, "uvs": uvs + [-3, 7]}, {}, rising[::-1]),
                                     ({**FLOOR, "uvs": uvs + 0.5}, {}, np.roll(rising[::-1], 32)),
                                     (glb, {}, rising), (glb, {"uv": 1}, rising[::-1])]:
        np.testing.assert_allclose(beside_wall(daemon, floor, **options).mean(axis=1), expected,
                                   atol=0.005)


@pytest.mark.parametrize("bits", [8, 16])
def test_a_png_holds_the_same_values_with_no_curve(daemon, bits):
    model = unwrapped(**COTTAGE)
    reply = bake(daemon, model, size=64, bits=bits).ok()
    assert reply.headers["Content-Type"] == "image/png" and "X-Octray-Warnings" not in reply.headers
    full = 2 ** bits - 1
    np.testing.assert_allclose(pixels(reply.body), texels(daemon, model) * full, atol=0.51)


@pytest.mark.parametrize("uvs, rows, columns", [
    ([[0.3, 0.3], [0.301, 0.3], [0.3, 0.301]], [5], [2]),
    ([[0.3, 0.3]] * 3, [5], [2]),
    ([[0.01, 0.51], [0.49, 0.511], [0.01, 0.512]], [3] * 4, [0, 1, 2, 3]),
], ids=["tiny", "a point", "thin"])
def test_a_triangle_that_misses_every_centre_gets_the_texels_that_it_touches(daemon, uvs, rows,
                                                                             columns):
    lid = {**WALL, "vertices": [[-99, 0.1, -99], [-99, 0.1, 99], [99, 0.1, 99], [99, 0.1, -99]]}
    found = texels(daemon, {"vertices": FLOOR["vertices"][:3], "uvs": uvs}, size=8, padding=0,
                   max_distance=50, occluders={"mesh": daemon.upload(lid)})
    assert [list(axis) for axis in np.nonzero(found < 0.01)] == [rows, columns]
    assert (found == 1).sum() == 64 - len(rows)


def test_islands_bleed_outward_by_the_padding(daemon):
    found = beside_wall(daemon, {**FLOOR, "uvs": FLOOR["uvs"] / 4 + 0.25}, padding=3,
                        max_distance=5)
    assert (found[29:51, 13:35] < 0.7).all() and (found < 1).sum() == 22 * 22
    assert (found[32:48, 13:16] == found[32:48, 16:17]).all()


def test_the_filtered_texture_matches_the_surface_up_to_its_seams(daemon):
    model = unwrapped(ground=slab(1), block=box((-0.5, 0.2, -0.5), (0.5, 0.6, 0.5)))
    mesh = daemon.upload(model)
    weights = np.random.default_rng(1).uniform(0.1, 1, (14 * 30, 3))
    weights[np.arange(len(weights)), np.arange(len(weights)) % 3] = 1e-4
    spots = daemon.post("/interpolate", {
        "mesh": mesh, "triangles": np.repeat(np.arange(14), 30), "barycentrics": weights,
        "fields": ["point", "normal", "uv"], "format": "npy", "precision": "float64"}).ok().array()
    truth = daemon.post("/occlusion", np.c_[spots["point"], spots["normal"]], mesh=mesh,
                        samples=4096, max_distance=1, format="npy").ok().array()["occlusion"]
    found = texels(daemon, model, size=256, samples=512, max_distance=1, padding=1)
    assert truth.max() > 0.9 and abs(filtered(found, spots["uv"]) - (1 - truth)).max() < 0.03


@pytest.mark.parametrize("bottom", [0, -0.2], ids=["standing", "sunk"])
@pytest.mark.parametrize("within", [[], box((-0.49, 0.05, -0.49), (0.49, 0.5, 0.49))],
                         ids=["alone", "round another part"])
def test_a_buried_texel_takes_its_visible_neighbours_value(daemon, bottom, within):
    model = unwrapped(ground=slab(2), crate=box((-0.5, bottom, -0.5), (0.5, 1, 0.5)) + within)
    found = texels(daemon, model, size=128, max_distance=3)
    along = [[x, -1e-9, 0.1] for x in np.linspace(-0.52, 0.52, 41)]
    lifted = unwrapped(ground=slab(2), crate=box((-0.5, 9, -0.5), (0.5, 10 - bottom, 0.5)) + within)
    ground = shown_at(daemon, lifted, found, along)
    assert 0.47 < ground.min() and ground.max() < 0.62


def ball(**options):
    mesh = shapes.ball(**options)
    return {**mesh, "uvs": np.asarray(mesh["vertices"])[:, :2] * 0.45 + 0.5}


@pytest.mark.parametrize("has_normals", [True, False])
def test_a_smooth_ball_shows_no_facets(daemon, has_normals):
    mesh = ball(around=24, rings=16)
    mesh = {**mesh, "normals": mesh["vertices"]} if has_normals else mesh
    assert (texels(daemon, mesh) == 1).all()
    bent = texels(daemon, mesh, map="bent_normal", samples=1024)[20:44, 20:44]
    np.testing.assert_allclose(bent[..., 0], [(CENTRES[20:44] - 0.5) / 0.45] * 24, atol=0.02)


def test_a_bent_normal_leans_from_a_wall_and_is_in_object_space(daemon):
    turned = {"rotation": [0, 1, 0, 0], "position": [-1, 0, 0], "scale": [-1, 1, 1]}
    found = beside_wall(daemon, map="bent_normal", transform=turned, max_distance=8, samples=1024)
    np.testing.assert_allclose(found[:, -1], [[-(0.5 ** 0.5) * 0.76, 0.843, 0]] * 64, atol=0.03)
    png = bake(daemon, FLOOR, map="bent_normal", size=4).ok().body
    np.testing.assert_allclose(pixels(png), np.full((4, 4, 3), [127.5, 255, 127.5]), atol=2)


def test_thickness_is_the_mean_chord_over_the_reach(daemon):
    found = texels(daemon, ball(around=96, rings=64), map="thickness", max_distance=4, size=16)
    np.testing.assert_allclose(found[4:12, 4:12], 4 / 3 / 4, atol=0.005)
    model = unwrapped(thick=box((0, 0, 0), (1, 1, 1)), thin=box((2, 0, 0), (3, 0.05, 1)))
    thick, thin = shown_at(daemon, model, texels(daemon, model, map="thickness"),
                           [[0.5, 1, 0.5], [2.5, 1, 0.5]])
    assert thick > 0.7 and thin < 0.15


def test_a_prop_that_is_wound_inside_out_bakes_as_if_it_were_not(daemon):
    parts = {"post": box((0, -0.1, 0), (1, 3, 1)), "arm": box((0.2, 2, 0.2), (3, 2.5, 0.8))}
    points = [[1, 1.8, 0.5], [1.2, 2, 0.5], [0, 1, 0.5], [2, 2.5, 0.5]]
    values = [shown_at(daemon, model, texels(daemon, model, size=256), points)
              for model in (unwrapped(**parts, ground=slab(4)),
                            unwrapped(**{name: inward(quads) for name, quads in parts.items()},
                                      ground=slab(4)))]
    assert values[0][0] < 0.5 and values[0][3] > 0.9
    np.testing.assert_allclose(values[1], values[0], atol=0.03)


def test_a_face_that_is_wound_against_its_neighbours_is_baked_where_it_shows(daemon):
    faces = box((0, 0, 0), (1, 1, 1))
    assert (texels(daemon, unwrapped(block=inward(faces[:1]) + faces[1:])) == 1).all()


def test_a_rooms_wall_behind_a_cupboard_is_not_baked_from_outside(daemon):
    room = inward(box((0, 0, 0), (6, 3, 5)))
    model, twin = (unwrapped(room=room, cupboard=box((x, 1, 2), (x + 1, 2, 3))) for x in (-0.1, 3))
    assert shown_at(daemon, twin, texels(daemon, model, size=128), [[0, 1.5, 2.5]])[0] < 0.6


@pytest.mark.parametrize("as_occluder", [False, True])
def test_a_room_is_baked_within_and_is_not_black(daemon, as_occluder):
    room, table = inward(box((0, 0, 0), (6, 3, 5))), box((2, 0.5, 2), (4, 0.6, 3))
    model = unwrapped(room=room) if as_occluder else unwrapped(room=room, table=table)
    options = {"occluders": {"mesh": daemon.upload(unwrapped(table=table))}} if as_occluder else {}
    reply = bake(daemon, model, size=128, format="npy", **options).ok()
    under, corner, ceiling = shown_at(daemon, model, reply.array(),
                                      [[3, 0, 2.5], [0.05, 3, 0.05], [3, 3, 2.5]])
    assert under < 0.5 and corner < 0.4 and ceiling > 0.7
    reach = float(reply.headers["X-Octray-Max-Distance"])
    assert bake(daemon, model, size=128, format="npy", max_distance=reach, **options).body \
        == reply.body


def test_overlapping_uvs_are_measured(daemon):
    vertices = np.r_[FLOOR["vertices"], np.add(FLOOR["vertices"], [5, 0, 0])]
    twice = {"vertices": vertices, "faces": [[0, 1, 2, 3], [4, 5, 6, 7]],
             "uvs": np.r_[FLOOR["uvs"], FLOOR["uvs"] / 2]}
    for model, share in (twice, "25%"), ({**FLOOR, "uvs": FLOOR["uvs"] * 1e6}, "100%"):
        [warning] = json.loads(bake(daemon, model, size=32).ok().headers["X-Octray-Warnings"])
        assert f"overlap on {share} " in warning


def test_groups_choose_what_is_baked_and_exclude_what_casts_shade(daemon):
    model = unwrapped(ground=slab(1), lid=box((-1, 0.1, -1), (1, 0.2, 1)))
    points = [[0, 0, 0], [0, 0.1, 0]]
    for options, expected in [({}, [0, 0]), ({"groups": ["lid"]}, [1, 0]),
                              ({"exclude": {"groups": ["lid"]}}, [1, 0])]:
        found = texels(daemon, model, max_distance=9, **options)
        np.testing.assert_allclose(shown_at(daemon, model, found, points), expected, atol=0.03)


def test_occluders_are_a_scene_or_instances_and_keep_their_indices(daemon):
    wall = daemon.upload(WALL)
    instances = [{"mesh": wall, "transform": {"position": [1, 0, 0]}}, {"mesh": wall}]
    scene = daemon.post("/scenes", {"instances": instances}).ok().json()["id"]
    for occluders in {"scene": scene}, {"instances": instances}:
        found = beside_wall(daemon, occluders=occluders, exclude={"instances": [0]})
        assert (found == beside_wall(daemon)).all()


def test_light_comes_through_an_occluders_cutouts(daemon):
    card = ("mtllib a.mtl\nv 0 -9 -9\nv 0 9 -9\nv 0 9 9\nv 0 -9 9\nvt 0 0\nusemtl a\n"
            "f 1/1 2/1 3/1 4/1")
    hole = daemon.upload(zipped({"a.obj": card, "a.mtl": "newmtl a\nmap_d a.png",
                                 "a.png": picture([[0]])}))
    assert (beside_wall(daemon, occluders={"mesh": hole}) == 1).all()
    assert (beside_wall(daemon, occluders={"mesh": hole}, alpha=False) == beside_wall(daemon)).all()


def test_map_coordinates_change_nothing_but_the_noise(daemon):
    model = unwrapped(**COTTAGE)
    here = texels(daemon, model, size=128)
    far = texels(daemon, model, size=128, transform={"position": [5e5, 300, 5e6]})
    assert abs(here - far).mean() < 0.005


@pytest.mark.concurrent
def test_any_thread_count_gives_the_same_bytes():
    replies = []
    for threads in 1, 3:
        with Daemon("--threads", threads) as daemon:
            replies.append([bake(daemon, unwrapped(**COTTAGE), samples=6, **options).ok().body
                            for options in ({"size": 96}, {"size": 32, "map": "thickness"})])
    assert replies[0] == replies[1]
