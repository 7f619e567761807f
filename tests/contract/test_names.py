"""The daemon knows exactly the routes, keys, fields, choices and codes that the document has.

To find what the document lacks, every word that the server's source quotes is tried in every place.
"""
import re

import pytest

from contract.document import OPERATIONS, QUERIES, SCHEMAS, check, properties, resolved
from harness.daemon import ROOT

SOURCE = "".join(path.read_text() for folder in ("server", "wire")
                 for path in (ROOT / "src" / folder).rglob("*.[ch]"))
WORDS = set(re.findall(r'"([a-z][a-z0-9_]*)"', SOURCE))

RAY = {"origin": [0.5, 0.25, 1], "direction": [0, 0, -1]}
CAMERA = {"position": [0.5, 0.5, 1], "target": [0.5, 0.5, 0], "width": 1, "height": 1}
# Between them, a route's requests allow all of its fields.
REQUESTS = {
    "/raycast": [{"rays": [RAY]}, {"camera": CAMERA, "mode": "all"},
                 {"rays": [RAY], "mode": "count"}],
    "/scatter": [{"density": 9, "orient": {}}],
    "/occlusion": [{"samples": 1}, {"directions": [[0, 0, 1]]}],
    "/nearest": [{"points": [[0, 0, 1]]}],
    "/interpolate": [{"triangles": [0], "barycentrics": [[1, 1, 1]]}],
}


def request_schema(path):
    return OPERATIONS["POST", path]["requestBody"]["content"]["application/json"]["schema"]


def test_routes():
    table = (ROOT / "src/server/routes/router.c").read_text()
    routes = re.findall(r'\{"([A-Z]+)", "(/[^"]*)"', table)
    assert set(routes) == {(method, path) for method, path in OPERATIONS if method != "HEAD"}


def test_error_codes():
    table = re.findall(r'\{(\d{3}), "(\w+)"', (ROOT / "src/server/http/problem.c").read_text())
    documented = {(choice["description"][:3], choice["const"])
                  for choice in SCHEMAS["Problem"]["properties"]["code"]["oneOf"]}
    assert documented == set(table) - {("499", "client_left")}  # which only the log ever sees


@pytest.mark.parametrize("path, rest, place", [
    *((path, {}, []) for path in [*QUERIES, "/scenes", "/bake"]),
    ("/bake", {}, ["occluders"]),
    ("/raycast", {}, ["camera"]),
    ("/raycast", {}, ["lidar"]),
    ("/nearest", {}, ["grid"]),
    ("/raycast", {}, ["transform"]),
    ("/raycast", {}, ["exclude"]),
    ("/scenes", {}, ["instances", 0]),
    *(("/scatter", {"count": 1}, place) for place in [
        ["slope"], ["height"], ["region"], ["orient"], ["weights"], ["weights", "map"],
        ["weights", "noise"], ["avoid", 0], ["layers", 0]]),
], ids=str)
def test_keys(daemon, painted, path, rest, place):
    schema = request_schema(path)
    for step in place:
        schema = resolved(schema)["items"] if step == 0 else properties(schema)[step]
    documented = set(properties(schema))

    def known(word):
        body = {word: None}
        for step in reversed(place):
            body = [body] if step == 0 else {step: body}
        return b"not a known key" not in daemon.post(path, {**rest, **body}, mesh=painted).body

    in_query_only = set() if place else {"input"}
    assert set(filter(known, WORDS | documented)) - in_query_only == documented


@pytest.mark.parametrize("path", QUERIES)
def test_fields(daemon, painted, path):
    reply_schema = OPERATIONS["POST", path]["responses"]["200"]["content"]["application/json"]
    members = properties(reply_schema["schema"])
    documented = set(properties((members.get("hits") or members["points"])["items"]))
    offered = set()
    for request in REQUESTS[path]:
        fields = [word for word in WORDS | documented
                  if daemon.post(path, request, mesh=painted, fields=[word]).status == 200]
        for vectors in ("arrays", "objects"):
            check("POST", path, daemon.post(path, request, mesh=painted, fields=fields,
                                            vectors=vectors).ok())
        offered.update(fields)
    assert offered == documented


@pytest.mark.parametrize("path, key", [
    (path, key) for path in ("/raycast", "/scatter")
    for key, schema in properties(request_schema(path)).items() if "enum" in schema])
def test_choices(daemon, painted, path, key):
    documented = set(properties(request_schema(path))[key]["enum"])
    replies = {word: daemon.post(path, {**REQUESTS[path][0], key: word}, mesh=painted)
               for word in WORDS | documented}
    assert {word for word, reply in replies.items() if reply.status == 200} == documented
    for word in documented:
        check("POST", path, replies[word])
