"""`visible`, `transmittance` and `sky_view`, against closed forms and single rays."""
import numpy as np
import pytest
from numpy.testing import assert_allclose

from formats.writers import Gltf
from harness import shapes
from rays.foliage import CARD, add_part, png

UP = [0, 0, 1]
BELOW = {"points": [[0, 0, 0]], "normals": UP}


def panes(*layers, half=1e4):
    """An OBJ of level squares, each a pair of a height and its groups."""
    return "".join(f"g {groups}\n" + "".join(f"v {x * half} {y * half} {z}\n" for x, y in
                                             [(-1, -1), (1, -1), (1, 1), (-1, 1)])
                   + "f -4 -3 -2 -1\n" for z, groups in layers).encode()


def sky(daemon, mesh, body, **options):
    return daemon.post("/occlusion", body, mesh=daemon.upload(mesh), format="npy",
                       **options).ok().array()


@pytest.mark.parametrize("points, count", [(3, 1), (40, 1003), (2, 16_391)])
def test_visible_flags_are_those_of_single_rays(daemon, points, count):
    random, soup = np.random.default_rng(count), shapes.soup(300, 0.4, seed=2)
    rows, directions = random.uniform(-1, 1, (points, 6)), random.normal(size=(count, 3))
    weights = np.arange(count) % 3 + (count == 1)
    found = sky(daemon, soup, {"points": rows, "directions": directions, "weights": weights},
                fields="visible,occlusion")
    rays = np.concatenate(np.broadcast_arrays(rows[:, None, :3], directions), axis=-1)
    hit = daemon.post("/raycast", rays, mesh=daemon.upload(soup), mode="any", format="npy").array()
    truth = ~hit["hit"].reshape(points, count) & (rows[:, 3:] @ directions.T >= 0)
    assert np.array_equal(found["visible"], np.packbits(truth, axis=1))
    assert_allclose(found["occlusion"], 1 - truth @ weights / weights.sum(), atol=1e-6)


def test_visible_as_text(daemon):
    body = {"mesh": daemon.upload(panes((1, "roof"), half=1)), **BELOW, "fields": ["visible"],
            "directions": [UP, [9, 0, 1], [0, 0, -1]]}
    [row] = daemon.post("/occlusion", body).ok().json()["points"]
    assert row == {"visible": [False, True, False]}
    assert (daemon.post("/occlusion", body, format="csv").ok().body
            == b"visible_0,visible_1,visible_2\n0,1,0\n")


@pytest.mark.parametrize("layers, options, light", [
    ([(1, "glass")], {}, 0.6),
    ([(1, "glass"), (2, "glass"), (3, "film")], {}, 0.6 * 0.6 * 0.25),
    ([(1, "glass film")], {}, 0.25),
    ([(1, "glass"), (2, "roof")], {}, 0),
    ([(1, "glass"), (2, "roof")], {"max_distance": 1.5}, 0.6),
    ([(1, "glass"), (2, "roof"), (3, "film")], {"exclude": {"groups": ["roof", "film"]}}, 0.6),
    ([(0, "glass"), (-1, "roof")], {}, 1),
])
def test_light_multiplies_over_crossings_and_counts_an_edge_once(daemon, layers, options, light):
    mesh = panes(*layers, (-9, "glass"), (-9, "film"))
    on_diagonal = [UP, [0.5, 0.5, 1], [0.1, 0.3, 1]]
    body = {**BELOW, "transmittance": {"glass": 0.6, "film": 0.25}, **options}
    row = sky(daemon, mesh, {**body, "directions": on_diagonal}, fields="occlusion,visible")[0]
    assert row["occlusion"] == pytest.approx(1 - light, abs=1e-6)
    assert row["visible"].tolist() == [0b11100000 * (light > 0)]
    if "max_distance" not in options:
        row = sky(daemon, mesh, body, fields="occlusion,sky_view", up=UP)[0]
        assert [1 - row["occlusion"], row["sky_view"]] == pytest.approx([light] * 2, abs=1e-6)


def test_each_instance_of_a_pane_counts(daemon):
    pane = daemon.upload(panes((1, "glass")))
    instances = [{"mesh": daemon.upload(shapes.box([5, -1, 1], [7, 1, 2]))},
                 *({"mesh": pane, "transform": {"position": [0, 0, z]}} for z in (0, 1))]
    rows = daemon.post("/occlusion", {
        "instances": instances, "points": [[0, 0, 0], [6, 0, 0]], "normals": UP, "directions": [UP],
        "transmittance": {"glass": 0.5}}).ok().json()["points"]
    assert rows == [{"occlusion": 0.75}, {"occlusion": 1}]


def test_alpha_comes_from_the_texture(daemon):
    document = Gltf()
    part = add_part(document, CARD, png([[[9, 9, 9, 51], [9, 9, 9, 255]]]), mode="BLEND",
                    factor=(1, 1, 1, 0.5))
    shade = document.show([part], name="blind").glb()
    rows = sky(daemon, shade, {"points": [[0.25, 0.5, -1], [0.75, 0.5, -1]], "normals": UP,
                               "directions": [UP], "transmittance": {"blind": "alpha"}})
    assert_allclose(rows["occlusion"], [0.1, 0.5], atol=1e-6)


@pytest.mark.parametrize("degrees", [0, 30, 90, 135, 180])
def test_a_lone_slope_sees_its_share_of_the_sky(daemon, degrees):
    turn = np.radians(degrees)
    body = {"points": [[0, 0, 0]], "normals": [np.sin(turn), np.cos(turn), 0]}
    far_below = shapes.box([0, -1e4, 0], [1, 1 - 1e4, 1])
    for more in ({}, {"directions": [UP]}):
        row = sky(daemon, far_below, {**body, **more}, fields="sky_view")[0]
        assert row["sky_view"] == pytest.approx((1 + np.cos(turn)) / 2, abs=1e-6)


def test_the_floor_and_the_wall_of_a_street(daemon):
    street = shapes.joined(*(shapes.box([x, -1e3, 0], [x + 1, 1e3, 3]) for x in (-2, 1)))
    rows = sky(daemon, street, {"points": [[0, 0, 0, 0, 0, 1], [1, 0, 1, -1, 0, 0]]}, up=UP,
               samples=20_000, fields="sky_view")
    assert_allclose(rows["sky_view"], [1 / np.hypot(1, 3), (1 - np.sqrt(0.5)) / 2], atol=2e-3)


def test_vertices_have_these_fields_too(daemon):
    rows = sky(daemon, panes((0, "floor"), (1, "glass"), half=1), {
        "directions": [UP, [1, 1, 1e-3]], "transmittance": {"glass": 0}, "up": UP},
        fields="visible,sky_view")
    assert rows["visible"][4:].tolist() == [[0b11000000]] * 4 and (rows["sky_view"][4:] == 1).all()
    assert (rows["sky_view"][:4] < 0.9).all()


@pytest.mark.parametrize("body, pointer, cause", [
    ({"fields": ["visible"]}, "/fields", "directions"),
    ({"transmittance": {"glas": 0.5}}, "/transmittance", 'no group "glas"'),
    ({"transmittance": {"glass": 1.5}}, "/transmittance/glass", "1"),
    ({"transmittance": {"glass": "clear"}}, "/transmittance/glass", "alpha"),
    ({"transmittance": [0.5]}, "/transmittance", "object"),
    ({"up": [0, 0, 0]}, "/up", "zero"),
])
def test_a_fault_is_named_and_pointed_at(daemon, body, pointer, cause):
    problem = daemon.post("/occlusion", {**BELOW, **body},
                          mesh=daemon.upload(panes((1, "glass")))).problem(422)
    assert problem["pointer"] == pointer and cause in problem["detail"]
