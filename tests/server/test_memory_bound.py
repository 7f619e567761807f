"""Meshes in use, scenes and slow readers stay within --cache-size and --memory-budget."""
import socket
from contextlib import ExitStack

import pytest

from harness import shapes
from harness.daemon import Daemon, wait_until
from harness.raw import RawClient
from harness.workloads import falling_rays, one_ray

MEBIBYTE = 1 << 20


def tile(number):
    return shapes.as_ply(shapes.moved(shapes.terrain(150, 5), offset=[0, -number, 0]))


def test_a_stored_scene_that_fits_the_cache_loads_at_the_first_request(tmp_path):
    with Daemon(data_dir=tmp_path) as daemon:
        instances = [{"mesh": daemon.upload(tile(number))} for number in range(20)]
        scene = daemon.post("/scenes", {"instances": instances}).ok().json()["id"]
    with Daemon("--cache-size", "400M", "--memory-budget", "24M", data_dir=tmp_path) as daemon:
        reply = daemon.post("/raycast", {"scene": scene, "rays": [[70, 50, 70, 0, -1, 0]]})
        assert reply.ok().json()["hits"][0]["instance"] == 0
        assert daemon.metrics()["octray_cache_bytes"] > 24 * MEBIBYTE
    with Daemon("--cache-size", "8M", "--memory-budget", "24M", data_dir=tmp_path) as daemon:
        reply = daemon.post("/raycast", {"scene": scene, "rays": [[70, 50, 70, 0, -1, 0]]})
        assert "--cache-size" in reply.problem(413)["detail"]


@pytest.mark.unsanitized
def test_meshes_that_long_requests_hold_count_against_the_bounds(tmp_path):
    with Daemon(data_dir=tmp_path) as daemon:
        meshes = [daemon.upload(tile(number)) for number in range(24)]
    with Daemon("--threads", 2, "--cache-size", "16M", "--memory-budget", "32M",
                data_dir=tmp_path) as daemon, ExitStack() as clients:
        idle, bakes = daemon.memory(), []
        for mesh in meshes:
            builds = daemon.metrics()["octray_builds_total"]
            bake = RawClient(daemon).post("/occlusion", {"mesh": mesh, "samples": 16384})
            bakes.append(clients.enter_context(bake))
            wait_until(lambda: daemon.metrics()["octray_builds_total"] > builds or bake.has_news())
        refused = [bake.reply().problem(503) for bake in bakes if bake.has_news()]
        assert 0 < len(refused) < len(meshes) - 3
        assert daemon.memory() - idle < 48 * MEBIBYTE
        clients.close()
        wait_until(lambda: daemon.metrics()["octray_memory_reserved_bytes"] == 0)
        daemon.post("/raycast", one_ray(meshes[-1])).ok()


@pytest.mark.concurrent
def test_a_slow_reader_holds_only_its_own_reply():
    with Daemon("--memory-budget", "120M", "--client-timeout", 300) as daemon:
        cube = daemon.upload(shapes.CUBE)
        path = f"/raycast?mesh={cube}&format=npy&fields=distance,point,normal,triangle"
        with RawClient(daemon) as slow:
            slow.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
            assert slow.post(path, falling_rays(1_000_000)).has_news(120)
            assert daemon.metrics()["octray_memory_reserved_bytes"] > 29 * MEBIBYTE
            assert len(daemon.post(path, falling_rays(700_000)).ok().array()) == 700_000
