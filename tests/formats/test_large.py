"""Files that the workers share between them, in many blocks."""
import numpy as np
import pytest

from formats import writers
from formats.reading import Read, refusal
from harness import shapes

pytestmark = pytest.mark.concurrent

RING = shapes.torus(150, 60, bumps=0.1)
CORNERS = RING["vertices"][RING["triangles"]]
WRITERS = {"obj": writers.as_obj, "off": writers.as_off, "text ply": writers.as_text_ply,
           "ply": shapes.as_ply, "text stl": writers.as_text_stl, "stl": writers.as_binary_stl,
           "json": writers.as_json, "glb": lambda mesh: writers.gltf_of(mesh).glb()}


@pytest.mark.parametrize("name", WRITERS)
def test_every_triangle_lands_in_its_place(daemon, name):
    mesh = Read(daemon, WRITERS[name](RING))
    mesh.has("point", CORNERS)
    assert mesh.summary["vertices"] == len(RING["vertices"]) and mesh.summary["closed"]


def test_corners_in_no_order_are_welded_as_numpy_finds_them(daemon):
    lattice = np.random.default_rng(1).integers(-15, 15, (120000, 3)) * [1e-9, 1, 1e6]
    lattice[1::2][lattice[1::2] == 0] = -0.0
    _, firsts, distinct = np.unique(lattice + 0.0, axis=0, return_index=True, return_inverse=True)
    soup = {"vertices": lattice, "triangles": np.arange(len(lattice)).reshape(-1, 3)}
    numbers = np.argsort(np.argsort(firsts))[distinct]
    assert Read(daemon, writers.as_binary_stl(soup)).triangles == numbers.reshape(-1, 3).tolist()


def test_one_quad_among_binary_triangles_shifts_nothing(daemon):
    faces = RING["triangles"].tolist()
    faces[12000:12002] = [[*faces[12000][1:], faces[12000][0], faces[12000][0]]]
    mesh = Read(daemon, writers.ply(
        "binary_little_endian",
        ("vertex", ["float x", "float y", "float z"], RING["vertices"].tolist()),
        ("face", ["short flags", "list uchar uint vertex_indices", "uchar label"],
         [[3, face, 3] for face in faces])))
    assert mesh.triangles[:12000] + mesh.triangles[12002:] == faces[:12000] + faces[12001:]
    assert mesh.faces == [*range(12001), *range(12000, len(faces))]


@pytest.mark.parametrize("coding", writers.PLY_CODINGS)
def test_each_vertex_keeps_its_own_attributes_across_blocks(daemon, coding):
    count, random = len(RING["vertices"]), np.random.default_rng(2)
    uvs, colors = random.random((count, 2)), random.integers(0, 256, (count, 3))
    properties = ["double z", "uchar red", "float s", "short label", "float x", "uchar green",
                  "double t", "uchar blue", "double y"]
    rows = [[z, red, s, -1, x, green, t, blue, y] for (x, y, z), (s, t), (red, green, blue)
            in zip(RING["vertices"].tolist(), uvs.tolist(), colors.tolist())]
    faces = [[face] for face in RING["triangles"].tolist()]
    mesh = Read(daemon, writers.ply(coding, ("vertex", properties, rows),
                                    ("face", ["list uchar int vertex_indices"], faces)))
    mesh.has("point", CORNERS)
    mesh.has_at_vertices("uv", uvs)
    mesh.has_at_vertices("color", np.column_stack([colors / 255, np.ones(count)]))


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
def test_relative_indices_groups_and_continued_lines_cross_blocks(daemon, line_break):
    count = 6000
    text = "".join(f"o part{i // 7}\nv {i} 0 0\nv {i} 1 0\nv {i} \\\n1 1\nv {i} 0 1\n"
                   "f \\\n-4 \\\n-3 \\\n-2 \\\n-1\n" for i in range(count))
    mesh = Read(daemon, text.replace("\n", line_break))
    quads = 4 * np.arange(count)[:, None, None] + [[0, 1, 2], [0, 2, 3]]
    assert mesh.triangles == quads.reshape(-1, 3).tolist()
    assert mesh.groups == [f"part{i // 14}" for i in range(2 * count)]


@pytest.mark.parametrize("name", ["obj", "off", "text ply", "text stl", "json"])
def test_of_many_faults_the_first_is_reported(daemon, name):
    vertices = RING["vertices"].copy()
    vertices[5000:, 0] = 77777
    file = WRITERS[name]({**RING, "vertices": vertices}).replace(b"77777.", b"7x7")
    line = file[:file.index(b"7x7")].count(b"\n") + 1
    assert refusal(daemon, file, 400)["line"] == line
