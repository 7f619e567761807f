"""The client and the daemon's command line gather the same files beside a model."""
import io
import json
import zipfile

import numpy as np
import pytest

from catalog.files import sha256
from convert.test_collada import dae, geometry
from formats.bundles import TRIANGLE_OBJ, picture, plain_picture
from formats.writers import gltf_of
from harness.daemon import Daemon, encode

PNG = plain_picture(1, 2, 3)
DOCUMENT = gltf_of({"vertices": np.eye(3), "triangles": [[0, 1, 2]]})


def gltf_with(*pictures):
    return json.dumps({**DOCUMENT.json, "buffers": [{"uri": "data/my%20a.bin"}],
                       "images": [{"uri": uri} for uri in pictures]})


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encode(content))
    return folder / next(iter(files))


def gathered(client, path):
    mesh = client.upload(path)
    with Daemon(path) as started:
        assert started.get(f"/meshes/{mesh.id}").ok().json()["name"] == mesh.name == path.name
    return zipfile.ZipFile(io.BytesIO(mesh.download())).namelist()


@pytest.mark.parametrize("files", [
    {"a.gltf": gltf_with("Maps\\A.png", "caf\u00e9.png", "lost.png", "data:,"),
     "data/my a.bin": DOCUMENT.data, "maps/a.PNG": PNG, "caf\u00e9.png": PNG},
    {"a.obj": b"\xef\xbb\xbfmtllib my a.mtl sub/b.mtl # two\r" + TRIANGLE_OBJ + b" MTLLIB c.MTL",
     "my a.mtl": "newmtl paint\r\nmap_Kd -s 2 2 -clamp on my map.png\r\n", "my map.png": PNG,
     "sub/b.mtl": 'bump -bm 0.5 "b.jpg"\nmap_d ../d.png'.encode("utf-16"), "sub/b.jpg": PNG,
     "d.png": PNG, "c.mtl": b"map_Ks C:\\art\\maps\\e.png\nmap_Ka /art/caf\xe9.png",
     "maps/e.png": PNG, "Textures/caf\u00e9.png": PNG},
    {"a.dae": dae(geometry() + "<library_images><image id='a'><init_from> file:///C:/maps/a%20b.JPG"
                  "</init_from></image></library_images>"), "maps/a b.jpg": PNG},
], ids=["gltf", "obj", "dae"])
def test_a_model_brings_what_it_names_and_nothing_else(client, tmp_path, files):
    path = write(tmp_path, {**files, "other.png": PNG, "other.obj": TRIANGLE_OBJ})
    assert gathered(client, path) == sorted(files)


def test_nothing_outside_the_folder_and_nothing_hidden_is_sent(client, tmp_path):
    write(tmp_path, {"secret.png": PNG, "kit/.env": b"x", "kit/.git/a.png": PNG})
    (tmp_path / "kit/link.png").symlink_to(tmp_path / "secret.png")
    (tmp_path / "kit/hidden.png").symlink_to(".env")
    (tmp_path / "kit/up").symlink_to(tmp_path)
    names = ["../secret.png", str(tmp_path / "secret.png"), "%2e%2e/secret.png", "link.png",
             "up/secret.png", ".env", ".git/a.png", "hidden.png", "data"]
    files = {"a.gltf": gltf_with(*names), "data/my a.bin": DOCUMENT.data}
    assert gathered(client, write(tmp_path / "kit", files)) == sorted(files)


def test_a_file_with_no_companion_at_hand_keeps_its_own_id(client, tmp_path):
    file = b"mtllib lost.mtl\n" + TRIANGLE_OBJ
    assert client.upload(write(tmp_path, {"a.obj": file})).id == sha256(file)


def test_heightmaps_and_images(client, tmp_path):
    path = write(tmp_path, {"hills.png": picture([[0, 255], [51, 51]])})
    terrain = client.upload_heightmap(path, size=(4, 6), height=(1, 11))
    assert (terrain.name, terrain.bounds.tolist()) == ("hills.png", [[0, 1, 0], [4, 11, 6]])
    image = client.upload_image(path)
    assert client.image(image.id[:12]).download() == path.read_bytes()
    assert image.id in [each.id for each in client.images()]
    image.delete()
    assert image.id not in [each.id for each in client.images()]
