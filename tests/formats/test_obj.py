import math

import pytest

from formats.reading import Read, refusal, without_bad_vertex
from harness.shapes import SQUARE

CORNERS = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
ROWS = "vt 0 0\nvt 1 0\nvt 1 1\nvt 0.5 0.5\nvn 0 0 1\nvn 0 3 4\n"


@pytest.mark.parametrize("face, attributes", [
    ("1 2 3 4", []),
    ("-4 -3 -2 -1", []),
    ("+1 2 -2 4", []),
    ("1/1 2/2 3/3 4/4", ["uv"]),
    ("1/1/ 2/2/ 3/3/ 4/4/", ["uv"]),
    ("1//1 2//1 3//1 4//1", ["normal"]),
    ("1/0/1 2/0/1 3/0/1 4/0/1", ["normal"]),
    ("1// 2// 3// 4//", []),
    ("-4/-4/-2 -3/-3/-2 -2/-2/-2 -1/-1/-2", ["normal", "uv"]),
    ("1 2 \\\n  3\\ \r\n4", []),
])
def test_every_form_of_index_is_read(daemon, face, attributes):
    mesh = Read(daemon, f"{CORNERS}{ROWS}f {face}\n")
    mesh.is_mesh(SQUARE)
    assert (mesh.summary["attributes"], mesh.faces, mesh.warnings) == (attributes, [0, 0], [])


def test_uvs_and_normals_have_their_own_indices_and_split_no_vertex(daemon):
    mesh = Read(daemon, f"{CORNERS}{ROWS}f 1/1/1 2/2/1 3/3/1\nf 1/4/2 3/4/2 4/4/2\n")
    mesh.is_mesh(SQUARE)
    mesh.has("uv", [[[0, 0], [1, 0], [1, 1]], [[.5, .5]] * 3])
    mesh.has("smooth_normal", [[[0, 0, 1]], [[0, .6, .8]]])


def test_a_face_without_uvs_has_none_and_keeps_its_own_normal(daemon):
    mesh = Read(daemon, f"{CORNERS}{ROWS}f 1 2 3\nf 1/4/1 3/4/1 4/4/1\n")
    mesh.has("uv", [[[math.nan] * 2], [[.5, .5]]])
    mesh.has("smooth_normal", [0, 0, 1])


def test_negative_indices_count_from_their_line_and_positive_ones_may_look_ahead(daemon):
    Read(daemon, "v 0 0 0\nv 1 0 0\nv 1 1 0\nf -3 -2 -1\nf 1 -1 4\nv 0 1 0\n").is_mesh(SQUARE)


@pytest.mark.parametrize("extra, color", [
    ("1 0.5 0", [1, .5, 0, 1]), ("255 51 0", [1, .2, 0, 1]), ("0 0.5 1 0.25", [0, .5, 1, .25])])
def test_colours_follow_the_position(daemon, extra, color):
    Read(daemon, CORNERS.replace("\n", f" {extra}\n") + "f 1 2 3 4").has("color", color)


def test_a_weight_moves_no_vertex(daemon):
    mesh = Read(daemon, CORNERS.replace("\n", " 0.5\n") + "f 1 2 3 4")
    mesh.is_mesh(SQUARE)
    assert mesh.summary["attributes"] == []


def test_a_concave_face_keeps_within_its_outline_from_any_first_corner(daemon):
    points = [(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)]
    text = "".join(f"v {x} {y} 0\n" for x, y in points)
    text += "".join("f " + " ".join(str((first + i) % 8 + 1) for i in range(8)) + "\n"
                    for first in range(8))
    mesh = Read(daemon, text)
    assert mesh.summary["area"] == pytest.approx(8 * 7)
    assert mesh.faces == [face for face in range(8) for _ in range(6)]


def test_groups_objects_and_materials_are_all_groups(daemon):
    face = "f 1 2 3\n"
    mesh = Read(daemon, f"{CORNERS}{face}usemtl Material #25\n{face}o left door # a comment\n{face}"
                        f"g unused\ng glass pane\n{face}o wall\nusemtl\n{face}g pane\n{face}")
    assert mesh.summary["groups"] == ["Material #25", "left door", "glass", "pane", "wall"]
    assert mesh.groups == [None, "Material #25", "left door", "glass", "wall", "pane"]
    members = {"Material #25": [1, 2, 3], "left door": [2, 3], "pane": [3, 5], "wall": [4, 5]}
    for name, triangles in members.items():
        points = daemon.post("/scatter", {"mesh": mesh.summary["id"], "count": 200,
                                          "groups": [name], "format": "npy"}).ok().array()
        assert sorted(set(points["triangle"])) == triangles


def test_names_in_latin_1_become_utf_8(daemon):
    assert Read(daemon, f"{CORNERS}o Tür\nf 1 2 3".encode("latin-1")).groups == ["Tür"]


def test_a_backslash_that_ends_a_comment_or_a_path_swallows_no_line(daemon):
    text = "# from C:\\models\\\nv 0 0 0\nmtllib maps\\\nv 1 0 0 # x\\\nv 1 1 0\nv 0 1 0\nf 1 2 3 4"
    Read(daemon, text).is_mesh(SQUARE)


@pytest.mark.parametrize("line, warning", [
    ("l 1 2 3\np 4", "2 lines and points were skipped"),
    ("surf 0 1 0 1 1 2 \\\n3 4\nend", "1 free-form curve or surface was skipped"),
    ("f 1 2", "1 face has fewer than three corners"),
    ("vcolor 1 2", "'vcolor' on line 5"),
    ("f 1/1 2/2 3/3", "the file has none"),
])
def test_what_is_skipped_gives_a_warning(daemon, line, warning):
    [found] = Read(daemon, f"{CORNERS}{line}\nf 1 3 4\n").warnings
    assert warning in found


@pytest.mark.parametrize("line, status, words", [
    ("f 1 2 5", 422, "vertex 5, but the file has 4"),
    ("f 1 2 4294967297", 422, "vertex 4294967297"),
    ("f 0 1 2", 422, "counts from 1"),
    ("f -5 1 2", 422, "has 4 before it"),
    ("f 1/5 2/1 3/1", 422, "texture coordinate 5"),
    ("f 1//3 2//1 3//1", 422, "normal 3"),
    ("f 1 2 3.5", 400, "'3.5'"),
    ("f 1 2", 400, "truncated"),
    ("f 1/1/1 2/2/1 3/3", 400, "truncated"),
    ("v 1 2", 400, "truncated"),
    ("v 1 2 x", 400, "'x'"),
    ("v1 2 3", 400, "'v1'"),
    ("v\u00a01 2 3", 400, "\\xc2\\xa0"),
    ("1 2 3", 400, "a statement"),
])
def test_a_fault_is_named_with_its_line(daemon, line, status, words):
    assert refusal(daemon, CORNERS + ROWS + line, status, "line 11: ", words)["line"] == 11


def test_a_normal_that_is_not_finite_is_replaced(daemon):
    text = f"{CORNERS}vn nan nan nan\nvn -1.#IND 1.#QNAN 0\nf 1//1 2//1 3//2 4//2"
    Read(daemon, text).has("smooth_normal", [0, 0, 1])


@pytest.mark.parametrize("number", ["nan", "-inf", "1e999", "1.#INF00", "-1.#IND", "1.#QNAN0",
                                    "-nan(ind)"])
def test_a_vertex_that_is_not_finite_costs_its_own_triangles(daemon, number):
    file = f"{CORNERS}v 1 {number} 3\nf 1 2 5\nf 1 2 3 4\n"
    assert without_bad_vertex(daemon, file)["area"] == 1
