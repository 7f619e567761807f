"""The OpenAPI document, and how to hold a reply against it."""
import functools

import jsonschema
import yaml

from harness.daemon import ROOT

DOCUMENT = yaml.safe_load((ROOT / "api/openapi.yaml").read_text())
SCHEMAS = DOCUMENT["components"]["schemas"]
OPERATIONS = {
    (method.upper(), path): {
        **operation, "parameters": item.get("parameters", []) + operation.get("parameters", [])}
    for path, item in DOCUMENT["paths"].items()
    for method, operation in item.items() if method != "parameters"
}
QUERIES = [path for (_, path), operation in OPERATIONS.items() if operation["tags"] == ["Queries"]]

_validator = jsonschema.Draft202012Validator(DOCUMENT)


def resolved(node):
    while "$ref" in node:
        node = functools.reduce(dict.__getitem__, node["$ref"].split("/")[1:], DOCUMENT)
    return node


def properties(schema):
    """Those of an object's schema, with the ones that it inherits or may have."""
    schema = resolved(schema)
    inherited = [properties(parent) for parent in schema.get("allOf", schema.get("oneOf", []))]
    return functools.reduce(dict.__or__, inherited, schema.get("properties", {}))


def validate(value, schema):
    _validator.evolve(schema=schema).validate(value)


def check(method, path, reply):
    """Fails unless the status, headers and body are as documented. Returns the media's entry."""
    responses = OPERATIONS[method, path]["responses"]
    assert str(reply.status) in responses, (reply.status, reply.body[:600])
    response = resolved(responses[str(reply.status)])
    headers = {name: resolved(header) for name, header in response.get("headers", {}).items()}
    assert all(name in reply.headers for name in headers if headers[name].get("required"))
    assert {name for name in reply.headers if name.startswith("X-Octray-")} <= set(headers)
    assert "X-Request-Id" in reply.headers and "Server-Timing" in reply.headers
    if "content" not in response:
        assert not reply.body
        return {}
    media = response["content"][reply.headers.get_content_type()]
    if reply.headers.get_content_type().endswith("json"):
        validate(reply.json(), media["schema"])
    return media
