"""SIGTERM and SIGINT."""
import signal
import threading

import pytest

from harness import shapes
from harness.daemon import PATIENCE, Daemon, encode, wait_until
from harness.raw import RawClient
from harness.workloads import falling_rays, occlusion_inside, occupy_queue

pytestmark = pytest.mark.concurrent


def begin_to_stop(daemon, number=signal.SIGTERM):
    daemon.process.send_signal(number)
    wait_until(lambda: "finishing the running requests" in daemon.output())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_running_requests_finish_and_new_ones_are_refused(number):
    with Daemon("--client-timeout", 10**6) as daemon:
        cube, square = daemon.upload(shapes.CUBE), encode(shapes.SQUARE)
        with RawClient(daemon) as idle, RawClient(daemon) as sending, RawClient(daemon) as working:
            sending.begin("POST", "/meshes", {"Content-Length": len(square)})
            working.post("/occlusion", occlusion_inside(cube, 2_000_000))
            wait_until(lambda: daemon.metrics()["octray_connections"] == 4)
            begin_to_stop(daemon, number)
            with pytest.raises(ConnectionRefusedError):
                RawClient(daemon)
            assert working.reply().json()["points"] == [{"occlusion": 1}] * 1000
            sending.socket.sendall(square)
            reply = sending.reply()
            assert reply.status == 201 and reply.headers["Connection"] == "close"
            assert daemon.process.wait(PATIENCE) == 0 and idle.socket.recv(1) == b""
        assert reply.headers["X-Request-Id"] in daemon.output()


def test_a_second_signal_stops_the_work():
    with Daemon("--threads", 1) as daemon, occupy_queue(daemon) as client:
        begin_to_stop(daemon)
        assert not client.has_news(0.1)
        daemon.process.terminate()
        assert client.reply().problem(503)["code"] == "shutting_down"
        assert daemon.process.wait(PATIENCE) == 0


def test_busy_kept_alive_clients_do_not_delay_the_exit():
    def keep_asking(client):
        with client:
            try:
                while True:
                    statuses.append(client.post(path, rays).reply().status)
            except ConnectionError:
                pass

    with Daemon() as daemon:
        path, rays, statuses = f"/raycast?mesh={daemon.upload(shapes.CUBE)}", falling_rays(500), []
        threads = [threading.Thread(target=keep_asking, args=[RawClient(daemon)]) for _ in range(8)]
        for thread in threads:
            thread.start()
        wait_until(lambda: len(statuses) > 50)
    for thread in threads:
        thread.join()
    assert set(statuses) == {200}
