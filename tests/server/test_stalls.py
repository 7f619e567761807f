"""No request holds up another, and every one can be stopped."""
import time

import numpy as np
import pytest

from harness import shapes
from harness.daemon import Daemon, wait_until
from harness.raw import RawClient
from harness.shapes import CUBE, SQUARE
from harness.slow_disk import SlowDisk
from harness.workloads import falling_rays, one_ray

DOWN = [0.5, 0.25, 2, 0, 0, -1]
UP = [0, 0, 1]
MESHES = {
    "stack": {**SQUARE, "triangles": np.tile([0, 1, 2], (200_000, 1))},
    "ball": shapes.ball(300, 150),
    "nested": shapes.joined(shapes.box([1] * 3, [2] * 3), *[shapes.box([0] * 3, [3] * 3)] * 600),
    "cube": CUBE,
}
CARD = {**SQUARE, "uvs": np.asarray(SQUARE["vertices"])[:, :2]}
WITH_UVS = {"card": CARD, "cards": {**CARD, "triangles": np.tile([0, 1, 2], (20_000, 1))}}
ZIGZAG = [[2 + i / 1e6, 3 * (i % 2) - 1] for i in range(20_001)]


def stacks(ids, count=2000):
    return {"instances": [{"mesh": ids["stack"]}] * count}


# Each gives a path and a body. Single rows are slow, and the whole takes from seconds to hours.
SLOW = {
    "few rays": lambda ids: ("/raycast", {**stacks(ids, 200), "rays": [DOWN] * 16}),
    **{f"rays, {mode}": lambda ids, mode=mode: (
        "/raycast", {**stacks(ids), "rays": [DOWN] * 64, "mode": mode, **options})
       for mode, options in [("closest", {}), ("count", {}), ("all", {})]},
    "skip_self": lambda ids: ("/raycast", {
        **stacks(ids), "rays": [[0.5, 0.25, 0, 0, 0, -1]] * 64, "mode": "any", "skip_self": True}),
    "nearest": lambda ids: ("/nearest", {"mesh": ids["ball"], "points": [[0, 0, 0]] * 20_000}),
    "one nearest": lambda ids: ("/nearest", {
        "instances": [{"mesh": ids["ball"]}] * 20_000, "points": [[0, 0, 0]]}),
    "signed distance": lambda ids: ("/nearest", {
        **stacks(ids), "points": [[0.5, 0.25, 1e-3]] * 64, "fields": ["signed_distance"]}),
    "occlusion": lambda ids: ("/occlusion", {
        **stacks(ids), "points": [[0.5, 0.25, 0]] * 64, "normals": [UP] * 64}),
    "poses": lambda ids: ("/raycast", {
        **stacks(ids), "lidar": {"elevations": [-89], "azimuths": 64},
        "poses": [{"position": [0.5, 0.25, 1]}] * 64}),
    "deforming": lambda ids: ("/raycast", {"rays": [DOWN], "instances": [
        {"mesh": ids["stack"], "vertices": SQUARE["vertices"]}] * 20}),
    "grid": lambda ids: ("/nearest", {
        **stacks(ids), "truncate": 1e-3, "fields": ["signed_distance"],
        "grid": {"min": [0, 0, 0.01], "max": [1, 1, 1], "shape": [64] * 3}}),
    "transmittance": lambda ids: ("/occlusion", {
        "instances": [{"mesh": ids["panes"]}] * 50, "points": [[0.5, 0.25, -0.01]] * 4096,
        "normals": UP, "directions": [UP] * 8, "transmittance": {"glass": 0.999}}),
    "bake": lambda ids: ("/occlusion", {"mesh": ids["nested"], "samples": 65536}),
    "corners": lambda ids: ("/bake", {"mesh": ids["nested"], "samples": 65536}),
    **{f"texture of {map}": lambda ids, map=map: ("/bake", {
        "mesh": ids["card"], "map": map, "occluders": stacks(ids), "size": 2048,
        "transform": {"position": [0, 0, 1e-3 if map == "thickness" else -1e-3]}})
       for map in ("occlusion", "thickness")},
    "stacked uvs": lambda ids: ("/bake", {"mesh": ids["cards"], "size": 2048, "samples": 1}),
    "exposed": lambda ids: ("/scatter", {
        "mesh": ids["nested"], "count": 1_000_000, "exposed": True}),
    "spacing": lambda ids: ("/scatter", {"mesh": ids["stack"], "min_distance": 0.07}),
    "layers": lambda ids: ("/scatter", {
        "mesh": ids["stack"], "radius": 0.03, "orient": {"scale": [0.5, 1.5]},
        "layers": [{"name": name} for name in "abc"]}),
    "avoided scene": lambda ids: ("/scatter", {
        "mesh": ids["cube"], "count": 1_000_000,
        "avoid": 256 * [
            {"mesh": ids["stack"], "falloff": 9, "transform": {"position": [0, -2, 0]}}]}),
    "avoided polygons": lambda ids: ("/scatter", {
        "mesh": ids["cube"], "count": 1_000_000, "avoid": [{"polygon": ZIGZAG, "falloff": 9}]}),
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    with Daemon(data_dir=store) as daemon:
        files = {**{name: shapes.as_ply(mesh) for name, mesh in MESHES.items()}, **WITH_UVS,
                 "panes": b"v 0 0 0\nv 1 0 0\nv 1 1 0\ng glass\n" + b"f 1 2 3\n" * 200}
        return store, {name: daemon.upload(file) for name, file in files.items()}


@pytest.fixture(scope="module")
def warm(stored):
    """One worker, and every mesh in the cache."""
    store, ids = stored
    with Daemon("--threads", 1, "--memory-budget", "1G", data_dir=store) as daemon:
        for mesh in ids.values():
            daemon.get(f"/meshes/{mesh}/octree", depth=0).ok()
        yield daemon, ids


def is_busy(daemon):
    return daemon.metrics()["octray_queue_requests"] > 0


@pytest.mark.unsanitized
@pytest.mark.parametrize("case", [*SLOW, "preview"])
def test_slow_work_lets_small_work_pass_and_stops_when_its_client_leaves(warm, case):
    daemon, ids = warm
    with RawClient(daemon) as slow:
        before = daemon.cpu_seconds()
        if case == "preview":
            slow.begin("GET", f"/meshes/{ids['stack']}/preview.png?width=2048&height=2048", {})
        else:
            slow.post(*SLOW[case](ids))
        wait_until(lambda: daemon.cpu_seconds() > before + 0.3 or slow.has_news())
        before = daemon.cpu_seconds()
        daemon.get("/healthz").ok()
        daemon.post("/raycast", falling_rays(2000), mesh=ids["cube"], format="npy").ok()
        assert not slow.has_news(), slow.reply().body[:300]
    wait_until(lambda: not is_busy(daemon))
    assert daemon.cpu_seconds() - before < 0.5


@pytest.mark.unsanitized
@pytest.mark.parametrize("case", SLOW)
def test_slow_work_meets_the_deadline(stored, case):
    store, ids = stored
    with Daemon("--threads", 1, "--deadline", 0.2, "--memory-budget", "1G",
                data_dir=store) as daemon:
        for mesh in ids.values():
            wait_until(lambda: daemon.get(f"/meshes/{mesh}/octree", depth=0).status == 200)
        before = daemon.cpu_seconds()
        daemon.post(*SLOW[case](ids)).problem(504)
        assert daemon.cpu_seconds() - before < 0.7


@pytest.mark.concurrent
def test_a_tiny_request_that_turns_out_costly_is_answered_by_a_worker(warm):
    daemon, ids = warm
    for _ in range(2):
        hits = daemon.post("/raycast", {"mesh": ids["stack"], "rays": [DOWN] * 2}).ok().json()
        assert [(hit["distance"], hit["triangle"]) for hit in hits["hits"]] == [(2, 0)] * 2


@pytest.mark.concurrent
def test_a_build_outlives_the_clients_that_ask_for_it(tmp_path):
    with Daemon(data_dir=tmp_path) as daemon:
        mesh = daemon.upload(shapes.as_ply(shapes.terrain(400, 5)))
    with Daemon("--threads", 1, data_dir=tmp_path) as daemon:
        with RawClient(daemon).post("/raycast", one_ray(mesh)):
            wait_until(lambda: daemon.metrics()["octray_cache_misses_total"] == 1)
        wait_until(lambda: daemon.metrics()["octray_builds_total"] == 1)
        daemon.post("/raycast", one_ray(mesh)).ok()
        assert daemon.metrics()["octray_cache_misses_total"] == 1


@pytest.mark.unsanitized
def test_a_disk_that_hangs_holds_up_only_the_requests_that_need_it(tmp_path):
    disk = SlowDisk(tmp_path)
    with Daemon(env=disk.env) as daemon:
        cube = daemon.upload(CUBE)
        time.sleep(1)  # for as long as the daemon trusts what it last saw
        with disk.holding(daemon, "/raycast", one_ray(cube)) as waiting:
            daemon.get("/healthz").ok()
            assert not waiting.has_news()
        with waiting:
            assert waiting.reply().json()["hits"][0]["distance"] == 4


@pytest.mark.unsanitized
def test_many_group_names_are_looked_up_in_linear_time():
    names = [f"part{number}" for number in range(50_000)]
    obj = "v 0 0 0\nv 1 0 0\nv 0 1 0\n" + "".join(f"g {name}\nf 1 2 3\n" for name in names)
    with Daemon("--deadline", 10) as daemon:
        mesh = daemon.upload(obj)
        hits = daemon.post("/raycast", {"mesh": mesh, "rays": [[0.25, 0.25, 1, 0, 0, -1]],
                                        "exclude": {"groups": names[:-1]}}).ok().json()["hits"]
        assert hits[0]["triangle"] == len(names) - 1
        daemon.post("/scatter", {"mesh": mesh, "count": 1, "groups": names}).ok()
