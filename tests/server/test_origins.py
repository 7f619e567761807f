"""What web pages may do: CORS, plain forms, embedding and DNS rebinding."""
import pytest

from harness import shapes
from harness.daemon import Daemon
from harness.raw import RawClient

FRIEND = "https://app.example:8443"
PICTURE = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}


@pytest.fixture(scope="module")
def sharing():
    with Daemon("--cors-origin", f"http://one.example,{FRIEND}/", "--allow-host", "mesh.example",
                "--max-body", "1M") as daemon:
        yield daemon


def status(daemon, headers):
    return daemon.request("GET", "/meshes", headers=headers).status


@pytest.mark.parametrize("origin", ["https://evil.example", "null", "http://127.0.0.1:1",
                                    "http://127.0.0.1", FRIEND + "0", "http://app.example:8443"])
def test_a_foreign_page_can_do_nothing(sharing, origin):
    cube = sharing.upload(shapes.CUBE)
    before = sharing.get("/meshes").body
    headers = {"Origin": origin, "Content-Type": "text/plain"}
    for method, path, body in [("POST", "/meshes", shapes.SLANT), ("GET", "/meshes", None),
                               ("DELETE", f"/meshes/{cube}", None), ("OPTIONS", "/meshes", None)]:
        reply = sharing.request(method, path, body, headers)
        assert "--cors-origin" in reply.problem(403)["detail"]
        assert "Access-Control-Allow-Origin" not in reply.headers
    assert sharing.get("/meshes").body == before


@pytest.mark.parametrize("headers, expected", [
    ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
    ({"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}, 200),
    ({"Host": "localhost", "Origin": "http://localhost", "Sec-Fetch-Site": "cross-site"}, 403),
    ({"Sec-Fetch-Site": "none"}, 200),
    ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
    ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
    (PICTURE, 403),
    ({**PICTURE, "Referer": f"{FRIEND}.evil.example/"}, 403),
    ({**PICTURE, "Referer": f"{FRIEND}/gallery"}, 200),
])
def test_its_own_pages_and_links_pass_but_embedding_does_not(sharing, headers, expected):
    assert status(sharing, headers) == expected


def test_a_listed_page_can_read_replies_and_refusals(sharing):
    created = sharing.request("POST", "/meshes", shapes.SQUARE, {"Origin": FRIEND}).ok()
    assert {"Location", "X-Request-Id"} <= set(
        created.headers["Access-Control-Expose-Headers"].split(", "))
    with RawClient(sharing) as client:
        client.begin("POST", "/meshes", {"Origin": FRIEND, "Content-Length": 2**30})
        refusal = client.reply()
    assert refusal.status == 413
    for reply in [created, refusal]:
        assert reply.headers["Access-Control-Allow-Origin"] == FRIEND
        assert reply.headers["Vary"] == "Origin"


def test_a_preflight_needs_no_token_and_a_star_lets_all_in(tmp_path):
    (tmp_path / "tokens").write_text("s3cret\n")
    with Daemon("--cors-origin", "*", "--token-file", tmp_path / "tokens") as daemon:
        reply = daemon.request("OPTIONS", "/meshes/0123456789ab", headers={
            "Origin": FRIEND, "Access-Control-Request-Method": "DELETE",
            "Access-Control-Request-Headers": "authorization,content-type"})
        assert status(daemon, {"Origin": FRIEND}) == 401
    assert reply.status == 204 and reply.headers["Access-Control-Allow-Origin"] == FRIEND
    assert "DELETE" in reply.headers["Access-Control-Allow-Methods"]
    assert reply.headers["Access-Control-Allow-Headers"] == "authorization,content-type"


@pytest.mark.parametrize("host", ["evil.example:8080", "127.0.0.1.evil.example", "notlocalhost",
                                  "localhost.evil.example", "a" * 300 + ".example"])
def test_a_rebound_name_is_refused(daemon, host):
    reply = daemon.request("GET", "/meshes", headers={
        "Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"})
    assert "--allow-host" in reply.problem(403)["detail"]
    assert status(daemon, {"Host": host}) == 403


@pytest.mark.parametrize("host", ["LOCALHOST:1", "localhost.", "app.localhost", "[::1]:8080",
                                  "127.0.0.2", "Mesh.Example:443"])
def test_addresses_and_listed_names_pass(sharing, host):
    assert status(sharing, {"Host": host}) == 200


def test_beyond_loopback_names_are_checked_only_if_some_are_listed():
    with Daemon("--host", "0.0.0.0", "--allow-anonymous") as daemon:
        assert status(daemon, {"Host": "any.example"}) == 200
    with Daemon("--host", "0.0.0.0", "--allow-anonymous", "--allow-host", "mesh.example") as daemon:
        assert status(daemon, {"Host": "any.example"}) == 403
