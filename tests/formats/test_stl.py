import math
import struct

import numpy as np
import pytest

from formats.reading import Read, facts, refusal, without_bad_vertex
from formats.writers import as_binary_stl, as_text_stl
from harness.shapes import CUBE, SLANT, SQUARE, moved

TEXT = as_text_stl(CUBE).decode()
BINARY = as_binary_stl(CUBE)


@pytest.mark.parametrize("file", [TEXT, BINARY], ids=["text", "binary"])
def test_equal_corners_become_one_vertex_in_order_of_appearance(daemon, file):
    mesh = Read(daemon, file)
    order = list(dict.fromkeys(np.ravel(CUBE["triangles"])))
    mesh.is_mesh({"vertices": [CUBE["vertices"][i] for i in order],
                  "triangles": [[order.index(i) for i in row] for row in CUBE["triangles"]]})
    assert mesh.summary["closed"] and mesh.summary["format"] == "stl"


def test_minus_zero_is_welded_to_zero(daemon):
    assert facts(daemon, TEXT.replace("vertex 0.0", "vertex -0.0", 3))["vertices"] == 8


@pytest.mark.parametrize("header", [b"solid cube", b" solid\nfacet normal", b"COLOR=\xff\x80",
                                    b"solid".ljust(80), b"v 1 2 3\n", b'{"by": "me"}'])
@pytest.mark.parametrize("tail", [b"", b"\n", b"endsolid cube\r\n", bytes(49)])
def test_a_binary_file_may_begin_with_anything_and_have_a_tail(daemon, header, tail):
    assert facts(daemon, as_binary_stl(CUBE, header) + tail) == facts(daemon, BINARY)


@pytest.mark.parametrize("header", [b"ply\n", b"OFF\n", b"<html>", "part".encode("utf-16")])
def test_an_exact_size_outweighs_another_format_in_the_header(daemon, header):
    assert facts(daemon, as_binary_stl(CUBE, header)) == facts(daemon, BINARY)


def test_a_count_of_zero_is_taken_from_the_size_and_a_low_one_gives_a_warning(daemon):
    assert facts(daemon, BINARY[:80] + bytes(4) + BINARY[84:]) == facts(daemon, BINARY)
    summary = facts(daemon, BINARY[:80] + struct.pack("<I", 10) + BINARY[84:])
    assert summary["triangles"] == 10 and "100 bytes follow" in summary["warnings"][0]


@pytest.mark.parametrize("text", [
    TEXT.upper(), " ".join(TEXT.split()), TEXT.replace("end", "end "), TEXT.split("\n", 1)[1],
    TEXT.replace("normal 0.0 0.0 0.0", "normal -1.#IND 1.#QNAN nan"),
    TEXT.replace(" normal 0.0 0.0 0.0", ""), TEXT.replace("\n", "\ncolor 1 0 0\n", 1),
], ids=["upper", "one line", "end loop", "no solid", "bad normals", "no normals", "color"])
def test_text_is_read_as_programs_write_it(daemon, text):
    assert facts(daemon, text) == {**facts(daemon, TEXT), "groups": []}


def test_each_solid_is_a_group(daemon):
    file = (as_text_stl(SQUARE, "base plate") + b"solid\nendsolid\n" + as_text_stl(SLANT)
            + as_text_stl(SLANT, "屋根"))
    assert Read(daemon, file).groups == ["base plate", "base plate", None, "屋根"]


def test_a_name_may_be_padded_with_nuls(daemon):
    assert Read(daemon, as_text_stl(SLANT, "roof".ljust(80, "\0"))).groups == ["roof"]


def test_a_facet_may_be_a_quad(daemon):
    corners = "".join(f"vertex {x} {y} {z}\n" for x, y, z in SQUARE["vertices"])
    Read(daemon, f"solid\nfacet\nouter loop\n{corners}endloop\nendfacet\nendsolid").is_mesh(SQUARE)


@pytest.mark.parametrize("header", [b"", b"solid cube"])
def test_a_truncated_binary_file_says_what_is_missing(daemon, header):
    file = as_binary_stl(CUBE, header)[:-1]
    assert refusal(daemon, file, 400, "declares 12", "holds 11")["offset"] == len(file)


def test_truncated_text_is_refused_even_between_facets(daemon):
    assert "line" in refusal(daemon, TEXT[:TEXT.rindex("endsolid")], 400, "truncated")
    assert "line" in refusal(daemon, TEXT[:TEXT.rindex("vertex")], 400, "truncated")


def test_a_coordinate_that_is_not_finite_costs_its_own_triangles(daemon):
    for write in as_binary_stl, as_text_stl:
        broken = moved(SQUARE, offset=[[0], [math.nan], [0], [0]])
        assert without_bad_vertex(daemon, write(broken))["area"] == 0.5
        refusal(daemon, write(moved(SLANT, offset=[[0], [math.nan], [0]])), 422, "not finite")


@pytest.mark.parametrize("header", [b"", b"solid nothing", b"Exported from a modeller"])
def test_a_binary_file_with_no_facets_is_named(daemon, header):
    refusal(daemon, header.ljust(80) + bytes(4), 422, "binary STL", "no triangles")
