"""Fails each allocation of each kind of request in turn, the libraries' own included. The answer
must be right or a 503, and no block may be left behind."""
import ctypes
import gzip
import http.client
import itertools
import mmap

import pytest

from harness import shapes
from harness.daemon import BUILD, Daemon, encode, wait_until
from harness.workloads import falling_rays, occlusion_inside, one_ray

FAULTY = BUILD / "tests/faults/octrayd_faulty"
OBJ = (b"v 0 0 0\nv 2 0 0\nv 2 2 0\nv 1 1 0\nv 0 2 0\nvt 0 0\nvn 0 0 1\ng roof\n"
       b"f 1/1/1 2/1/1 3/1/1 4/1/1 5/1/1\nl 1 2\n")
STL = (b"solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\n"
       b"endloop\nendfacet\nendsolid a\n")
GLTF = {
    "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
    "bufferViews": [{"buffer": 0, "byteLength": 36}],
    "buffers": [{"byteLength": 36, "uri": "data:application/octet-stream;base64,"
                 "AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"}],
}
UPLOADS = {"obj": OBJ, "stl": STL, "off": b"OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n",
           "gltf": GLTF, "json": shapes.SQUARE,
           "ply.gz": gzip.compress(shapes.as_ply(shapes.terrain(12, 2)))}

# Each takes the cube's ID and a scene's, and gives a method, a path and a body.
REQUESTS = {
    "health": lambda cube, scene: ("GET", "/healthz", None),
    "unknown": lambda cube, scene: ("GET", "/nothing", None),
    "oversized": lambda cube, scene: ("POST", "/meshes", b"#" * 200_001),
    "list": lambda cube, scene: ("GET", "/meshes?limit=2", None),
    "summary": lambda cube, scene: ("GET", f"/scenes/{scene[:12]}", None),
    "file": lambda cube, scene: ("GET", f"/meshes/{cube}/file", None),
    "octree": lambda cube, scene: ("GET", f"/meshes/{cube}/octree", None),
    "preview": lambda cube, scene: ("GET", f"/meshes/{cube}/preview.png?width=8&height=8", None),
    "one ray": lambda cube, scene: ("POST", "/raycast", one_ray(cube)),
    "many rays": lambda cube, scene: ("POST", f"/raycast?scene={scene}&mode=all&format=csv",
                                      falling_rays(1100)),
    "inline scene": lambda cube, scene: ("POST", "/raycast", {
        "instances": [{"mesh": cube}] * 2, "exclude": {"instances": [0]},
        "fields": ["smooth_normal"], "rays": one_ray(cube)["rays"]}),
    "frame": lambda cube, scene: ("POST", "/raycast", {
        "scene": scene, "instances": [{"mesh": cube, "vertices": shapes.CUBE["vertices"]}],
        "lidar": {"elevations": [0], "azimuths": 4}, "poses": [{}, {}]}),
    "sun": lambda cube, scene: ("POST", "/occlusion", {
        "mesh": cube, "directions": [[1, 2, 3]], "fields": ["visible", "sky_view"]}),
    "scatter": lambda cube, scene: ("POST", "/scatter", {
        "mesh": cube, "count": 40, "distribution": "even", "exposed": True, "orient": {},
        "avoid": [{"point": [0, 0, 0], "radius": 0.3}]}),
    "tile": lambda cube, scene: ("POST", "/scatter", {
        "scene": scene, "density": 9, "min_distance": 0.2,
        "region": {"min": [0, 0, 0], "max": [1, 2, 2]}}),
    "interpolate": lambda cube, scene: ("POST", "/interpolate", {
        "mesh": cube, "triangles": [1], "barycentrics": [[1, 1, 2]]}),
    "occlusion": lambda cube, scene: ("POST", "/occlusion", occlusion_inside(cube, 1000)),
    "bake": lambda cube, scene: ("POST", f"/occlusion?mesh={cube}&samples=4&format=ply", None),
    "corners": lambda cube, scene: ("POST", "/bake", {
        "mesh": cube, "samples": 1, "occluders": {"scene": scene}}),
    "nearest": lambda cube, scene: ("POST", "/nearest", {
        "scene": scene, "points": [[2, 3, 4]], "fields": ["signed_distance"]}),
}


class Control(ctypes.Structure):
    """As in failing_malloc.c."""
    _fields_ = [(name, ctypes.c_int64) for name in ["countdown", "lasting", "live"]]


@pytest.fixture
def control(tmp_path, monkeypatch):
    path = tmp_path / "control"
    path.write_bytes(bytes(Control()))
    monkeypatch.setenv("OCTRAY_FAULTS", str(path))
    with path.open("r+b") as file:
        return Control.from_buffer(mmap.mmap(file.fileno(), 0))


@pytest.fixture
def faulty(control):
    """With no cache, every query builds its mesh, and nothing is meant to outlive a request."""
    with Daemon("--threads", 2, "--cache-size", 0, "--max-body", 200_000, program=FAULTY) as daemon:
        yield daemon


def fail_each_allocation(daemon, control, request, undo=lambda: None):
    undo()
    expected = daemon.request(*request)
    assert expected.status in (200, 201, 413) or request[1] == "/nothing", expected.body
    for lasting in [False, True]:
        refusals = 0
        for turn in itertools.count(1):
            undo()
            control.countdown, control.lasting = turn, lasting
            try:
                reply = daemon.request(*request)
            except (ConnectionError, http.client.BadStatusLine):
                reply = None  # with no memory for a connection, there is nothing to answer on
            control.lasting, reached, control.countdown = False, control.countdown <= 0, 0
            assert daemon.process.poll() is None, daemon.output()[-4000:]
            if not reply or reply.status == 503:
                refusals += 1
            else:
                assert (reply.status, reply.body) == (expected.status, expected.body), turn
            if not reached:
                break
        assert reply and reply.status == expected.status and refusals > 0
    assert daemon.metrics()["octray_memory_reserved_bytes"] == 0


def assert_no_leak(daemon, control, *trial):
    """The C library keeps a few blocks from the first use of a thread or a time zone, and idle
    threads come and go. A leak, unlike those, grows with every round."""
    counts = []
    for _ in range(6):
        fail_each_allocation(daemon, control, *trial)
        wait_until(lambda: daemon.metrics()["octray_connections"] == 1)
        counts.append(control.live)
        if len(counts) > 1 and counts[-1] <= counts[-2]:
            return
    pytest.fail(f"live blocks after each round: {counts}")


@pytest.mark.parametrize("name", REQUESTS)
def test_a_request_survives_each_failed_allocation(faulty, control, name):
    cube = faulty.upload(shapes.CUBE)
    scene = faulty.post("/scenes", {"instances": [
        {"mesh": cube}, {"mesh": cube, "transform": {"position": [3, 0, 0]}}]}).ok().json()["id"]
    assert_no_leak(faulty, control, REQUESTS[name](cube, scene))


@pytest.mark.parametrize("name", [*UPLOADS, "scene"])
def test_an_upload_survives_each_failed_allocation(faulty, control, name):
    path, body = "/meshes", UPLOADS.get(name)
    if name == "scene":
        path, body = "/scenes", {"instances": [{"mesh": faulty.upload(shapes.CUBE)}] * 3}
    location = faulty.post(path, body).ok().headers["Location"]
    assert_no_leak(faulty, control, ("POST", path, body),
                   lambda: faulty.request("DELETE", location))


def test_the_start_survives_each_failed_allocation(control, tmp_path):
    (tmp_path / "tokens").write_text("s3cret\n")
    (tmp_path / "square.json").write_bytes(encode(shapes.SQUARE))
    flags = ["--threads", 2, "--token-file", tmp_path / "tokens", tmp_path / "square.json"]
    for turn in itertools.count(1):
        control.countdown = turn
        try:
            with Daemon(*flags, program=FAULTY):
                if control.countdown > 0:
                    break
        except RuntimeError as failure:
            assert "\noctrayd: " in str(failure), turn
    assert turn > 10
