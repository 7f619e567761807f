"""What Draco's own tools compress comes back as the plain file reads."""
import json
import struct
import subprocess

import numpy as np
import pytest
from scipy.spatial import KDTree

from formats.reading import Read, facts, refusal
from formats.writers import Gltf, as_obj, gltf_of, ply
from harness import shapes
from harness.daemon import Daemon

EXTENSION = "KHR_draco_mesh_compression"


@pytest.fixture
def compress(tmp_path):
    def run(data, kind, *flags):
        plain, packed = tmp_path / f"plain.{kind}", tmp_path / f"packed.{kind}"
        plain.write_bytes(data)
        subprocess.run(["draco_transcoder" if kind == "glb" else "draco_encoder", "-i", plain,
                        "-o", packed, "-qp", "20", "-qt", "20", "-qn", "16", *flags], check=True)
        return packed.read_bytes()
    return run


def assert_same_surface(found, expected):
    """Draco reorders triangles, and starts each at any corner."""
    def rows(read, shift=0):
        fields = np.concatenate([read.corners[name] for name in expected.corners], axis=2)
        return np.roll(fields, shift, axis=1).reshape(len(fields), -1)

    assert found.corners.keys() == expected.corners.keys()
    assert len(found.triangles) == len(expected.triangles)
    tree = KDTree(np.concatenate([rows(found, shift) for shift in range(3)]))
    assert tree.query(rows(expected))[0].max() < 1e-3


def opened(glb):
    size, = struct.unpack_from("<I", glb, 12)
    document = Gltf()
    document.json, document.data = json.loads(glb[20:20 + size]), glb[28 + size:]
    del document.json["buffers"]
    return document


@pytest.mark.parametrize("level", ["0", "10"])
def test_a_bare_file_keeps_its_surface_and_attributes(daemon, compress, level):
    textured = (b"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 1\nvt 0 0\nvt 1 0\nvt 1 .5\nvt .25 1\n"
                b"vn 0 0 1\nvn 0 .6 .8\nf 1/1/1 2/2/1 3/3/1\nf 1/4/2 3/2/2 4/1/2\n")
    names = ["float x", "float y", "float z", "uchar red", "uchar green", "uchar blue"]
    colored = ply("ascii", ("vertex", names, [[0, 0, 0, 1, 0, 0], [1, 0, 0, 0, 200, 0],
                                              [0, 1, 0, 9, 9, 255]]),
                  ("face", ["list uchar int vertex_indices"], [[[0, 1, 2]]]))
    for plain, kind in [(textured, "obj"), (colored, "ply"), (as_obj(shapes.terrain(9, 2)), "obj")]:
        found = Read(daemon, compress(plain, kind, "-cl", level))
        assert found.summary["format"] == "drc"
        assert_same_surface(found, Read(daemon, plain))


def test_a_cloud_a_cut_file_and_too_many_triangles_are_refused(compress):
    cube = compress(as_obj(shapes.CUBE), "obj")
    with Daemon("--max-triangles", 11) as daemon:
        refusal(daemon, compress(as_obj(shapes.CUBE), "obj", "-point_cloud"), 415, "point cloud")
        refusal(daemon, cube, 413, "--max-triangles")
        for size in range(6, len(cube)):
            refusal(daemon, cube[:size], 400, "Draco", "cut short")


def test_every_primitive_of_a_gltf_gets_its_attributes_and_its_skin(daemon, compress):
    document, random = Gltf(), np.random.default_rng(1)

    def primitive(mesh):
        count = len(mesh["vertices"])
        share, colors = random.integers(0, 2, count) / 2, random.integers(0, 256, (count, 4))
        return document.primitive(
            mesh, TEXCOORD_0=document.accessor(random.random((count, 2))),
            COLOR_0=document.accessor(colors, "uint8", normalized=True),
            JOINTS_0=document.accessor([[0, 1, 0, 0]] * count, "uint8"),
            WEIGHTS_0=document.accessor(np.c_[share, 1 - share, 0 * share, 0 * share]))

    joints = [document.add("nodes", translation=offset) for offset in ([0, 0, 3], [5, 0, 0])]
    binds = document.accessor([np.eye(4).ravel()] * 2, type="MAT4")
    document.show([{**primitive(mesh), "material": document.add("materials", name=name)}
                   for name, mesh in [("a", shapes.CUBE), ("b", shapes.terrain(4, 2))]],
                  skin=document.add("skins", joints=joints, inverseBindMatrices=binds))
    document.json["scenes"][0]["nodes"] += joints
    packed = compress(document.glb(), "glb", "-qg", "20")
    assert EXTENSION in opened(packed).json["extensionsRequired"]
    assert_same_surface(Read(daemon, packed), Read(daemon, document.glb()))


def test_plain_data_beside_dracos_is_what_is_read(daemon):
    document = gltf_of(shapes.CUBE)
    document.json["meshes"][0]["primitives"][0]["extensions"] = {
        EXTENSION: {"bufferView": document.view(b"not Draco"), "attributes": {"POSITION": 0}}}
    Read(daemon, document.glb()).is_mesh(shapes.CUBE)


def test_a_fault_in_a_gltfs_draco_data_has_its_place(daemon, compress):
    document = opened(compress(gltf_of(shapes.CUBE).glb(), "glb"))
    assert facts(daemon, document.glb())["volume"] == pytest.approx(1)
    extension = document.json["meshes"][0]["primitives"][0]["extensions"][EXTENSION]
    extension["attributes"]["POSITION"] = 7
    assert refusal(daemon, document.glb(), 422)["pointer"].endswith("/attributes/POSITION")
    document.json["bufferViews"][extension["bufferView"]]["byteLength"] = 30
    refusal(daemon, document.glb(), 400, f"/bufferViews/{extension['bufferView']}", "cut short")
