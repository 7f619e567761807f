"""What is not read is refused by name, and what is too large by its limit."""
import gzip
import io
import random
import tarfile
import zipfile

import pytest

from formats import writers
from formats.reading import facts, refusal
from harness.daemon import Daemon
from harness.shapes import CUBE, SQUARE, as_ply


def zipped(name, data):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), data)
    return stream.getvalue()


XML = '<?xml version="1.0"?>\n'
CLOUD = ("vertex", ["float x", "float y", "float z"], SQUARE["vertices"])
FOREIGN = [
    (b"Kaydara FBX Binary  \0\x1a\0\xd4\x17" + bytes(200), "FBX", "export"),
    ("; FBX 6.1.0 project file\nFBXHeaderExtension: {\nFBXVersion: 6100\n}", "FBX", "export"),
    (XML + "<X3D>", "X3D", "export"),
    ((XML + "<X3D>").encode("utf-16"), "X3D", "export"),
    (zipped("scene.usdc", b"PXR-USDC\0\x08"), "USD", "export"),
    (b"PXR-USDC\0\x08", "USD", "export"),
    ("#usda 1.0\n", "USD", "export"),
    ("ISO-10303-21;\nHEADER;\n", "STEP", "mesh it"),
    ("bracket".ljust(72) + "S      1\n", "IGES", "mesh it"),
    (b"BLENDER-v402REND", "Blender", "export"),
    (gzip.compress(b"BLENDER_v279REND"), "Blender", "export"),
    (b"\x28\xb5\x2f\xfd\xa0\0", "Blender", "export"),
    (b"\x89PNG\r\n\x1a\n\0", "PNG", "'heightmap'"),
    (b"II*\0\x08\0\0\0", "TIFF", "'heightmap'"),
    (b"MM\0*\0\0\0\x08==", "TIFF", "'heightmap'"),
    (b"\xff\xd8\xff\xe0\0", "JPEG", "POST /images"),
    (tarfile.TarInfo("square.obj").tobuf() + writers.as_obj(SQUARE), "tar", "unpack"),
    (gzip.compress(gzip.compress(gzip.compress(b"v 0 0 0"))), "gzip", "unpack"),
    ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "LFS", "git lfs pull"),
    ("\n\n<!DOCTYPE html>\n<pre>\nv 0 0 0\n</pre>", "HTML", "raw file"),
    ("newmtl wood\nKd 1 1 1\n", "MTL", "OBJ"),
    ("v 0 0 0\nv 1 0 0\nv 0 1 0\n", "point cloud", "Poisson"),
    ("v 0 0 0\nv 1 0 0\ncurv 0 1 1 2\n", "NURBS", "polygon"),
    (writers.ply("binary_little_endian", CLOUD), "point cloud", "Poisson"),
    ("OFF\n1 0 0\n1 2 3\n", "point cloud", "Poisson"),
    ("x,y,z\n0.5,1,2\n3,4,5e-1\n", "point cloud", "Poisson"),
    ("3 4 5\n1 2 3\n4 5 6\n7 8 9\n3 1 2\n", "point cloud", "Poisson"),
    ("# .PCD v0.7\nVERSION 0.7\n", "point cloud", "Poisson"),
    (b"LASF\0\0", "point cloud", "Poisson"),
]


@pytest.mark.parametrize("file, name, advice", FOREIGN, ids=[row[1] for row in FOREIGN])
def test_another_kind_of_file_is_named_with_what_to_do(daemon, file, name, advice):
    refusal(daemon, file, 415, name, advice)


@pytest.mark.parametrize("file, words", [
    (b"", "empty"),
    ("models/bunny.obj", "put @"),
    (writers.as_obj(SQUARE).replace(b"\n", b""), "--data-binary"),
    ("Dear reader,\nthis is no mesh.\n", "not a mesh"),
    (bytes(84 + 50 * 20), "not a mesh"),
    (random.Random(1).randbytes(5000), "not a mesh"),
    (("#E\0" + "覉" * 26 + "\0\0ok").encode("utf-16"), "not a mesh"),
    (("#E" + "覉" * 27 + "\1ok").encode("utf-16"), "not a mesh"),
], ids=["empty", "name", "joined lines", "prose", "zeros", "noise", "wide nuls", "wide noise"])
def test_what_is_no_file_of_any_kind_is_a_400(daemon, file, words):
    refusal(daemon, file, 400, words)


WRITERS = [writers.as_obj, writers.as_off, writers.as_json, writers.as_text_stl, as_ply,
           writers.as_binary_stl, writers.as_text_ply, lambda mesh: writers.gltf_of(mesh).glb()]


def test_the_limit_on_triangles_is_exact_in_every_format():
    with Daemon("--max-triangles", 12) as daemon:
        for write in WRITERS:
            assert facts(daemon, write(CUBE))["triangles"] == 12
            refusal(daemon, write({**CUBE, "triangles": [*CUBE["triangles"], [0, 1, 2]]}), 413,
                    "12 triangles", "--max-triangles")
        refusal(daemon, "v 0 0 0\nf" + " 1" * 15, 413, "--max-triangles")


def test_gzip_changes_nothing_not_even_the_id(daemon):
    for write in WRITERS:
        assert daemon.upload(gzip.compress(write(CUBE))) == daemon.upload(write(CUBE))


def test_gzip_is_bounded_and_checked():
    with Daemon("--max-body", "1M") as daemon:
        refusal(daemon, gzip.compress(bytes(1 << 20)) * 200, 413, "--max-body")
        assert "offset" in refusal(daemon, gzip.compress(as_ply(CUBE))[:-9], 400, "truncated")
