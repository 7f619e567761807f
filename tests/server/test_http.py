"""Routing, framing, encodings and the headers that every reply carries."""
import contextlib
import gzip
import http.client
import re
import socket

import numpy as np
import pytest

from harness import shapes
from harness.daemon import encode
from harness.raw import RawClient
from harness.workloads import falling_rays, one_ray


def test_an_unknown_path_gets_the_nearest(daemon):
    assert daemon.post("/raycasts", {}).problem(404) == {
        "status": 404, "title": "Not Found", "code": "not_found",
        "detail": "there is no route /raycasts; the nearest is /raycast, and /openapi.json "
                  "lists all"}


@pytest.mark.parametrize("path", ["/meshes/" + "a" * 300, "/meshes//file", "/%ff%22%0a", "/viewer/",
                                  "/viewer/..%2F..%2Fmeson.build", "/" + "x" * 10000])
def test_odd_paths_are_not_found(daemon, path):
    assert daemon.get(path).problem(404)["code"] == "not_found"


@pytest.mark.parametrize("method, path, allowed", [
    ("GET", "/raycast", "POST, OPTIONS"),
    ("PUT", "/meshes", "GET, HEAD, POST, OPTIONS"),
    ("POST", "/meshes/0123456789ab", "GET, HEAD, DELETE, OPTIONS"),
])
def test_a_wrong_method_gets_the_right_ones(daemon, method, path, allowed):
    reply = daemon.request(method, path)
    assert reply.problem(405)["code"] == "method_not_allowed"
    assert reply.headers["Allow"] == allowed
    assert daemon.request("OPTIONS", path).ok().headers["Allow"] == allowed


def test_head_is_get_without_the_body(daemon):
    path = f"/meshes/{daemon.upload(shapes.as_ply(shapes.terrain(60, 5)))}/file"
    for asked in ["/healthz", "/healthz/", path]:
        head, get = daemon.request("HEAD", asked).ok(), daemon.get(asked)
        assert head.body == b"" and int(head.headers["Content-Length"]) == len(get.body)


def test_every_reply_has_an_id_and_timings(daemon, cube):
    replies = [daemon.get("/healthz"), daemon.get("/nothing"), daemon.post("/raycast", b"{"),
               daemon.post("/raycast", falling_rays(50000), mesh=cube),
               daemon.post("/meshes", shapes.SQUARE)]
    assert len({reply.headers["X-Request-Id"] for reply in replies}) == len(replies)
    for reply in replies:
        timings = dict(re.findall(r"(\w+);dur=(\d+\.\d{3})", reply.headers["Server-Timing"]))
        assert list(timings) == ["queue", "decode", "compute", "encode"]
        assert float(timings["compute"]) > 0 or reply not in replies[-2:]


@pytest.mark.parametrize("given, kept", [("job-7.a_B", True), ('a"b', False), ("x" * 65, False)])
def test_a_plain_request_id_is_kept(daemon, given, kept):
    reply = daemon.request("GET", "/healthz", headers={"X-Request-Id": given})
    assert (reply.headers["X-Request-Id"] == given) == kept


@pytest.mark.parametrize("count", [1, 2730, 100_000])
@pytest.mark.parametrize("packing", ["plain", "declared", "sniffed"])
def test_chunks_and_gzip_change_nothing(daemon, cube, count, packing):
    body = encode(falling_rays(count))
    expected = daemon.post("/raycast", body, mesh=cube, format="npy").ok()
    assert np.array_equal(expected.array()["distance"], np.arange(count) % 100 + 1)
    if packing != "plain":
        body = gzip.compress(body[:50]) + gzip.compress(body[50:])
    headers = {"Content-Encoding": "GZIP"} if packing == "declared" else {}
    path = f"/raycast?mesh={cube}&&format=npy&"
    assert daemon.request("POST", path, body, headers).body == expected.body
    with RawClient(daemon) as client:
        client.begin("POST", path, {"Transfer-Encoding": "chunked", **headers})
        for start in range(0, len(body), 7001):
            client.send_chunk(body[start:start + 7001])
        client.send_chunk(b"")
        assert client.reply().body == expected.body


def test_raw_numbers_that_start_like_gzip_are_numbers(daemon, cube):
    body = b"\x1f\x8b\x08\x00" + falling_rays(1).tobytes()[4:]
    reply = daemon.post("/raycast", body, mesh=cube, input="float32")
    assert reply.ok().json()["hits"][0]["distance"] == 1


@pytest.mark.parametrize("encoding, body, status", [
    ("gzip", b"{}", 400), ("gzip", gzip.compress(b"{}" * 99)[:-9], 400), ("br", b"{}", 415)],
    ids=["plain", "cut", "brotli"])
def test_a_wrong_encoding_is_named(daemon, encoding, body, status):
    reply = daemon.request("POST", "/raycast", body, {"Content-Encoding": encoding})
    assert "gzip" in reply.problem(status)["detail"]


def test_a_nul_in_the_query_string_cuts_nothing_short(daemon, cube):
    assert "NUL" in daemon.post(f"/scatter?mesh={cube}&count=1%000").problem(400)["detail"]


def test_one_connection_outlives_errors_and_large_replies(daemon, cube):
    connection = http.client.HTTPConnection(daemon.host, daemon.port)
    connection.connect()
    first = connection.sock
    for method, path, body, status in 2 * [
            ("POST", "/nothing", b"x" * 5000, 404), ("POST", "/raycast", one_ray(cube), 200),
            ("GET", "/healthz", b"ignored", 200), ("POST", "/raycast", b"{", 400),
            ("POST", f"/raycast?mesh={cube}", falling_rays(5000), 200)]:
        connection.request(method, path, encode(body))
        reply = connection.getresponse()
        assert reply.read() and reply.status == status and connection.sock is first
    connection.close()


@pytest.mark.parametrize("filler", ["one long header", "many short headers"])
def test_headers_of_any_size_get_a_reply_or_a_refusal(daemon, cube, filler):
    """Sweeps across the point at which they fill libmicrohttpd's room for the connection."""
    body, statuses = encode(falling_rays(2000)), set()
    for size in range(26_000, 34_000, 61):
        headers = ({"X": "x" * size} if filler == "one long header"
                   else {f"X{i}": i for i in range(size // 30 - 750)})
        with RawClient(daemon) as client, contextlib.suppress(ConnectionError):
            client.begin("POST", f"/raycast?mesh={cube}", {"Content-Length": len(body), **headers})
            client.socket.sendall(body)
            statuses.add(client.reply().status)
    assert 200 in statuses and daemon.get("/healthz").ok()


def test_pipelined_requests_are_answered_in_order(daemon, cube):
    with RawClient(daemon) as client:
        client.post(f"/raycast?mesh={cube}", falling_rays(300)).post("/nothing", b"{}")
        client.begin("GET", "/healthz", {"Connection": "close"})
        text = client.socket.makefile("rb").read()
    assert re.findall(rb"HTTP/1.1 (\d+)", text) == [b"200", b"404", b"200"]


def test_a_client_that_closes_its_side_still_gets_a_quick_answer(daemon, cube):
    with RawClient(daemon).post("/raycast", one_ray(cube)) as client:
        client.socket.shutdown(socket.SHUT_WR)
        assert client.reply().json()["hits"][0]["distance"] == 4


@pytest.mark.parametrize("nonsense", [
    b"\x16\x03\x01\x02\x00\x01\r\n\r\n", b"GET /healthz HTTP/9.9\r\n\r\n",
    b"POST /meshes HTTP/1.1\r\nHost: localhost\r\nContent-Length: -1\r\n\r\n",
    b"POST /meshes HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999999999999\r\n\r\n",
    b"POST /meshes HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
    b"1\r\nv\r\nZ\r\n",
])
def test_broken_http_ends_only_its_own_connection(daemon, nonsense):
    with RawClient(daemon) as client:
        client.socket.sendall(nonsense)
        assert not client.socket.makefile("rb").read().startswith(b"HTTP/1.1 2")
    daemon.get("/healthz").ok()


def send_raw(daemon, text):
    with RawClient(daemon) as client:
        client.socket.sendall(text.encode())
        return client.reply()


def test_an_absolute_target_is_served_and_names_the_host(daemon):
    request = "GET http://{}/meshes?limit=1 HTTP/1.1\r\nHost: localhost\r\n\r\n"
    assert "meshes" in send_raw(daemon, request.format("localhost:80")).ok().json()
    send_raw(daemon, request.format("rebound.example")).problem(403)


def test_spaces_after_a_value_are_ignored(daemon, cube):
    body = gzip.compress(encode(one_ray(cube)))
    headers = {"Content-Length": len(body), "Content-Encoding": "gzip \t", "Accept": "text/csv  ",
               "X-Request-Id": "mine "}
    with RawClient(daemon).begin("POST", "/raycast", headers) as client:
        client.socket.sendall(body)
        reply = client.reply().ok()
    assert reply.headers["X-Request-Id"] == "mine" and "csv" in reply.headers["Content-Type"]


@pytest.mark.parametrize("headers", [
    "Content-Length: 2\r\nContent-Length: 200", "Transfer-Encoding: gzip, chunked",
    "Transfer-Encoding: identity", "Transfer-Encoding: chunked\r\nTransfer-Encoding: gzip"])
def test_a_body_whose_end_is_in_doubt_is_refused_before_it_comes(daemon, headers):
    reply = send_raw(daemon, f"POST /raycast HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n")
    # From version 1 on, libmicrohttpd refuses an unknown coding itself, in HTML.
    assert reply.status == 400 or (reply.status == 501 and reply.body.startswith(b"<html>"))
