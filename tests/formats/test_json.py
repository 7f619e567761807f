import math

import numpy as np
import pytest

from formats.reading import Read, facts, refusal, without_bad_vertex
from harness.shapes import SQUARE

ROWS = SQUARE["vertices"]


@pytest.mark.parametrize("vertices", [
    ROWS, sum(ROWS, []), [{"z": z, "x": x, "y": y} for x, y, z in ROWS]])
@pytest.mark.parametrize("faces", [
    {"triangles": [[0, 1, 2], [0, 2, 3]]}, {"indices": [0, 1, 2, 0, 2.0, 3]},
    {"faces": [[0, 1, 2, 3]], "triangles": None}, {"faces": [0, 1, 2, 0, 2, 3], "normals": []}])
def test_lists_are_nested_or_flat_and_come_in_any_order(daemon, vertices, faces):
    Read(daemon, {**faces, "vertices": vertices}).is_mesh(SQUARE)


def test_with_no_faces_each_three_vertices_are_a_triangle(daemon):
    vertices = np.array(ROWS)[[0, 1, 2, 0, 2, 3]]
    Read(daemon, {"vertices": vertices}).is_mesh(
        {"vertices": vertices, "triangles": [[0, 1, 2], [3, 4, 5]]})


def test_faces_of_different_sizes_keep_their_numbers(daemon):
    assert Read(daemon, {"vertices": ROWS, "faces": [[0, 1, 2], [3, 2, 1, 0]]}).faces == [0, 1, 1]


@pytest.mark.parametrize("colors, alpha", [
    ([[1, .2, 0]] * 4, 1), ([255, 51, 0] * 4, 1), ([1, .2, 0, .5] * 4, .5),
    ([{"r": 1, "g": .2, "b": 0, "a": .5}] * 4, .5)])
def test_vertices_have_attributes(daemon, colors, alpha):
    uvs = [[x / 4, y / 2] for x, y, _ in ROWS]
    mesh = Read(daemon, {**SQUARE, "colors": colors, "uvs": uvs, "normals": [0, 3, 4] * 4})
    mesh.has("color", [1, .2, 0, alpha])
    mesh.has_at_vertices("uv", uvs)
    mesh.has("smooth_normal", [0, .6, .8])


@pytest.mark.parametrize("change, pointer, words", [
    ({"triangels": []}, "/triangels", 'did you mean "triangles"'),
    ({"a/b~": 1}, "/a~1b~0", "no key"),
    ({"faces": [[0, 1, 2]]}, "/faces", "not both"),
    ({"vertices": None}, "/vertices", "needs 'vertices'"),
    ({"vertices": "none"}, "/vertices", "not a string"),
    ({"vertices": [0] * 13}, "/vertices", "multiple of 3"),
    ({"vertices": [*ROWS, [1, 2]]}, "/vertices/4", "expected 3 numbers, but found 2"),
    ({"vertices": [*ROWS, [1, 2, 3, 4]]}, "/vertices/4", "found 4"),
    ({"vertices": [*ROWS, 1]}, "/vertices/4", "found a number"),
    ({"vertices": [*ROWS, [1, "],[", 3]]}, "/vertices/4/1", "found a string"),
    ({"vertices": [*ROWS, {"x": 1, "y": 2}]}, "/vertices/4", "'xyz'"),
    ({"triangles": [[0, 1, 4]]}, "/triangles/0/2", "vertex 4"),
    ({"triangles": [0, -1, 2]}, "/triangles/1", "vertex -1"),
    ({"triangles": [[0, 1.5, 2]]}, "/triangles/0/1", "vertex 1.5"),
    ({"triangles": [[0, 1, 2, 3]]}, "/triangles/0", "found 4"),
    ({"triangles": []}, "/triangles", "no triangles"),
    ({"triangles": None}, "/vertices", "there are 4"),
    ({"triangles": None, "faces": [[0, 1, 2], []]}, "/faces/1", "at least 3"),
    ({"uvs": [[0, 0]] * 3}, "/uvs", "3 rows, but there are 4"),
])
def test_a_fault_is_pointed_at(daemon, change, pointer, words):
    assert refusal(daemon, {**SQUARE, **change}, 422, words)["pointer"] == pointer


def test_a_repeated_key_is_refused(daemon):
    refusal(daemon, '{"vertices":null,"vertices":[]}', 422, "repeated")


@pytest.mark.parametrize("vertices", ["[0,0,0,1,0,0,0,1,0,]", "[0,0,0,1,0,0,0,1 0]",
                                      "[[0,0,0],[1,0,0][0,1,0]]", "[[0,0,0],[1,0,0],[0,1,0}]",
                                      "[0,0,0,1,0,0,0,1,0", "[0,0,0,1,0,0,0,1,0]}"])
def test_bad_syntax_is_not_taken_for_a_wrong_mesh(daemon, vertices):
    assert refusal(daemon, f'{{\n"vertices":{vertices}}}', 400, "malformed")["line"] == 2


def test_closed_goes_by_position(daemon):
    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
    loose = corners[[0, 2, 1, 0, 1, 3, 1, 2, 3, 2, 0, 3]]
    assert facts(daemon, {"vertices": loose})["closed"]
    assert not facts(daemon, {"vertices": loose[:9]})["closed"]


@pytest.mark.parametrize("bad", [math.nan, -math.inf, None, 1e300])
@pytest.mark.parametrize("more", [[], [[0, 1, 4]]])
def test_a_vertex_that_is_not_finite_costs_its_own_triangles(daemon, bad, more):
    summary = without_bad_vertex(daemon, {"vertices": [*ROWS, [1, 2, bad]],
                                          "triangles": more + SQUARE["triangles"]})
    assert (summary["area"], summary["bounds"]["max"]) == (1, [1, 1, 0])
    assert "vertex 4" in summary["warnings"][0]
    hits = daemon.post("/raycast", {"mesh": daemon.upload({
        "vertices": [*ROWS, [1, 2, bad]], "triangles": more + SQUARE["triangles"]}),
        "rays": [[0.75, 0.25, 1, 0, 0, -1]]}).ok().json()["hits"]
    assert hits[0]["triangle"] == len(more)


def test_a_mesh_may_bring_its_name(daemon):
    mesh = {"name": "caf\u00e9", "vertices": [[0, 0, 0], [7, 0, 0], [0, 1, 0]]}
    assert daemon.post("/meshes", mesh).ok().json()["name"] == "caf\u00e9"
    assert daemon.post("/meshes", {**mesh, "name": "a"}, name="b").ok().json()["name"] == "b"
    assert refusal(daemon, {**mesh, "name": []}, 422, "text")["pointer"] == "/name"


def buffer_geometry(index, **attributes):
    return {"metadata": {"version": 4.6}, "uuid": "0", "type": "BufferGeometry", "name": "tile",
            "data": {"attributes": attributes, "index": {"type": "Uint16Array", "array": index},
                     "morphAttributes": {"position": []}, "boundingSphere": {"radius": 1}}}


def test_a_three_js_geometry_is_read_with_its_normalised_attributes(daemon):
    position = {"itemSize": 3, "type": "Int16Array", "normalized": True,
                "array": [0, 0, 0, 32767, 0, 0, 0, -32768, 0]}
    color = {"array": [1, 0, 0] * 3, "type": "Uint8Array", "normalized": True}
    read = Read(daemon, buffer_geometry([2, 1, 0], position=position, color=color, tangent=color))
    read.is_mesh({"vertices": [[0, 0, 0], [1, 0, 0], [0, -1, 0]], "triangles": [[2, 1, 0]]})
    read.has("color", [1 / 255, 0, 0, 1])
    assert read.summary["name"] == "tile"
    problem = refusal(daemon, buffer_geometry([0, 1, 3], position=position), 422)
    assert problem["pointer"] == "/data/index/array/2"
    refusal(daemon, {"metadata": {}, "type": "BoxGeometry", "width": 1}, 422, "toJSON")
