import struct

import pytest

from formats.reading import Read, refusal
from harness.shapes import SQUARE


def square(header, extra="", face="4 0 1 2 3"):
    rows = "".join(f"{x} {y} {z} {extra}\n" for x, y, z in SQUARE["vertices"])
    return f"{header}\n{rows}{face}\n"


@pytest.mark.parametrize("header", ["OFF\n4 1 0", "OFF 4 1 4", "OFF4 1 0", "off\n4 1", "4 1 0",
                                    "# a\nOFF # b\n\n4\n1\n0", "nOFF\n3\n4 1 0"])
def test_every_form_of_header_is_read(daemon, header):
    mesh = Read(daemon, square(header))
    mesh.is_mesh(SQUARE)
    assert (mesh.summary["format"], mesh.summary["attributes"], mesh.warnings) == ("off", [], [])


@pytest.mark.parametrize("keyword, extra", [
    ("COFF", "255 51 0 255"), ("COFF", "1.0 0.2 0.0"), ("NOFF", "0 3 4"), ("STOFF", ".5 .25"),
    ("CNOFF", "0 3 4 255 51 0 255"), ("STCNOFF", "0 3 4 1 .2 0 1 .5 .25"),
    ("STCOFF", "1 .2 0 .5 .25"), ("NCSTOFF", "255 51 0 255 0 3 4 .5 .25"),
])
def test_the_keyword_says_what_follows_a_position(daemon, keyword, extra):
    mesh = Read(daemon, square(f"{keyword}\n4 1 0", extra))
    mesh.is_mesh(SQUARE)
    for letter, field, value in [("C", "color", [1, .2, 0, 1]), ("ST", "uv", [.5, .25]),
                                 ("N", "smooth_normal", [0, .6, .8])]:
        assert (field in mesh.corners) == (letter in keyword)
        if letter in keyword:
            mesh.has(field, value)


def test_a_fourth_coordinate_divides_the_others(daemon):
    assert Read(daemon, square("4OFF\n4 1 0", "0.5")).summary["bounds"]["max"] == [2, 2, 0]


def test_two_dimensions_lie_at_zero_height(daemon):
    Read(daemon, "nOFF 2 4 1 0\n0 0\n1 0\n1 1\n0 1\n4 0 1 2 3").is_mesh(SQUARE)


def test_faces_may_have_a_colour_or_an_index_into_a_map(daemon):
    mesh = Read(daemon, square("OFF\n4 2 0", face="3 0 1 2 7\n3 0 2 3 255 51 0"))
    mesh.is_mesh(SQUARE)
    mesh.has("color", [[[1, 1, 1, 1]], [[1, .2, 0, 1]]])


def test_binary_is_big_endian(daemon):
    body = struct.pack(">3i12f6i3f", 4, 1, 0, *sum(SQUARE["vertices"], []), 4, 0, 1, 2, 3, 3,
                       1, .5, 0)
    mesh = Read(daemon, b"OFF BINARY\n" + body)
    mesh.is_mesh(SQUARE)
    mesh.has("color", [1, .5, 0, 1])


def test_binary_may_have_two_dimensions_or_a_fourth_coordinate(daemon):
    face = struct.pack(">6i", 4, 0, 1, 2, 3, 0)
    flat = struct.pack(">4i8f", 2, 4, 1, 0, 0, 0, 1, 0, 1, 1, 0, 1)
    Read(daemon, b"nOFF BINARY\n" + flat + face).is_mesh(SQUARE)
    doubled = [2 * value for vertex in SQUARE["vertices"] for value in [*vertex, 1]]
    Read(daemon, b"4OFF BINARY\n" + struct.pack(">3i16f", 4, 1, 0, *doubled) + face).is_mesh(SQUARE)


@pytest.mark.parametrize("file, status, words, line", [
    (square("OFF\n4 1 0", face="3 0 1 4"), 422, "vertex 4", 7),
    (square("OFF\n4 1 0", face="3 0 1 1.5"), 422, "vertex 1.5", 7),
    (square("OFF\n4 1 0", face="4 0 1 2"), 400, "truncated", 7),
    (square("OFF\n4 2 0"), 400, "face 2 of the 2", 7),
    (square("OFF\n99999999999 1 0"), 400, "truncated", 7),
    (square("OFF\nfour 1 0"), 400, "count of vertices", 2),
    (square("nOFF 5\n4 1 0"), 422, "5 dimensions", 1),
])
def test_a_fault_is_named_with_its_line(daemon, file, status, words, line):
    assert refusal(daemon, file, status, words)["line"] == line
