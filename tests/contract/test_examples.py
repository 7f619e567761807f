"""The document's examples are sent to the daemon, and must get the replies that it shows."""
import base64

import jsonschema
import pytest

from contract.document import DOCUMENT, OPERATIONS, SCHEMAS, check, resolved, validate
from harness.daemon import ROOT, Daemon

# The document cannot show a body of bytes. This is one grey pixel with alpha.
PIXEL = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAQAAAC1HAwCAAAAC0lEQVR4nGNocAAAAUMAwV/U"
                         "lQ0AAAAASUVORK5CYII=")


def requests_of(operation):
    """Each example's name, schema and body; or one request with no body."""
    if operation["operationId"] == "uploadImage":
        return [("pixel", {}, PIXEL)]
    content = operation.get("requestBody", {}).get("content", {})
    return [(name, media.get("schema", {}), example["value"]) for media in content.values()
            for name, example in media.get("examples", {}).items()] or [(None, {}, None)]


def send(daemon, method, path, body):
    examples = {each["name"]: each["example"]
                for each in map(resolved, OPERATIONS[method, path]["parameters"])
                if "example" in each}
    return daemon.request(method, path.format(id=examples.pop("id", None)), body, **examples)


def comparable(value):
    """Without the octree's figures, which change whenever it is tuned."""
    return {key: member for key, member in value.items() if key != "octree"}


# A bake's progress is there only while it runs.
@pytest.mark.parametrize("method, path", [key for key in OPERATIONS if key[1] != "/bake/{id}"])
def test_the_examples_get_their_replies(method, path):
    with Daemon() as daemon:
        for collection in ("/meshes", "/scenes", "/images"):
            if (method, path) == ("POST", collection):
                break
            send(daemon, "POST", collection, requests_of(OPERATIONS["POST", collection])[0][2]).ok()
        for name, schema, body in requests_of(OPERATIONS[method, path]):
            validate(body, schema)
            reply = send(daemon, method, path, body).ok()
            for shown, example in check(method, path, reply).get("examples", {}).items():
                if name in (shown, None):
                    assert comparable(reply.json()) == comparable(resolved(example)["value"])


def test_an_empty_scene_has_a_summary_like_any_other(daemon):
    check("POST", "/scenes", daemon.post("/scenes", {"instances": []}).ok())


def test_the_daemon_serves_this_document(daemon):
    assert daemon.get("/openapi.json").ok().json() == DOCUMENT


def test_daemon_document_and_client_have_one_version(daemon):
    version = daemon.get("/healthz").json()["version"]
    assert DOCUMENT["info"]["version"] == version
    assert f'\nversion = "{version}"\n' in (ROOT / "api/python/pyproject.toml").read_text()


@pytest.mark.parametrize("schema, value", [
    ("RayRow", {"hit": True, "distanse": 1}), ("RayRow", {"point": [1, 2]}),
    ("ScatterRequest", {"rays": []}), ("Problem", {"status": 422}),
])
def test_the_schemas_reject_what_is_wrong(schema, value):
    with pytest.raises(jsonschema.ValidationError):
        validate(value, SCHEMAS[schema])
