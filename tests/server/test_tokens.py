"""--token-file."""
import signal

import pytest

from harness import shapes
from harness.daemon import Daemon, wait_until
from harness.workloads import one_ray

ID = "0123456789ab"
READS = [("POST", f"/{query}") for query in ["raycast", "scatter", "occlusion", "nearest",
                                             "interpolate"]] + [
    ("GET", path) for path in [
        "/meshes", f"/meshes/{ID}", f"/meshes/{ID}/file", f"/meshes/{ID}/octree",
        f"/meshes/{ID}/preview.png", "/scenes", f"/scenes/{ID}", f"/scenes/{ID}/preview.png",
        "/metrics", "/openapi.json"]] + [("HEAD", f"/meshes/{ID}")]
WRITES = [("POST", "/meshes"), ("POST", "/scenes"), ("DELETE", f"/meshes/{ID}"),
          ("DELETE", f"/scenes/{ID}")]
TOKENS = "# who may ask\nviewer-s3cret read-only\n\nwriter-s3cret read-write\nbare-s3cret\n"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def powers(daemon, token):
    """Whether the token may read, and whether it may write."""
    return tuple(daemon.request(method, f"/meshes/{ID}", headers=bearer(token)).status == 404
                 for method in ["GET", "DELETE"])


@pytest.fixture
def token_file(tmp_path):
    return tmp_path / "tokens"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    path = tmp_path_factory.mktemp("guarded") / "tokens"
    path.write_text(TOKENS)
    with Daemon("--token-file", path) as daemon:
        yield daemon


@pytest.mark.parametrize("method, path", READS + WRITES)
def test_each_route_needs_its_role(guarded, method, path):
    refusal = guarded.request(method, path)
    assert refusal.status == 401 and refusal.headers["WWW-Authenticate"] == "Bearer"
    reader = guarded.request(method, path, headers=bearer("viewer-s3cret"))
    assert reader.status != 401 and (reader.status == 403) == ((method, path) in WRITES)
    assert guarded.request(method, path, headers=bearer("writer-s3cret")).status not in (401, 403)


def test_health_and_the_viewer_need_no_token(guarded):
    assert guarded.get("/healthz").status == guarded.get("/").status == 200


@pytest.mark.parametrize("header, status", [
    ("bearer  bare-s3cret ", 200), ("Bearer bare-s3cre", 401), ("Bearer bare-s3crets", 401),
    ("Bearer BARE-S3CRET", 401), ("Bearer ", 401), ("Basic bare-s3cret", 401), ("bare-s3cret", 401),
    ("Bearer read-only", 401), ("Bearer #", 401), ("Bearer viewer-s3cret read-only", 401),
])
def test_only_the_exact_token_passes(guarded, header, status):
    assert guarded.request("GET", "/meshes", headers={"Authorization": header}).status == status


def test_no_token_reaches_the_log_or_a_reply(guarded):
    mesh = guarded.request("POST", "/meshes", shapes.CUBE, bearer("writer-s3cret")).json()["id"]
    replies = [guarded.request("POST", "/raycast", one_ray(mesh), bearer("viewer-s3cret")).ok(),
               guarded.request("GET", "/meshes", headers=bearer("wrong-s3cret")),
               guarded.get("/meshes", access_token="writer-s3cret")]
    wait_until(lambda: replies[-1].headers["X-Request-Id"] in guarded.output())
    assert "s3cre" not in guarded.output() + "".join(reply.body.decode() for reply in replies)


@pytest.mark.parametrize("content", [
    TOKENS.replace("\n", "\r\n").encode("utf-8-sig"), TOKENS.replace("\n", "\r").encode(),
    TOKENS.encode("utf-16"), TOKENS.replace(" r", "\t R").rstrip().encode(),
    b"  ro viewer-s3cret # CI\nwriter-s3cret RW\nbare-s3cret\nbare-s3cret read-write\n",
], ids=["windows", "cr", "utf-16", "tabs", "short"])
def test_the_file_is_read_however_it_was_saved(token_file, content):
    token_file.write_bytes(content)
    with Daemon("--token-file", token_file) as daemon:
        assert [powers(daemon, f"{name}-s3cret") for name in ["viewer", "writer", "bare", "x"]] == [
            (True, False), (True, True), (True, True), (False, False)]


@pytest.mark.parametrize("content, complaint", [
    ("", "holds no token"), ("# s3cret\n", "holds no token"), ("s3cret\0", "not text"),
    ("a\r\ns3cret readonly\n", "line 2"), ("s3cret,read-only", "line 1"), ("s3cret=ro", "line 1"),
    ("s3cret ro rw", "line 1"), ("read-only\n", "line 1"), ("s3cret ro\n\ns3cret\n", "line 3"),
])
def test_a_doubtful_file_stops_the_start_and_is_not_quoted(token_file, content, complaint):
    token_file.write_text(content)
    with pytest.raises(RuntimeError, match=complaint) as failure:
        Daemon("--token-file", token_file)
    assert "s3cret" not in str(failure.value)


def test_sighup_reads_the_file_again_unless_it_is_bad(token_file):
    token_file.write_text("old\n")
    with Daemon("--token-file", token_file) as daemon:
        for content, notice in [("new\n", "read the token file again"), ("", "kept the old")]:
            token_file.write_text(content)
            daemon.process.send_signal(signal.SIGHUP)
            wait_until(lambda: notice in daemon.output())
            assert powers(daemon, "old") == (False, False) and powers(daemon, "new") == (True, True)


def test_listening_beyond_loopback_needs_tokens_or_leave(token_file):
    token_file.write_text(TOKENS)
    with pytest.raises(RuntimeError, match="give --token-file, or --allow-anonymous"):
        Daemon("--host", "0.0.0.0")
    with Daemon("--host", "0.0.0.0", env={"OCTRAY_ALLOW_ANONYMOUS": "true"}) as open_to_all:
        open_to_all.get("/meshes").ok()
    with Daemon("--host", "0.0.0.0", "--token-file", token_file, "--allow-anonymous") as guarded:
        guarded.get("/meshes").problem(401)
