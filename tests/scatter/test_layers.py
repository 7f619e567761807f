"""Several layers in one scatter, and the way from its reply to a scene."""
import itertools
import json

import numpy as np
import pytest

from export.glb import validate
from formats.bundles import zipped
from harness import shapes
from scatter.conftest import FIELDS
from scatter.truth import (FAR_HILLS, GROUND, HILLS, SHEAR, STRETCH, assert_poisson, corners,
                           gap_share, least_spacing, near_pairs, rotated, sample)

LAYERED = [*FIELDS, "layer"]
ROCKS = {"name": "rocks", "density": 0.1, "radius": 0.6, "orient": {"scale": [0.5, 2]}}
TREES = {"name": "trees", "radius": 0.3, "orient": {"scale": [0.7, 1.3]},
         "weights": {"noise": {"size": 6}}}
FERNS = {"name": "ferns", "min_distance": 0.3, "radius": 0.1, "near": {"layer": "trees", "max": 1}}
GRASS = {"name": "grass", "density": 3}
LEVEL = [ROCKS, TREES, FERNS, GRASS]


def assert_apart(rows, layers):
    radii = np.array([layer.get("radius", 0) for layer in layers])[rows["layer"]] * rows["scale"]
    i, j, distances = near_pairs(rows["point"], rows["point"], 2 * radii.max())
    assert (distances >= (radii[i] + radii[j]) * (1 - 1e-12))[i != j].all()
    assert len(np.unique(rows["id"])) == len(rows) and rows["id"].max() < 2**53


@pytest.mark.parametrize("mesh, transform", [
    (HILLS, None), (HILLS, SHEAR), (HILLS, STRETCH), (FAR_HILLS, None)])
def test_footprints_never_overlap(scatter, mesh, transform):
    rows = scatter(mesh, LAYERED, layers=LEVEL, transform=transform).rows
    assert np.bincount(rows["layer"], minlength=4).min() > 10
    assert (np.diff(rows["layer"]) >= 0).all()
    assert_apart(rows, LEVEL)
    trees, ferns = (rows["point"][rows["layer"] == layer] for layer in (1, 2))
    assert gap_share(trees, ferns, 1) == 0 and least_spacing(ferns, 0.3) >= 0.3


@pytest.mark.parametrize("options", [{}, {"distribution": "even"}, {"orient": {"scale": [0, 2]}}])
def test_a_count_is_exact_among_earlier_layers(scatter, options):
    layers = [ROCKS, {"name": "bushes", "count": 300, "radius": 0.2, **options}]
    rows = scatter(HILLS, LAYERED, layers=layers).rows
    assert (rows["layer"] == 1).sum() == 300
    assert_apart(rows, layers)


def test_a_layer_is_its_arrivals_less_those_that_overlap_an_earlier_one(scatter):
    layers = [ROCKS, {**ROCKS, "name": "pebbles", "density": 2, "radius": 0.2}]
    arrivals = scatter(HILLS, LAYERED, layers=[{**layer, "radius": 0} for layer in layers]).rows
    radii, kept = np.array([0.6, 0.2])[arrivals["layer"]] * arrivals["scale"], []
    for row, point in enumerate(arrivals["point"]):
        distances = np.linalg.norm(arrivals["point"][kept] - point, axis=1)
        if (distances >= radii[kept] + radii[row]).all():
            kept.append(row)
    assert np.array_equal(scatter(HILLS, LAYERED, layers=layers).rows, arrivals[kept])


def test_a_fill_leaves_no_room_and_the_next_one_says_so(scatter):
    layers = [{"name": "first"}, {"name": "second", "count": 50}]
    made = scatter(GROUND, LAYERED, layers=layers, radius=0.5)
    assert gap_share(made["point"], sample(corners(GROUND), 20000), 1) == 0
    assert (made["layer"] == 1).sum() < 2 and '"second"' in made.warnings[0]


def test_near_keeps_the_whole_of_its_reach(scatter):
    layers = [{"name": "wells", "count": 3}, {"name": "moss", "density": 20}]
    free = scatter(HILLS, LAYERED, layers=layers).rows
    layers[1]["near"] = {"layer": "wells", "max": 2.5}
    within = np.linalg.norm(free["point"][:, None] - free["point"][:3], axis=2).min(1) <= 2.5
    assert np.array_equal(scatter(HILLS, LAYERED, layers=layers).rows, free[within])


@pytest.mark.parametrize("layers, options", [
    (LEVEL, {}), (LEVEL, {"anchor": "position"}),
    ([ROCKS, {"name": "stumps", "count": 99, "radius": 0.4}, GRASS], {}),
    ([{**layer, "orient": {"sink": [0, 2], "scale": [0.5, 1.5]}} for layer in LEVEL], {})])
def test_tiles_add_up_to_the_whole(scatter, layers, options):
    options = {**options, "layers": layers, "transform": {"scale": [5, 1, 1]}}
    whole, total = scatter(HILLS, LAYERED, **options).rows, 0
    for x, y in itertools.product([(-1, 50), (50, 55), (55, 121)], [(-99, 0), (0, 99)]):
        low, high = zip(x, y, (-1, 25))
        tile = scatter(HILLS, LAYERED, region={"min": low, "max": high}, **options).rows
        inside = ((whole["point"] >= low) & (whole["point"] < high)).all(1)
        assert np.array_equal(tile, whole[inside])
        total += len(tile)
    assert total == len(whole)


def test_a_tile_of_a_world_far_past_the_limits_is_answered(scatter, ask):
    world = {"layers": LEVEL, "transform": {"scale": 1e5}}
    ask(GROUND, **world).problem(413)
    tile = scatter(GROUND, LAYERED, region={"min": [9e5, -1, 9e5], "max": [900030, 1, 900030]},
                   **world).rows
    assert np.bincount(tile["layer"], minlength=4).min() > 10
    assert_apart(tile, LEVEL)


def test_editing_a_later_layer_moves_nothing_in_an_earlier_one(scatter):
    before = scatter(HILLS, LAYERED, layers=LEVEL).rows
    for later in ([], [{**FERNS, "radius": 2}], [{"name": "logs", "count": 9}, GRASS]):
        after = scatter(HILLS, LAYERED, layers=LEVEL[:2] + later).rows
        assert np.array_equal(after[after["layer"] < 2], before[before["layer"] < 2])


def test_a_layer_has_the_seed_of_its_name(scatter):
    oaks, elms = ({"name": name, "count": 50} for name in ("oaks", "elms"))
    first = scatter(HILLS, layers=[oaks, elms])["point"]
    assert least_spacing(first, 1) > 0
    assert np.array_equal(scatter(HILLS, layers=[elms, oaks])["point"], np.roll(first, 50, 0))
    assert not np.isin(scatter(HILLS, layers=[oaks], seed=1)["point"], first).any()


def test_keys_outside_the_list_are_defaults_that_a_layer_replaces_whole(scatter):
    rows = scatter(HILLS, LAYERED, density=2, height={"max": 0}, orient={"scale": 2}, layers=[
        {"name": "low"}, {"name": "high", "count": 70, "height": {"min": 1}, "orient": {}}]).rows
    low, high = rows[rows["layer"] == 0], rows[rows["layer"] == 1]
    assert low["point"][:, 1].max() <= 0 and set(low["scale"]) == {2}
    assert high["point"][:, 1].min() >= 1 and set(high["scale"]) == {1} and len(high) == 70


def test_weights_thin_a_fill_in_a_layer(scatter):
    grey = {"map": {"min": [0, 0], "max": [24, 24], "values": [[0.25]]}}
    full, thin = (scatter(GROUND, layers=[{"name": "a", "radius": 0.1, "weights": weights}])["id"]
                  for weights in (None, grey))
    assert np.isin(thin, full).all()
    assert_poisson(len(thin), len(full) / 4)


def test_tilt_leans_every_way_and_sink_goes_down_along_up(scatter):
    plain = scatter(HILLS, count=2000, up=[0, 0, 2])
    made = scatter(HILLS, count=2000, up=[0, 0, 2], orient={"tilt": [5, 20], "sink": [0.1, 0.3]})
    tops, sunk = rotated(made["rotation"], [0, 0, 1]), plain["point"] - made["point"]
    assert np.percentile(np.degrees(np.arccos(tops[:, 2])), [0, 50, 100]) == pytest.approx(
        [5, 12.5, 20], abs=0.5)
    assert np.abs(tops[:, :2].mean(0)).max() < 0.02 and not sunk[:, :2].any()
    assert np.percentile(sunk[:, 2], [0, 50, 100]) == pytest.approx([0.1, 0.2, 0.3], abs=0.01)


def painted_thing(daemon, name):
    return daemon.upload(zipped({
        "thing.obj": f"mtllib a.mtl\nusemtl {name}\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n".encode(),
        "a.mtl": f"newmtl {name}\nKd 0 1 0\n".encode()}))


@pytest.mark.parametrize("fields", [None, ["point", "rotation", "scale"]])
def test_a_reply_becomes_a_scene_and_that_a_glb_with_each_layers_materials(daemon, ask, fields):
    names = ["granite", "bark"]
    meshes = [painted_thing(daemon, name) for name in names]
    reply = ask(HILLS, fields=fields,
                layers=[{**ROCKS, "place": meshes[0][:12]}, {**TREES, "place": meshes[1]}]).ok()
    layers, rows = reply.json()["layers"], reply.json()["points"]
    assert [(each["name"], each["place"]) for each in layers] == [*zip(["rocks", "trees"], meshes)]
    scene = daemon.post("/scenes", reply.body).ok().json()["id"]
    glb = validate(daemon.get(f"/scenes/{scene}/model.glb").ok().body)
    placed = list(glb.placements())
    assert np.allclose([matrix[:3, 3] for _, matrix in placed], [row["point"] for row in rows])
    drawn = [glb.json["meshes"][mesh]["primitives"][0] for mesh, _ in placed]
    assert [glb.material(primitive)["name"] for primitive in drawn] == [
        name for name, layer in zip(names, layers) for _ in range(layer["count"])]

    ground = json.dumps([{"mesh": daemon.upload(HILLS)}])
    level = daemon.post("/scenes", reply.body, instances=ground).ok().json()
    assert level["instances"] == len(rows) + 1
    nearest = daemon.post("/nearest", reply.body, mesh=meshes[0]).ok().json()
    assert len(nearest["points"]) == len(rows)


def test_a_layer_with_no_place_needs_a_mesh_for_its_scene(daemon, ask):
    reply = ask(HILLS, layers=[ROCKS]).ok()
    assert daemon.post("/scenes", reply.body).problem(422)["pointer"] == "/layers/0/place"
    scene = daemon.post("/scenes", reply.body, mesh=daemon.upload(GROUND)).ok().json()
    assert scene["instances"] == reply.json()["count"]


def test_a_name_stays_text_in_a_header(ask):
    name = 'é "oak",\r\nX: y'
    reply = ask(GROUND, layers=[{"name": name, "count": 2}], format="csv").ok()
    assert json.loads(reply.headers["X-Octray-Layers"]) == [
        {"name": name, "place": None, "count": 2}]


@pytest.mark.parametrize("options, status, pointer", [
    ({"layers": []}, 422, "/layers"),
    ({"layers": [{**GRASS, "name": str(i)} for i in range(65)]}, 422, "/layers"),
    ({"layers": [{"count": 1}]}, 422, "/layers/0/name"),
    ({"layers": [GRASS, GRASS]}, 422, "/layers/1/name"),
    ({"layers": [{"name": "a"}]}, 422, "/layers/0/count"),
    ({"layers": [FERNS, TREES]}, 422, "/layers/0/near/layer"),
    ({"layers": [ROCKS, {**GRASS, "slope": [50, 40]}]}, 422, "/layers/1/slope"),
    ({"layers": [GRASS], "slope": [50, 40]}, 422, "/slope"),
    ({"layers": [{**GRASS, "region": {}}]}, 422, "/layers/0/region"),
    ({"layers": [{**GRASS, "place": "0" * 64}]}, 404, "/layers/0/place"),
    ({"count": 1, "radius": 1}, 422, "/radius"),
    ({"count": 1, "anchor": "position"}, 422, "/anchor"),
    ({"count": 1, "orient": {"tilt": -1}}, 422, "/orient/tilt")])
def test_an_error_names_its_place(ask, options, status, pointer):
    assert ask(shapes.ground(9), **options).problem(status)["pointer"] == pointer
