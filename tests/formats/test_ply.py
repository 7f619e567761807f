import math

import numpy as np
import pytest

from formats.reading import Read, refusal, without_bad_vertex
from formats.writers import PLY_CODINGS, PLY_TYPES, ply
from harness.shapes import CUBE, SQUARE

XYZ = ["float x", "float y", "float z"]
INDICES = "list uchar int vertex_indices"
VERTICES = ("vertex", XYZ, SQUARE["vertices"])
QUAD = ("face", [INDICES], [[[0, 1, 2, 3]]])


@pytest.fixture(params=PLY_CODINGS)
def coding(request):
    return request.param


@pytest.mark.parametrize("kind", PLY_TYPES)
def test_any_type_holds_positions_counts_and_indices(daemon, coding, kind):
    file = ply(coding, ("vertex", [f"{kind} {axis}" for axis in "xyz"], CUBE["vertices"]),
               ("face", [f"list {kind} {kind} vertex_index"], [[t] for t in CUBE["triangles"]]))
    Read(daemon, file).is_mesh(CUBE)


def test_properties_and_elements_come_in_any_order_among_others(daemon, coding):
    mesh = Read(daemon, ply(
        coding, ("camera", ["float x", "list int short path"], [[9, [1, 2]], [9, []]]),
        ("face", ["uchar flags", "list uchar float weights", INDICES, "double quality"],
         [[7, [.5], triangle, .25] for triangle in SQUARE["triangles"]]),
        ("edge", ["int vertex1", "int vertex2"], []),
        ("vertex", ["double z", "list uchar uchar tags", "short y", "uchar spare", "float x"],
         [[z, [1] * x, y, 5, x] for x, y, z in SQUARE["vertices"]]),
        ("material", ["uchar red"], [[1]])))
    mesh.is_mesh(SQUARE)
    assert (mesh.summary["attributes"], mesh.warnings) == ([], [])


@pytest.mark.parametrize("u, v", [("s", "t"), ("u", "v"), ("texture_u", "texture_v")])
def test_vertices_have_normals_and_uvs(daemon, coding, u, v):
    extra = [f"float {name}" for name in (v, u, "nx", "ny", "nz")]
    rows = [[x, y, z, y / 2, x / 4, 0, 3, 4] for x, y, z in SQUARE["vertices"]]
    mesh = Read(daemon, ply(coding, ("vertex", XYZ + extra, rows), QUAD))
    mesh.has_at_vertices("uv", [[x / 4, y / 2] for x, y, _ in SQUARE["vertices"]])
    mesh.has("smooth_normal", [0, .6, .8])


@pytest.mark.parametrize("kind, values, color", [
    ("uchar", [255, 51, 0], [1, .2, 0, 1]),
    ("uchar", [1, 1, 0, 51], [1 / 255, 1 / 255, 0, .2]),
    ("ushort", [65535, 13107, 0], [1, .2, 0, 1]),
    ("float", [1, .2, 0, .5], [1, .2, 0, .5]),
    ("float", [255, 51, 0], [1, .2, 0, 1]),
])
def test_colours_run_from_zero_to_one(daemon, coding, kind, values, color):
    extra = [f"{kind} {name}" for name in ["red", "green", "blue", "alpha"][:len(values)]]
    rows = [vertex + values for vertex in SQUARE["vertices"]]
    Read(daemon, ply(coding, ("vertex", XYZ + extra, rows), QUAD)).has("color", color)


@pytest.mark.parametrize("step", [1, -1])
def test_faces_have_their_own_uvs_and_colours(daemon, coding, step):
    properties = [INDICES, "list uchar float texcoord", "uchar red", "uchar green", "uchar blue"]
    rows = [[[0, 1, 2], [0, 0, 1, 0, .5, .25], 255, 0, 0], [[0, 2, 3], [], 0, 0, 255]]
    mesh = Read(daemon, ply(coding, VERTICES,
                            ("face", properties[::step], [row[::step] for row in rows])))
    mesh.has("uv", [[[0, 0], [1, 0], [.5, .25]], [[math.nan] * 2] * 3])
    mesh.has("color", [[[1, 0, 0, 1]], [[0, 0, 1, 1]]])


def test_strips_restart_and_keep_their_winding(daemon, coding):
    strips = ("tristrips", ["list int int vertex_indices"], [[[1, 2, 0, 3, -1, 0, 1, 2, -1]]])
    mesh = Read(daemon, ply(coding, VERTICES, strips, QUAD))
    assert mesh.triangles == [[1, 2, 0], [0, 2, 3], [0, 1, 2], [0, 1, 2], [0, 2, 3]]
    assert mesh.faces == [0, 0, 0, 1, 1]


def test_map_coordinates_keep_their_precision(daemon, coding):
    far = np.add(SQUARE["vertices"], [500000.123456, 5400000.654321, 0]).tolist()
    file = ply(coding, ("vertex", ["double x", "double y", "double z"], far), QUAD)
    Read(daemon, file).has_at_vertices("point", far, tolerance=1e-9)


@pytest.mark.parametrize("line_break", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("first_byte", b"\n\r #")
def test_a_binary_body_may_begin_with_any_byte(daemon, line_break, first_byte):
    file = ply("binary_little_endian", ("pad", ["uchar a"], [[first_byte]]), VERTICES, QUAD)
    header, mark, body = file.partition(b"end_header\n")
    Read(daemon, (header + mark).replace(b"\n", line_break) + body).is_mesh(SQUARE)


@pytest.mark.parametrize("separator", [b" ", b"\n"])
def test_text_records_need_not_have_a_line_each(daemon, separator):
    header, mark, body = ply("ascii", VERTICES, QUAD).partition(b"end_header\n")
    Read(daemon, header + mark + separator.join(body.split())).is_mesh(SQUARE)


def test_a_short_line_does_not_borrow_from_the_next(daemon):
    file = ply("ascii", VERTICES, QUAD).replace(b"\n1 0 0\n", b"\n1 0\n")
    assert refusal(daemon, file, 400, "the line ends")["line"] == 11


def test_faces_past_the_declared_count_give_a_warning(daemon, coding):
    file = ply(coding, VERTICES, ("face", [INDICES], [[t] for t in SQUARE["triangles"]]))
    [warning] = Read(daemon, file.replace(b"face 2", b"face 1")).warnings
    assert "bytes follow" in warning


@pytest.mark.parametrize("index", [4, -1, 2 ** 31 - 1])
def test_an_index_out_of_range_is_placed(daemon, coding, index):
    file = ply(coding, VERTICES, ("face", [INDICES], [[[0, 1, index]]]))
    problem = refusal(daemon, file, 422, f"vertex {index}", "has 4")
    assert problem["line"] == 14 if coding == "ascii" else problem["offset"] == len(file) - 4


def test_a_coordinate_that_is_not_finite_costs_its_own_triangles(daemon):
    rows = [*SQUARE["vertices"][:3], [7, math.inf, 0]]
    file = ply("binary_big_endian", ("vertex", XYZ, rows), QUAD)
    assert without_bad_vertex(daemon, file)["area"] == 0.5


@pytest.mark.parametrize("old, new", [(b"vertex 4", b"vertex 4000000000000"),
                                      (b"face 1", b"face 4294967297")])
def test_a_count_is_checked_against_the_bytes_present(daemon, coding, old, new):
    refusal(daemon, ply(coding, VERTICES, QUAD).replace(old, new), 400, "truncated",
            new.split()[1].decode())


@pytest.mark.parametrize("old, new, status, words", [
    ("ascii", "binary", 400, "binary_little_endian"),
    ("format ascii 1.0\n", "", 400, "no format"),
    ("vertex 4", "vertex -4", 400, "'-4'"),
    ("float y", "real y", 400, "'real'"),
    ("float z", "float depth", 422, "x, y and z"),
    ("vertex_indices", "corners", 422, "vertex_indices"),
    ("element face", "element vertex", 422, "second vertex"),
    ("end_header\n", "", 400, "end_header"),
])
def test_a_wrong_header_is_named(daemon, old, new, status, words):
    file = ply("ascii", VERTICES, QUAD).decode().replace(old, new)
    assert "line" in refusal(daemon, file, status, words)
