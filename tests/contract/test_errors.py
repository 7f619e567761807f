"""Real refusals have the status, headers and shape that the document gives them."""
import pytest

from contract.document import DOCUMENT, OPERATIONS, check
from harness import shapes
from harness.daemon import Daemon

WRITER, READER = "w" * 32, "r" * 32
UNKNOWN = "0" * 64


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    tokens = tmp_path_factory.mktemp("access") / "tokens"
    tokens.write_text(f"{WRITER}\n{READER} read-only\n")
    with Daemon("--token-file", tokens, "--max-body", "1K") as running:
        yield running


@pytest.mark.parametrize("method, path", OPERATIONS)
def test_each_route_refuses_as_documented(guarded, method, path):
    def status(headers, body=None, **query):
        reply = guarded.request(method, path.format(id=UNKNOWN), body, headers, **query)
        if method != "HEAD":
            check(method, path, reply)
        return reply.status

    operation = OPERATIONS[method, path]
    assert (status({}) == 401) == (operation.get("security") != [])
    assert (status(bearer(READER)) == 403) == (
        method == "DELETE"
        or (method == "POST" and operation["tags"] not in (["Queries"], ["Baking"])))
    status({**bearer(WRITER), "Origin": "https://elsewhere.example"})
    status(bearer(WRITER), misspelt=1)
    if "{id}" in path:
        assert status(bearer(WRITER)) == 404
    if method == "POST":
        assert status(bearer(WRITER), "{") == (415 if path == "/images" else 400)
        assert status(bearer(WRITER), " " * 2000) == 413
        status(bearer(WRITER), b"PK\3\4" + bytes(99))


@pytest.mark.parametrize("path", DOCUMENT["paths"])
def test_other_methods_are_told_the_documented_ones(daemon, path):
    reply = daemon.request("PUT", path.format(id=UNKNOWN))
    methods = {method for method, documented in OPERATIONS if documented == path}
    assert reply.problem(405)["code"] == "method_not_allowed"
    assert set(reply.headers["Allow"].split(", ")) - {"HEAD", "OPTIONS"} == methods - {"HEAD"}


def assert_like_its_example(path, reply, status):
    example = check("POST", path, reply)["example"]
    assert {**reply.problem(status), "detail": ""} == {**example, "detail": ""}


@pytest.mark.parametrize("status, flags, path, request_body", [
    (400, [], "/raycast", '{"rays": [}'),
    (404, [], "/raycast", {"mesh": "0123456789ab", "rays": []}),
    (413, ["--max-rows", 1000], "/nearest", {"points": [[0, 0, 0]] * 2000}),
    (415, [], "/meshes", b"Kaydara FBX Binary  \0\x1a\0" + bytes(99)),
    (422, [], "/raycast", {"rays": [{"origin": [0, 0, 1], "direction": [0, 0, 0]}]}),
    (504, ["--deadline", 0.5], "/occlusion", {"samples": 10 ** 9}),
    (507, ["--store-size", "64K"], "/meshes", shapes.as_ply(shapes.torus(99, 99))),
], ids=lambda value: value if isinstance(value, int) else "")
def test_the_example_errors_are_real(status, flags, path, request_body):
    with Daemon(*flags) as daemon:
        square = daemon.upload(shapes.SQUARE)
        body = {"mesh": square, **request_body} if isinstance(request_body, dict) else request_body
        reply = daemon.post(path, body)
    assert_like_its_example(path, reply, status)


@pytest.mark.parametrize("token, status", [("wrong", 401), (READER, 403)])
def test_the_example_refusals_are_real(guarded, token, status):
    reply = guarded.request("POST", "/meshes", "", bearer(token))
    assert_like_its_example("/meshes", reply, status)
