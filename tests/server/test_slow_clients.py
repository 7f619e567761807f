"""Clients that stall, drip, read nothing, or leave."""
import contextlib
import http.client
import socket
import time

import pytest

from harness import shapes
from harness.daemon import Daemon, encode, wait_until
from harness.raw import RawClient
from harness.workloads import falling_rays, occupy_queue

pytestmark = pytest.mark.concurrent
TIMEOUT = 1


@pytest.fixture(scope="module")
def impatient():
    with Daemon("--client-timeout", TIMEOUT, "--threads", 1) as daemon:
        yield daemon


def reserved(daemon):
    return daemon.metrics()["octray_memory_reserved_bytes"]


def test_stalled_and_dripping_senders_time_out(impatient):
    with contextlib.ExitStack() as stack:
        idle, headers, stalled, body = (stack.enter_context(RawClient(impatient)) for _ in range(4))
        headers.socket.sendall(b"GET /healthz HTTP/1.1\r\nX-Long: ")
        for client in [stalled, body]:
            client.begin("POST", "/meshes", {"Content-Length": 10**6}).socket.sendall(b"#" * 9000)

        def drip():
            dripping = [client for client in [headers, body] if not client.has_news()]
            for client in dripping:
                with contextlib.suppress(ConnectionError):
                    client.socket.sendall(b"#")
            return not dripping

        wait_until(drip)
        assert idle.socket.recv(1) == b""
        for client in [stalled, body]:
            assert "--client-timeout" in client.reply().problem(408)["detail"]
    wait_until(lambda: reserved(impatient) == 0)


def test_a_slow_but_steady_sender_is_served(impatient):
    body = encode(shapes.CUBE).ljust(100_000)
    with RawClient(impatient).begin("POST", "/meshes", {"Content-Length": len(body)}) as client:
        for start in range(0, len(body), 5000):
            client.socket.sendall(body[start:start + 5000])
            time.sleep(TIMEOUT / 10)
        assert client.reply().ok().json()["triangles"] == 12


def test_waiting_for_work_is_not_stalling(impatient):
    with occupy_queue(impatient) as client:
        assert not client.has_news(1.5 * TIMEOUT)


def test_a_client_that_reads_nothing_loses_its_reply(impatient):
    path = f"/raycast?mesh={impatient.upload(shapes.CUBE)}&format=npy&precision=float64"
    with RawClient(impatient) as client:
        client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
        client.post(path, falling_rays(200_000))
        wait_until(lambda: any(line.get("cut_short") for line in impatient.log()))
        assert reserved(impatient) == 0


def test_a_slow_but_steady_reader_gets_its_whole_reply(impatient):
    path = f"/raycast?mesh={impatient.upload(shapes.CUBE)}&format=raw&fields=point"
    with RawClient(impatient) as client:
        client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
        with http.client.HTTPResponse(client.post(path, falling_rays(300_000)).socket) as reply:
            reply.begin()
            size = 0
            for _ in range(20):
                size += len(reply.read(30_000))
                time.sleep(TIMEOUT / 10)
            assert size + len(reply.read()) == 300_000 * 24


def test_a_promised_body_holds_little_and_leaving_frees_it_at_once():
    with Daemon("--client-timeout", 10**6, "--memory-budget", "600M") as daemon:
        with contextlib.ExitStack() as stack:
            clients = [stack.enter_context(RawClient(daemon)) for _ in range(20)]
            for client in clients:
                client.begin("POST", "/meshes", {"Content-Length": 10**8}).socket.sendall(b"#")
            assert 0 < wait_until(lambda: reserved(daemon)) <= 20 * 2**16
            for client in clients:
                client.socket.sendall(b"#" * 1000)
                client.close()
        wait_until(lambda: [line["status"] for line in daemon.log()].count(499) == 20)
        assert reserved(daemon) == 0


@pytest.mark.parametrize("sent", [b"", b"POST /meshes HTTP/1.0\r\nContent-Length: 9\r\n\r\n#"],
                         ids=["idle", "stalled"])
def test_clients_that_take_every_connection_make_way(sent):
    with Daemon("--client-timeout", 10**6, "--max-connections", 8) as daemon:
        with contextlib.ExitStack() as stack:
            for _ in range(12):
                stack.enter_context(RawClient(daemon)).socket.sendall(sent)
            daemon.get("/healthz").ok()
