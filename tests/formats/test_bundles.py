"""A model with its files, as a ZIP or a form."""
import hashlib
import json
import struct
import subprocess
import zipfile

import pytest

from formats.bundles import TRIANGLE_OBJ, form_of, plain_picture, zipped
from formats.reading import facts, refusal
from formats.writers import gltf_of
from harness.daemon import Daemon

TRIANGLE = {"vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "triangles": [[0, 1, 2]]}
DATA = gltf_of(TRIANGLE).data


def gltf_naming(uri):
    return {**gltf_of(TRIANGLE).json, "buffers": [{"byteLength": len(DATA), "uri": uri}]}


@pytest.mark.parametrize("model, uri, stored", [
    ("a.gltf", "a.bin", "a.bin"),
    ("kit/a.gltf", "./data/../data/a.bin", "kit/data/a.bin"),
    ("kit/models/a.gltf", "../a.bin", "kit/a.bin"),
    ("kit\\A.GLTF", "data\\a.bin", "kit\\Data\\A.BIN"),
    ("a.gltf", "my%20caf%C3%A9.bin", "my caf\u00e9.bin"),
    ("a.gltf", "100%25.bin", "100%25.bin"),
    ("a.gltf", "C:\\Users\\artist\\data\\a.bin", "data/a.bin"),
    ("a.gltf", "buffers/a.bin", "a.bin"),
])
def test_a_name_finds_its_file_however_it_is_spelt(daemon, model, uri, stored):
    files = {model: gltf_naming(uri), stored: DATA, "kit/": b"", ".DS_Store": b"x",
             f"__MACOSX/._{model}": b"x", "._a.gltf": b"x", "licence.txt": b"free"}
    summary = facts(daemon, zipped(files))
    assert (summary["area"], summary["format"], summary["warnings"]) == (0.5, "gltf", [])


def test_the_nearest_of_two_files_of_one_name_is_meant(daemon):
    files = {"kit/a.gltf": gltf_naming("data/a.bin"), "kit/data/a.bin": DATA,
             "kit/DATA/a.bin": bytes(len(DATA)), "a.bin": b"", "old/data/a.bin": b""}
    assert facts(daemon, zipped(files))["area"] == 0.5
    files = {"a.gltf": gltf_naming("a.bin"), "one/a.bin": DATA, "two/a.bin": DATA}
    refusal(daemon, zipped(files), 422, "one/a.bin", "two/a.bin")


def test_a_missing_buffer_is_named_and_never_sought_on_disk(daemon, tmp_path):
    (tmp_path / "lost.bin").write_bytes(DATA)
    for uri in "lost.bin", str(tmp_path / "lost.bin"), f"{daemon.url}/lost.bin":
        files = {"a.gltf": gltf_naming(uri), "other.bin": DATA}
        assert refusal(daemon, zipped(files), 422, "a.gltf", "lost.bin")["pointer"] \
            == "/buffers/0/uri"
    assert not [line for line in daemon.log() if "lost.bin" in line.get("path", "")]


def test_a_form_is_stored_as_the_plain_zip_of_its_sorted_files(daemon):
    files = {"z/\u00e9.bin": DATA, "model.gltf": gltf_naming("z/\u00e9.bin"), "Z.txt": b""}
    expected = zipped(dict(sorted(files.items())), zipfile.ZIP_STORED)
    summary = daemon.post("/meshes", form_of(files)).ok().json()
    assert (summary["id"], summary["name"]) == (hashlib.sha256(expected).hexdigest(), "model.gltf")
    assert daemon.get(f"/meshes/{summary['id']}/file").body == expected
    assert daemon.upload(form_of(dict(reversed(files.items())))) == summary["id"]


def test_curl_sends_a_bundle_though_it_drops_folders(daemon, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a.bin").write_bytes(DATA)
    (tmp_path / "a.gltf").write_text(json.dumps(gltf_naming("data/a.bin")))
    reply = subprocess.check_output(["curl", "-sS", "-F", "file=@a.gltf", "-F", "file=@data/a.bin",
                                     f"{daemon.url}/meshes"], cwd=tmp_path)
    assert json.loads(reply)["area"] == 0.5


@pytest.mark.parametrize("files, status, words", [
    ({"a.obj": TRIANGLE_OBJ, "b/c.STL": b""}, 422, ["2 models", "a.obj", "b/c.STL"]),
    ({"a.png": b"", "a.mtl": b""}, 422, ["a.png", "a.mtl"]),
    ({}, 422, ["empty"]),
    ({"scene.usdc": b"PXR-USDC", "0/a.png": b""}, 415, ["USD"]),
    ({"a.obj": b"v 0 0 0\nf 1 2 3\n"}, 422, ["a.obj: line 2"]),
    ({"a.zip": zipped({"b.zip": zipped({"c.obj": TRIANGLE_OBJ})})}, 415, ["deep"]),
])
def test_a_bundle_needs_one_sound_model(daemon, files, status, words):
    refusal(daemon, zipped(files), status, *words)


def test_a_damaged_archive_never_passes(daemon):
    archive = zipped({"a.obj": TRIANGLE_OBJ}, zipfile.ZIP_STORED)
    refusal(daemon, archive.replace(b"v 1 0 0", b"v 2 0 0"), 400, "a.obj", "CRC")
    assert {daemon.post("/meshes", archive[:size]).status for size in range(len(archive))} == {400}


def with_stated_size(archive, size):
    at = archive.index(b"PK\1\2") + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4:]


def test_an_archive_unpacks_only_within_the_limits():
    with Daemon("--max-body", "1M") as daemon:
        bomb = zipped({"a.obj": TRIANGLE_OBJ + b"\n" * (64 << 20)})
        assert refusal(daemon, bomb, 413, "unpacks")["limit"] == "body"
        refusal(daemon, with_stated_size(bomb, 1000), 400, "a.obj")
        many = {f"{i:x}": b"" for i in range(10001)}
        for body in zipped(many), form_of(many):
            assert refusal(daemon, body, 413, "10000")["limit"] == "entries"


def test_a_bundle_answers_alike_after_a_restart(tmp_path):
    archive = zipped({"a.obj": b"mtllib a.mtl\n" + TRIANGLE_OBJ, "a.png": plain_picture(9, 9, 9),
                      "a.mtl": "newmtl paint\nmap_Kd a.png\n"})
    pictures = []
    for flags in [], ["--max-body", "100"]:
        with Daemon(*flags, data_dir=tmp_path) as daemon:
            mesh = daemon.upload(archive) if not flags else hashlib.sha256(archive).hexdigest()
            pictures.append(daemon.get(f"/meshes/{mesh}/preview.png").ok().body)
    assert pictures[0] == pictures[1]
