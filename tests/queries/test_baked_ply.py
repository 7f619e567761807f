import numpy as np
from numpy.testing import assert_allclose

from formats.writers import Gltf
from harness import shapes
from harness.colors import to_linear, to_srgb
from harness.daemon import Daemon
from harness.shapes import CUBE, SQUARE

TYPES = {"double": "<f8", "float": "<f4", "int": "<i4", "uchar": "u1"}
RING = shapes.torus(20, 10, bumps=0.1)


def baked(daemon, **options):
    """The reply's vertex records, and its triangles."""
    reply = daemon.post("/occlusion", {"format": "ply", **options}).ok()
    header, body = reply.body.split(b"end_header\n", 1)
    lines = [line.split() for line in header.decode().splitlines()]
    counts = {line[1]: int(line[2]) for line in lines if line[0] == "element"}
    record = [(line[2], TYPES[line[1]]) for line in lines
              if line[0] == "property" and len(line) == 3]
    vertices = np.frombuffer(body, record, counts["vertex"])
    faces = np.frombuffer(body[vertices.nbytes:], [("count", "u1"), ("corners", "<i4", 3)])
    assert len(faces) == counts.get("face", 0) and (faces["count"] == 3).all()
    return vertices, faces["corners"]


def columns(vertices, *names):
    return np.stack([vertices[name] for name in names], axis=1)


def test_it_is_the_mesh_in_shades_of_grey(daemon):
    mesh = daemon.upload(RING)
    vertices, triangles = baked(daemon, mesh=mesh)
    expected = daemon.post("/occlusion", {"mesh": mesh, "format": "npy"}).ok().array()["occlusion"]
    assert (columns(vertices, "x", "y", "z") == RING["vertices"]).all()
    assert (triangles == RING["triangles"]).all()
    assert (vertices["occlusion"] == expected).all() and expected.max() > 0.3
    for channel in ("red", "green", "blue"):
        assert_allclose(vertices[channel], 255 * to_srgb(1 - expected), atol=0.501)
    assert (vertices["alpha"] == 255).all()


def test_a_mesh_keeps_its_own_colours_under_the_shade(daemon):
    colors = np.random.default_rng(1).random((200, 3))
    vertices, _ = baked(daemon, mesh=daemon.upload({**RING, "colors": colors}))
    assert_allclose(columns(vertices, "red", "green", "blue"),
                    255 * to_srgb(to_linear(colors) * (1 - vertices["occlusion"][:, None])),
                    atol=0.501)


def test_a_gltf_gets_srgb_colours_and_v_up(daemon):
    document = Gltf()
    document.show([document.primitive(
        SQUARE, COLOR_0=document.accessor([[0.2159] * 3] * 4),
        TEXCOORD_0=document.accessor([[0.5, 0.25]] * 4),
        NORMAL=document.accessor([[0, 0.6, 0.8]] * 4))])
    vertices, _ = baked(daemon, mesh=daemon.upload(document.glb()))
    assert (columns(vertices, "red", "green", "blue") == 128).all()
    assert_allclose(columns(vertices, "s", "t", "nx", "ny", "nz"), [[0.5, 0.75, 0, 0.6, 0.8]] * 4,
                    atol=1e-6)


def test_half_the_light_is_188(daemon):
    vertices, _ = baked(daemon, mesh=daemon.upload(SQUARE), directions=[[0, 0, 1], [0, 0, -1]])
    assert (vertices["red"] == 188).all()


def test_uvs_keep_their_seams(daemon):
    seamed = ("v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0.5 0.25\n"
              "f 1/1 2/2 3/3\nf 1/4 3/4 4/4\n")
    vertices, triangles = baked(daemon, mesh=daemon.upload(seamed))
    assert columns(vertices, "s", "t")[triangles].tolist() == [
        [[0, 0], [1, 0], [1, 1]], [[0.5, 0.25]] * 3]
    assert columns(vertices, "x", "y", "z")[:4].tolist() == SQUARE["vertices"]


def test_a_scene_becomes_one_mesh_that_faces_outward(daemon):
    cube = daemon.upload(CUBE)
    instances = [{"mesh": cube}, {"mesh": cube, "transform": {"scale": [-2, 1, 1]}}]
    for mirror in (1, -1):
        vertices, triangles = baked(daemon, instances=instances, transform={"scale": mirror})
        volume = np.linalg.det(columns(vertices, "x", "y", "z")[triangles]).sum() / 6
        assert_allclose(volume, 3)
        assert vertices["instance"].tolist() == [0] * 8 + [1] * 8


def test_it_can_be_uploaded_again(daemon):
    ply = daemon.post("/occlusion", {"mesh": daemon.upload(RING), "format": "ply",
                                     "fields": ["normal", "bent_normal"]}).ok().body
    summary = daemon.post("/meshes", ply).ok().json()
    assert (summary["triangles"], summary["closed"]) == (400, True)
    assert sorted(summary["attributes"]) == ["color", "normal"]


def test_given_points_become_a_cloud(daemon):
    vertices, triangles = baked(daemon, mesh=daemon.upload(CUBE), normals=[0, 0, 1],
                                points=[[0.5, 0.5, 0.5], [0.5, 0.5, 1]])
    assert vertices["red"].tolist() == [0, 255] and len(triangles) == 0


def test_it_is_no_larger_than_a_mesh_may_be():
    with Daemon("--max-triangles", 20) as daemon:
        reply = daemon.post("/occlusion", {"instances": [{"mesh": daemon.upload(CUBE)}] * 2,
                                           "format": "ply"})
        assert "--max-triangles" in reply.problem(413)["detail"]
