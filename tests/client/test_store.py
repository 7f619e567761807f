"""Uploads, and the handles to what is stored."""
import gzip
import hashlib
import io

import numpy as np
import pytest
from PIL import Image

import octray
from harness import shapes
from harness.daemon import Daemon

VERTICES, TRIANGLES = np.array(shapes.CUBE["vertices"]), np.array(shapes.CUBE["triangles"])


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_known_file_is_not_sent_again(relay, relayed, tmp_path, pack):
    content = f"# {tmp_path}\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n".encode()
    path = tmp_path / "a & b+ü,1.obj"
    path.write_bytes(pack(content))
    meshes = [relayed.upload(source) for source in (path, str(path), content)]
    assert {mesh.id for mesh in meshes} == {hashlib.sha256(content).hexdigest()}
    assert [passage.method for passage in relay.passages] == ["GET", "POST", "GET", "GET"]
    assert meshes[2].name == path.name and meshes[2].download() == content


@pytest.mark.parametrize("name", ["12", "true", "null", "[a]", '"a"', "a,b", "1e+5", "%41"])
def test_a_name_stays_as_it_is(client, name):
    seed = int.from_bytes(name.encode(), "big")
    mesh = client.upload(shapes.soup(1, 1, seed), name=name)
    assert mesh.name == client.create_scene([mesh], name=name).name == name


def test_every_way_to_pass_arrays_gives_one_mesh(client):
    meshes = [
        client.upload(VERTICES, TRIANGLES), client.upload((VERTICES, TRIANGLES)),
        client.upload(shapes.CUBE), client.upload(VERTICES.tolist(), TRIANGLES.tolist()),
        client.upload(VERTICES.ravel(), TRIANGLES.ravel()),
        client.upload(np.asfortranarray(VERTICES, ">f8"), TRIANGLES.astype(np.uint8)),
    ]
    assert len({mesh.id for mesh in meshes}) == 1
    assert meshes[0].summary["area"] == 6 and meshes[0].summary["closed"]


def test_corners_and_polygons_are_meshes_too(client):
    assert client.upload(VERTICES[TRIANGLES]).summary["area"] == 6
    assert client.upload(shapes.SQUARE["vertices"], [[0, 1, 2, 3]]).summary["triangles"] == 2


def test_map_coordinates_keep_their_decimals(client):
    offset = np.array([500000.123, 5400000.456, 0])
    assert client.upload(VERTICES + offset, TRIANGLES).bounds == pytest.approx(
        np.array([offset, offset + 1]), abs=1e-6)


@pytest.mark.parametrize("colors", [np.eye(3), np.eye(3, dtype=np.uint8) * 255,
                                    [[255, 0, 0], [0, 255, 0], [0, 0, 255]]])
def test_vertex_attributes_arrive(client, colors):
    mesh = client.upload(shapes.SLANT, normals=[[0, 0, 1]] * 3, uvs=[[0, 0], [1, 0], [0, 1]],
                         colors=colors)
    [spot] = mesh.interpolate(0, [2, 1, 1], fields="smooth_normal,uv,color")
    assert spot["smooth_normal"].tolist() == [0, 0, 1] and spot["uv"].tolist() == [0.25, 0.25]
    assert spot["color"][:3].tolist() == [0.5, 0.25, 0.25]


@pytest.mark.parametrize("arguments, kind, message", [
    (dict(source=VERTICES, triangles=[[0, 1, 2 ** 32 + 2]]), ValueError, "uses vertex 4294967298"),
    (dict(source=VERTICES, triangles=[[0, 1, 2.5]]), ValueError, "uses vertex 2.5"),
    (dict(source=VERTICES[:, :2], triangles=TRIANGLES), ValueError, "vertices must have 3 columns"),
    (dict(source=shapes.CUBE, normals=[[0, 0, 1]]), ValueError, "8 vertices, but 1 normals"),
    (dict(source={"triangles": TRIANGLES}), ValueError, "needs vertices"),
    (dict(source=b"v 0 0 0", triangles=TRIANGLES), TypeError, "cannot be given with a file"),
    (dict(source=VERTICES), ValueError, "come in threes; there are 8"),
    (dict(source=3), TypeError, "not a path"),
    (dict(source=gzip.compress(b"v 0 0 0\n" * 99)[:-12]), octray.Error, "gzip"),
])
def test_a_wrong_mesh_is_explained(client, arguments, kind, message):
    with pytest.raises(kind, match=message):
        client.upload(**arguments)


def test_an_error_keeps_its_place(client):
    with pytest.raises(octray.Error) as raised:
        client.upload(b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 9\n")
    assert (raised.value.status, raised.value.problem["line"]) == (422, 4)
    assert str(raised.value) == raised.value.problem["detail"]


def test_listing_follows_pages_and_deleting_removes():
    with Daemon() as daemon, octray.Client(daemon.url) as client:
        meshes = [client.upload(shapes.soup(1, 1, seed)) for seed in range(103)]
        scene = client.create_scene(meshes[:2], name="pair")
        assert [each.id for each in client.scenes()] == [client.scene(scene.id[:12]).id]
        scene.delete()
        meshes.pop().delete()
        assert [mesh.id for mesh in client.meshes()] == sorted(mesh.id for mesh in meshes)
        with pytest.raises(octray.Error) as raised:
            scene.raycast([0, 0, 0], [0, 0, 1])
        assert raised.value.status == 404


def test_a_preview_has_the_size_asked_for(client):
    assert Image.open(io.BytesIO(client.upload(shapes.CUBE).preview(24, 16, "z"))).size == (24, 16)
