"""A refusal must reach a client that is still sending, whatever the client."""
import contextlib
import gzip
import json

import pytest

from harness.daemon import Daemon, wait_until
from harness.raw import RawClient
from harness.senders import with_curl, with_node, with_python
from harness.workloads import occupy_queue

SIZE = 24 << 20  # more than the sockets' buffers hold


@pytest.fixture(scope="module")
def large_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("refusals") / "large"
    path.write_bytes(b"#" * SIZE)
    return path


@pytest.fixture
def refusing(request, tmp_path):
    """A daemon that refuses the large file with the status asked for."""
    (tmp_path / "tokens").write_text("s3cret\n")
    flags = {413: ["--max-body", "1M"], 401: ["--token-file", tmp_path / "tokens"],
             503: ["--max-queue", 1, "--threads", 1]}[request.param]
    with Daemon(*flags) as daemon, contextlib.ExitStack() as stack:
        if request.param == 503:
            stack.enter_context(occupy_queue(daemon))
        yield daemon, request.param


@pytest.mark.parametrize("refusing", [413, 401, 503], indirect=True)
@pytest.mark.parametrize("send", [with_curl, with_python, with_node])
def test_the_client_sees_the_refusal(refusing, large_file, send):
    daemon, status = refusing
    for chunked in [False, True]:
        assert json.loads(send(f"{daemon.url}/meshes", large_file, chunked))["status"] == status
    assert not [path for path in daemon.data_dir.rglob("*") if path.stat().st_size > 2**16]


@pytest.fixture(scope="module")
def strict():
    with Daemon("--max-body", 100_000, "--client-timeout", 2) as daemon:
        yield daemon


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_limit_is_exact_and_counts_unpacked_bytes(strict, pack):
    assert strict.post("/raycast", pack(b"{}".ljust(100_000))).status == 422
    problem = strict.post("/raycast", pack(b"{}".ljust(100_001))).problem(413)
    assert "100000" in problem["detail"] and "--max-body" in problem["detail"]


def test_a_client_that_asks_first_is_spared_the_upload(strict):
    with RawClient(strict) as client:
        client.begin("POST", "/meshes", {"Content-Length": 100_001, "Expect": "100-continue"})
        assert client.socket.recv(12) == b"HTTP/1.1 413"


def test_an_endless_body_is_refused_and_then_cut_off(strict):
    with RawClient(strict).begin("POST", "/meshes", {"Transfer-Encoding": "chunked"}) as client:
        client.send_chunk(b"#" * 100_001)
        client.reply().problem(413)
        with pytest.raises(ConnectionError):
            wait_until(lambda: client.send_chunk(b"#"))
    assert strict.metrics()["octray_memory_reserved_bytes"] == 0
