"""A request that is wrong is told what is wrong, and where."""
import io

import numpy as np
import pytest

from harness.daemon import encode
from harness.shapes import SQUARE

V, ZERO = [1, 2, 3], [0, 0, 0]
RAY = {"origin": V, "direction": V}
CAMERA = {"position": V, "target": ZERO, "width": 2, "height": 2}
NO_RAYS = {"rays": None}

# What to change in a good request, the pointer that comes back, and words of the detail.
INVALID = [
    ({"mesh": None}, "/mesh", "is missing"),
    ({"mesh": 7}, "/mesh", "must be a string"),
    ({"scene": "0" * 64}, "/scene", "together with mesh"),
    ({"instances": []}, "/instances", "together with mesh"),
    ({"mesh": None, "instances": [{}]}, "/instances/0/mesh", "is missing"),
    ({"mesh": None, "instances": {}}, "/instances", "must be a list"),
    ({"maxDistance": 1}, "/maxDistance", '"max_distance"'),
    ({"a/b~": 1}, "/a~1b~0", "not a known key"),
    ({"mode": "first"}, "/mode", "closest, any, count or all"),
    ({"cull": True}, "/cull", "must be a string"),
    ({"format": "xml"}, "/format", "json, npy, raw, csv or ply"),
    ({"skip_self": "yes"}, "/skip_self", "true or false"),
    ({"max_hits": 2}, "/max_hits", '"all"'),
    ({"mode": "all", "max_hits": 0}, "/max_hits", "at least 1"),
    ({"mode": "all", "max_hits": 1.5}, "/max_hits", "whole"),
    ({"max_distance": -1}, "/max_distance", "at least 0"),
    ({"max_distance": np.nan}, "/max_distance", "nan"),
    ({"max_distance": [1, 2]}, "/max_distance", "has 2 rows"),
    ({"min_distance": 2, "max_distance": 1}, "/min_distance", "above max_distance"),
    ({"fields": []}, "/fields", "at least one"),
    ({"fields": ["distance", "normals"]}, "/fields/1", '"normal"'),
    ({"fields": ["polygon"]}, "/fields/0", "use hit, distance"),
    ({"fields": ["point", "point"]}, "/fields/1", "twice"),
    ({"fields": ["uv"]}, "/fields", "has none"),
    ({"fields": ["color"]}, "/fields", "has none"),
    ({"fields": ["depth"]}, "/fields", "camera"),
    ({"fields": ["distance"], "mode": "any"}, "/fields/0", "it gives hit"),
    ({"input": "float32"}, "/input", "query string"),
    ({"transform": {"scale": 0}}, "/transform", "singular"),
    ({"transform": {"rotation": V}}, "/transform/rotation", "4 numbers"),
    ({"transform": {"rotation": [0] * 4}}, "/transform", "zeros"),
    ({"transform": {"translation": V}}, "/transform/translation", "not a known key"),
    ({"transform": {"matrix": np.eye(4).ravel()}}, "/transform/matrix", '"elements"'),
    ({"transform": {"matrix": np.ones((4, 4))}}, "/transform/matrix", "last row"),
    ({"transform": {"matrix": np.eye(4), "scale": 2}}, "/transform/scale", "together with matrix"),
    ({"exclude": {"groups": ["glass"]}}, "/exclude/groups/0", 'no group "glass"'),
    ({"exclude": {"instances": [0, 1]}}, "/exclude/instances/1", "no instance 1"),
    ({"exclude": {"instances": [-1]}}, "/exclude/instances/0", "from 0"),
    (NO_RAYS, "/rays", "is missing"),
    ({"rays": RAY}, "/rays", "must be a list"),
    ({"rays": [RAY, "up"]}, "/rays/1", "not a string"),
    ({"rays": [V]}, "/rays/0", "6 numbers, not 3"),
    ({"rays": V * 3}, "/rays", "9 in all"),
    ({"rays": [V + ZERO]}, "/rays/0", "direction must not be zero"),
    ({"rays": [RAY] * 17 + [{**RAY, "direction": ZERO}]}, "/rays/17/direction", "zero"),
    ({"rays": [{"origin": V}]}, "/rays/0/direction", "is missing"),
    ({"rays": [{"direction": V}]}, "/rays/0/origin", "is missing"),
    ({"rays": [{**RAY, "target": V}]}, "/rays/0/target", "together with a direction"),
    ({"rays": [{**RAY, "dir": V}]}, "/rays/0/dir", '"direction"'),
    ({"rays": [{**RAY, "origin": [1, np.inf, 3]}]}, "/rays/0/origin/1", "finite"),
    ({"rays": [{**RAY, "origin": [1, "2", 3]}]}, "/rays/0/origin/1", "not a string"),
    ({"rays": [{**RAY, "origin": [1, 2]}]}, "/rays/0/origin", "3 numbers, not 2"),
    ({"rays": [{**RAY, "origin": V + V}]}, "/rays/0/origin", "3 numbers, not 6"),
    ({"rays": [{**RAY, "origin": {"x": 1, "y": 2}}]}, "/rays/0/origin", '"z"'),
    ({"origins": [V], "directions": [V]}, "/origins", "together with rays"),
    ({**NO_RAYS, "origins": [V]}, "/directions", "directions or targets"),
    ({**NO_RAYS, "directions": [V]}, "/origins", "is missing"),
    ({**NO_RAYS, "origins": [V] * 2, "directions": [V] * 3}, "/directions", "has 3 rows"),
    ({**NO_RAYS, "origins": V, "directions": [V, ZERO]}, "/directions/1", "zero"),
    ({**NO_RAYS, "origins": [V], "directions": ZERO}, "/directions", "zero"),
    ({**NO_RAYS, "origins": V, "directions": V, "targets": V}, "/targets", "together"),
    ({"camera": CAMERA}, "/rays", "together with camera"),
    ({**NO_RAYS, "camera": {**CAMERA, "width": None}}, "/camera/width", "is missing"),
    ({**NO_RAYS, "camera": {**CAMERA, "height": 0}}, "/camera/height", "at least 1"),
    ({**NO_RAYS, "camera": {**CAMERA, "fov": 180}}, "/camera/fov", "below 180"),
    ({**NO_RAYS, "camera": {**CAMERA, "target": V}}, "/camera/target", "differ"),
    ({**NO_RAYS, "camera": {**CAMERA, "up": V}}, "/camera/up", "along"),
    ({**NO_RAYS, "camera": {**CAMERA, "up": ZERO}}, "/camera/up", "zero"),
    ({**NO_RAYS, "camera": {**CAMERA, "fov": 9, "ortho_height": 1}}, "/camera/ortho_height",
     "together with fov"),
]


@pytest.fixture(scope="module")
def mesh(daemon):
    return daemon.upload(SQUARE)


@pytest.mark.parametrize("change, pointer, words", INVALID, ids=[row[1] for row in INVALID])
def test_a_wrong_value_is_pointed_at(daemon, mesh, change, pointer, words):
    problem = daemon.post("/raycast", {"mesh": mesh, "rays": [RAY], **change}).problem(422)
    assert problem["pointer"] == pointer and words in problem["detail"], problem


@pytest.mark.parametrize("body, query, pointer, words", [
    ('{"rays":[],"rays":[]}', "", "/rays", "twice"),
    ('{"rays":[{"origin":[1,2,3],"origin":[1,2,3]}]}', "", "/rays/0/origin", "twice"),
    ('{"rays":[[1,2,3,4,5,1e999]]}', "", "/rays/0/5", "finite"),
    ('{"rays":[]}', "&mode=any&mode=any", "/mode", "twice"),
    ('{"rays":[]}', "&feilds=hit", "/feilds", '"fields"'),
    ('{"rays":[],"mode":"all"}', "&mode=any", "/mode", "different value"),
    ('{"rays":[],"fields":["point","hit"]}', "&fields=hit,point", "/fields", "different value"),
    ('{"rays":[]}', "&max_distance=far", "/max_distance", "must be a number"),
])
def test_repeats_and_conflicts_are_named(daemon, mesh, body, query, pointer, words):
    problem = daemon.post(f"/raycast?mesh={mesh}{query}", body).problem(422)
    assert problem["pointer"] == pointer and words in problem["detail"], problem


def test_an_unknown_id_is_not_found(daemon):
    for key in "mesh", "scene":
        problem = daemon.post("/raycast", {key: "0" * 64, "rays": []}).problem(404)
        assert problem["pointer"] == f"/{key}" and "0" * 64 in problem["detail"]


@pytest.mark.parametrize("body, line, words", [
    ('{"rays":\n[[1,2,3,4,5,6],]}', 2, "no comma after the last"),
    ('{"rays":[],\n\n}', 3, "no comma after the last"),
    ('{\n// none yet\n"rays":[]}', 2, "no comments"),
    ('{"rays":[]\n\n', 3, "the end of the text"),
    ('{"rays":[]}\n{}', 2, "nothing more"),
    ("{'rays':[]}", 1, "double quotes"),
    ('{"rays":[[1,2,3,4,5,.6]]}', 1, "found '.'"),
    ('{"typo":1,\n"rays":[}', 2, "found '}'"),
])
def test_broken_json_is_located(daemon, mesh, body, line, words):
    problem = daemon.post("/raycast", body, mesh=mesh).problem(400)
    assert problem["line"] == line and words in problem["detail"]


def test_a_fault_deep_in_a_large_batch_is_located(daemon, mesh):
    rays = np.ones((30_000, 6))
    rays[[20_017, 29_000], 3:] = 0
    objects = [{"origin": ray[:3], "direction": ray[3:]} for ray in rays.tolist()]
    for body in rays, {"rays": objects}:
        problem = daemon.post("/raycast", body, mesh=mesh).problem(422)
        assert problem["pointer"] == "/rays/20017/direction"


def archive():
    stream = io.BytesIO()
    np.savez(stream, rays=np.ones((2, 6)))
    return stream.getvalue()


@pytest.mark.parametrize("body, options, status, words", [
    (np.ones((4, 3)), {}, 422, "6 columns"),
    (np.ones((6, 7)), {}, 422, "(6, 7)"),
    (np.ones((2, 6), complex), {}, 422, "real numbers"),
    (np.ones((2, 6), object), {}, 422, "real numbers"),
    (np.ones(2, [("origin", "f4", 3), ("dir", "f4", 3)]), {}, 422, '"direction"'),
    (np.ones(2, [("origin", "f4", 2), ("direction", "f4", 3)]), {}, 422, "3 real numbers"),
    (np.ones((2, 6)), {"camera": CAMERA}, 422, "body of rows"),
    (encode(np.ones((2, 6)))[:-1], {}, 400, "promises"),
    (archive(), {}, 415, "numpy.save"),
    (np.ones(6, "f4").tobytes(), {}, 400, "?input=float32"),
    (np.zeros(6, "f8").tobytes(), {}, 400, "?input=float32"),
    (np.ones(7, "f4").tobytes(), {"input": "float32"}, 422, "7 in all"),
    (b"12345", {"input": "float32"}, 400, "5 bytes"),
    (b"", {}, 422, "rays is missing"),
    (b"no rays", {}, 400, "not JSON, NPY, PLY or text"),
    (np.ones((2, 6)), {"transform": '{"scale":'}, 400, "?transform="),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_wrong_binary_body_says_what_is_wanted(daemon, mesh, body, options, status, words):
    assert words in daemon.post("/raycast", body, mesh=mesh, **options).problem(status)["detail"]
