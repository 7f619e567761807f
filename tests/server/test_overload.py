"""The queue's bound, the memory budget, deadlines, and sharing the workers."""
import re
import resource
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from harness import shapes
from harness.daemon import Daemon, encode, wait_until
from harness.raw import RawClient
from harness.workloads import falling_rays, occlusion_inside, occupy_queue, one_ray


def cast(daemon, mesh, count):
    reply = daemon.post("/raycast", falling_rays(count), mesh=mesh, format="npy", fields="distance")
    if reply.status == 200:
        assert np.array_equal(reply.array()["distance"], np.arange(count) % 100 + 1)
    return reply


def assert_overloaded(reply, flag):
    assert flag in reply.problem(503)["detail"] and int(reply.headers["Retry-After"]) > 0


@pytest.mark.concurrent
def test_small_work_passes_large_work_on_one_worker():
    with Daemon("--threads", 1) as daemon, occupy_queue(daemon) as large:
        mesh = daemon.upload(shapes.terrain(40, 3))
        daemon.post("/scatter", {"mesh": mesh, "count": 5000}).ok()
        cast(daemon, daemon.upload(shapes.CUBE), 20_000).ok()
        assert not large.has_news()


@pytest.mark.concurrent
def test_a_full_queue_refuses_quickly_and_recovers_when_clients_leave():
    with Daemon("--threads", 1, "--max-queue", 2) as daemon:
        cube = daemon.upload(shapes.CUBE)
        with occupy_queue(daemon), occupy_queue(daemon):
            assert_overloaded(cast(daemon, cube, 20_000), "--max-queue")
            assert_overloaded(daemon.get("/meshes"), "--max-queue")
            daemon.get("/healthz").ok()
            assert daemon.post("/raycast", one_ray(cube)).json()["hits"][0]["distance"] == 4
        wait_until(lambda: [line["status"] for line in daemon.log()].count(499) == 2)
        cast(daemon, cube, 20_000).ok()


@pytest.mark.concurrent
def test_work_stops_at_its_deadline(tmp_path):
    (tmp_path / "cube.ply").write_bytes(shapes.as_ply(shapes.CUBE))
    with Daemon("--deadline", 0.2, "--threads", 1, tmp_path / "cube.ply") as daemon:
        cube = daemon.output().split()[0]
        problem = daemon.post("/occlusion", occlusion_inside(cube)).problem(504)
        assert problem["code"] == "deadline_exceeded" and "--deadline" in problem["detail"]
        assert daemon.metrics()["octray_memory_reserved_bytes"] == 0


@pytest.mark.concurrent
def test_a_spent_budget_refuses_large_requests_and_recovers():
    with Daemon("--memory-budget", "24M") as daemon:
        cube = daemon.upload(shapes.CUBE)
        with RawClient(daemon) as first, RawClient(daemon) as second:
            for count, client in enumerate([first, second], 1):
                client.begin("POST", "/meshes", {"Content-Length": 6 << 20})
                client.socket.sendall(b"#" * (5 << 20))
                wait_until(lambda: daemon.metrics()["octray_memory_reserved_bytes"] > count * 5e6)
            assert_overloaded(cast(daemon, cube, 100_000), "--memory-budget")
            cast(daemon, cube, 100).ok()
        wait_until(lambda: daemon.metrics()["octray_memory_reserved_bytes"] == 0)
        cast(daemon, cube, 100_000).ok()


def test_a_request_that_could_never_fit_is_too_large():
    with Daemon("--memory-budget", "6M") as daemon:
        reply = daemon.post("/scatter", {"mesh": daemon.upload(shapes.CUBE), "count": 10**6})
    assert "--memory-budget" in reply.problem(413)["detail"]


@pytest.mark.concurrent
def test_racing_requests_get_their_own_answers_or_a_503():
    with Daemon("--threads", 3, "--max-queue", 6, "--memory-budget", "6M") as daemon:
        cube = daemon.upload(shapes.CUBE)
        with ThreadPoolExecutor(12) as clients:
            counts = [1, 17, 3000, 30_000] * 30
            statuses = Counter(clients.map(lambda count: cast(daemon, cube, count).status, counts))
        assert set(statuses) <= {200, 503} and statuses[200] > 30
        assert daemon.metrics()["octray_memory_reserved_bytes"] == 0


@pytest.mark.unsanitized
@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA], ids=["as", "data"])
def test_64_of_the_largest_bodies_fit_under_a_cap_on_memory(limit):
    cap = 256 << 20
    with Daemon("--threads", 2, preexec_fn=lambda: resource.setrlimit(limit, (cap, cap))) as daemon:
        cube = daemon.upload(shapes.CUBE)
        with RawClient(daemon).begin("POST", "/raycast", {"Content-Length": cap}) as client:
            largest = int(re.search(r"limit is (\d+)", client.reply().json()["detail"])[1])
        body = encode(falling_rays((largest - 128) // 24))

        def send(_):
            return daemon.post("/raycast", body, mesh=cube, mode="any", format="npy").status

        with ThreadPoolExecutor(64) as clients:
            statuses = set(clients.map(send, range(64)))
        assert statuses == {200, 503}
        assert send(0) == 200
        assert daemon.memory("VmHWM") < 0.75 * cap


@pytest.mark.unsanitized
def test_resident_memory_follows_the_budget_however_many_threads_have_used_it():
    budget = 96 << 20
    with Daemon("--threads", 2, "--memory-budget", budget) as daemon:
        cube, idle = daemon.upload(shapes.CUBE), daemon.memory()

        def scatter(turn):
            count = 100_000 + 7001 * (turn % 40)
            return daemon.post("/scatter", {"mesh": cube, "count": count, "format": "npy"}).status

        with ThreadPoolExecutor(32) as clients:
            assert set(clients.map(scatter, range(300))) == {200, 503}
        assert daemon.memory("VmHWM") - idle < 1.25 * budget


@pytest.mark.concurrent
def test_a_reused_body_buffer_holds_nothing_of_the_last_request():
    with Daemon("--memory-budget", "64M") as daemon:
        cube = daemon.upload(shapes.CUBE)
        for count in [100_000, 60_000, 110_000, 50_000, 170_000, 100_000]:
            cast(daemon, cube, count).ok()
            body = encode(one_ray(cube)).ljust(24 * count)
            assert daemon.post("/raycast", body).ok().json()["hits"][0]["distance"] == 4
        assert daemon.metrics()["octray_memory_reserved_bytes"] == 0


@pytest.mark.unsanitized
def test_an_idle_daemon_gives_its_memory_back():
    with Daemon("--threads", 2) as daemon:
        cube, idle = daemon.upload(shapes.CUBE), daemon.memory()
        cast(daemon, cube, 2_000_000).ok()
        assert daemon.memory("VmHWM") > idle + (40 << 20)
        wait_until(lambda: daemon.memory() < idle + (8 << 20))


@pytest.mark.unsanitized
def test_what_builds_leave_behind_stays_small_beside_the_cache():
    cache = 16 << 20
    with Daemon("--threads", 2, "--cache-size", cache) as daemon:
        idle = daemon.memory()
        for cells in range(300, 304):
            daemon.upload(shapes.as_ply(shapes.terrain(cells, 5)))
        assert daemon.memory("VmHWM") > idle + cache
        assert daemon.memory() < idle + cache
