"""Point clouds, records, bare lists and whole replies serve as rows."""
import json
import struct

import numpy as np
import pytest

from harness.shapes import CUBE, SQUARE
from wire.test_forms import form

# Multiples of 1/64, which float32 and short decimals hold exactly.
RANDOM = np.random.default_rng(2)
SENSORS = np.hstack([RANDOM.integers(-64, 128, (20_000, 3)),
                     RANDOM.integers(1, 64, (20_000, 3))]) / 64
FORMATS = ["json", "csv", "npy", "ply"]


def cloud(coding, sensors, with_list=False):
    """Other elements lie on both sides of the vertices, whose properties are out of order."""
    order = ">" if "big" in coding else "<"

    def record(layout, *values):
        if coding == "ascii":
            return " ".join(map(str, values)).encode() + b"\r\n"
        return struct.pack(order + layout, *values)

    head = ["ply", f"format {coding} 1.0", "comment a scan", "element camera 1",
            "property list uchar float view", f"element vertex {len(sensors)}",
            "property float nx", "property float ny", "property float nz", "property uchar red",
            *["property list uchar int seen_by"] * with_list,
            "property double z", "property float y", "property float x", "element face 1",
            "property list uchar int vertex_indices", "end_header", ""]
    return b"".join([
        "\n".join(head).encode(), record("Bff", 2, 7.0, 8.0),
        *(record("fffB" + ("B" + "i" * (i % 3)) * with_list + "dff", *row[3:], 200,
                 *[i % 3, *range(i % 3)] * with_list, *row[2::-1])
          for i, row in enumerate(sensors.tolist())),
        record("Biii", 3, 0, 1, 2)])


@pytest.fixture(scope="module")
def ask(daemon):
    mesh = daemon.upload(CUBE)
    return lambda route, body, **options: daemon.post(route, body, mesh=mesh, **options)


def warnings_of(reply):
    return json.loads(reply.ok().headers.get("X-Octray-Warnings", "[]"))


@pytest.mark.parametrize("with_list", [False, True])
@pytest.mark.parametrize("coding", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_a_ply_cloud_gives_the_answers_of_its_numbers(ask, coding, with_list):
    file = cloud(coding, SENSORS, with_list)
    for route, rows, options in [("/nearest", SENSORS[:, :3], {}),
                                 ("/occlusion", SENSORS, {"samples": 2}),
                                 ("/raycast", SENSORS[:, :3], {"directions": "1,2,3"})]:
        expected = ask(route, rows, format="npy", **options).ok().body
        reply = ask(route, file, format="npy", **options)
        assert reply.body == expected
        assert warnings_of(reply) == ['unknown columns were skipped: "seen_by"'] * with_list
        reply = ask(route, form(rows=file), format="npy", input="float32", **options)
        assert reply.body == expected


HEAD = ("ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\n"
        "property float z\nend_header\n")


@pytest.mark.parametrize("text", [
    "x,y,z\n0.25,0.25,2\n0.25,0.25,3\n", "0.25 0.25 2\n0.25 0.25 3\n",
    HEAD + "0.25 0.25 2\n0.25 0.25 3\n"], ids=["csv", "xyz", "ply"])
def test_points_above_a_triangle_are_as_far_as_they_are_high(daemon, text):
    mesh = daemon.upload("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    rows = daemon.post("/nearest", text, mesh=mesh).ok().json()["points"]
    assert [row["distance"] for row in rows] == [2, 3]


@pytest.mark.parametrize("route, text, status, words", [
    ("/nearest", HEAD + "1 2 3\n", 400, "truncated"),
    ("/nearest", HEAD + "1 2 3\n1 two 3\n", 400, "line 9: expected a number"),
    ("/nearest", HEAD + "1 2 3\n1 2 inf\n", 422, "line 9: the point"),
    ("/nearest", HEAD.replace("float z", "real z"), 400, "line 6"),
    ("/nearest", HEAD.replace("vertex", "point"), 422, "no vertices"),
    ("/nearest", cloud("binary_big_endian", SENSORS[:9])[:-30], 400, "vertex 9 of the 9"),
    ("/occlusion", HEAD + "1 2 3\n1 2 3\n", 422, '"normal_x"'),
], ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "")
def test_a_fault_in_a_cloud_is_named(ask, route, text, status, words):
    assert words in ask(route, text).problem(status)["detail"]


def test_rows_past_a_cloud_s_count_give_a_warning(ask):
    assert "6 bytes follow" in warnings_of(ask("/nearest", HEAD + "1 2 3\n" * 3))[0]


POINTS = SENSORS[:3000, :3]


@pytest.mark.parametrize("body, skipped", [
    (POINTS.tolist(), ""),
    (POINTS.ravel().tolist(), ""),
    ([{"point": point} for point in POINTS], ""),
    ([{"z": z, "x": x, "y": y} for x, y, z in POINTS], ""),
    ({"points": [{"X": x, "Y": y, "Z": z} for x, y, z in POINTS]}, ""),
    ([{"point_x": x, "point_y": y, "point_z": z} for x, y, z in POINTS], ""),
    ([{"x": x, "y": y, "z": z, "point": i, "tags": [1]} for i, (x, y, z) in enumerate(POINTS)],
     '"point", "tags"'),
    (np.rec.fromarrays([*POINTS.T[::-1], POINTS[:, 0] > 0], names="Z,Y,X,kept"), '"kept"'),
], ids=["rows", "flat", "objects", "xyz", "capitals", "columns", "labels", "records"])
def test_lists_and_records_name_their_columns_as_text_does(ask, body, skipped):
    reply = ask("/nearest", body)
    assert reply.ok().body == ask("/nearest", POINTS).body
    assert warnings_of(reply) == [f"unknown columns were skipped: {skipped}"] * bool(skipped)


@pytest.mark.parametrize("body, status, words", [
    ("[[1,2,3],[1,2]]", 422, "[1] must have 3 numbers"),
    ("[[1,2,3],", 400, "line 1"),
    ("[[1,2,3]] 4", 400, "nothing more"),
    ('[{"x":1,"y":2}]', 422, "lacks one of the numbers"),
    ('[{"x":1,"y":2,"z":3},{"x":1,"y":2,"z":3,"X":4}]', 422, "twice"),
    ('[{"pont":[1,2,3]}]', 422, '"point"'),
    ('{"hits":[],"max_distanse":1}', 422, "not a known key"),
    ('{"count":01,"points":[]}', 400, "line 1"),
])
def test_a_fault_in_a_list_is_named(ask, body, status, words):
    assert words in ask("/nearest", body).problem(status)["detail"]


RAYS = [[0.75, 0.25, 2, 0, 0, -1], [9, 9, 9, 1, 0, 0], [0.25, 0.5, 2, 0, 0, -1]]
SPOTS = [[0.75, 0.25, 0], None, [0.25, 0.5, 0]]
FIRST_QUERIES = {
    "/raycast": {"rays": RAYS},
    "/nearest": {"points": [ray[:3] for ray in RAYS], "max_distance": 3},
    "/interpolate": {"points": [[0, 1, 2, 1], None, [1, 2, 1, 1]],
                     "fields": ["point", "normal", "triangle", "barycentric"]},
}


@pytest.mark.parametrize("first", FIRST_QUERIES)
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("wrap", [bytes, lambda body: form(rows=body)], ids=["body", "form"])
def test_a_whole_reply_is_the_next_request_and_its_miss_stays_one(daemon, first, format, wrap):
    mesh = daemon.upload(SQUARE)
    body = wrap(daemon.post(first, FIRST_QUERIES[first], mesh=mesh, format=format).ok().body)

    def column(route, field, **options):
        reply = daemon.post(route, body, mesh=mesh, **options)
        assert [warning[:9] for warning in warnings_of(reply)] == ["1 row has"]
        (rows,) = reply.json().values()
        return [row.get(field) for row in rows]

    below = {"position": [0, 0, -2]}
    assert column("/nearest", "point") == column("/interpolate", "point") == SPOTS
    assert column("/occlusion", "occlusion") == [0, None, 0]
    assert column("/raycast", "distance", directions="0,0,-1", transform=below) == [2, None, 2]
    assert column("/raycast", "point", origins="0,0,1", mode="closest") == SPOTS


@pytest.mark.parametrize("format", FORMATS)
def test_a_scatter_is_baked_and_placed_as_it_stands(daemon, ask, format):
    options = {"count": 3000, "orient": {"yaw": [0, 360]}, "precision": "float64"}
    points = ask("/scatter", options, format="npy").ok().array()
    body = ask("/scatter", options, format=format).ok().body
    bake = {"samples": 4, "fields": "point,normal,occlusion"}
    reply = ask("/occlusion", body, **bake)
    assert warnings_of(reply) == []
    sensors = np.hstack([points["point"], points["normal"]])
    assert reply.body == ask("/occlusion", sensors, **bake).body
    assert ask("/scenes", body).ok().json()["id"] == ask("/scenes", points).ok().json()["id"]


@pytest.mark.parametrize("format", FORMATS)
def test_a_bake_with_a_void_row_is_the_next_request(ask, format):
    body = ask("/occlusion", {"points": [[0, 0, 3, 0, 0, 1], None]}, fields="point,occlusion",
               format=format).ok().body
    assert [row.get("distance") for row in ask("/nearest", body).ok().json()["points"]] == [2, None]


def test_a_scene_warns_of_the_columns_that_it_skips(ask):
    assert warnings_of(ask("/scenes", "x,y,z,yaw\n1,2,3,90\n")) == [
        'unknown columns were skipped: "yaw"']
