"""Every format holds the same table."""
import ast
import io
import re

import numpy as np
import pytest
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.testing import assert_array_equal

from harness.shapes import torus

RAYS = np.random.default_rng(2).uniform(-1.5, 1.5, (3000, 6))
DEFAULTS = [("hit", "?"), ("distance", "<f4"), ("point", "<f8", 3), ("normal", "<f4", 3),
            ("triangle", "<i4"), ("barycentric", "<f4", 3)]
COLUMNS = ("hit distance point_x point_y point_z normal_x normal_y normal_z triangle "
           "barycentric_0 barycentric_1 barycentric_2").split()


@pytest.fixture(scope="module")
def ask(daemon):
    mesh = daemon.upload(torus(20, 10))
    return lambda rays=RAYS, headers=None, **options: daemon.request(
        "POST", "/raycast", rays, headers, mesh=mesh, **options).ok()


def read_ply(data):
    head, records = data.split(b"end_header\n", 1)
    types = {"uchar": "u1", "int": "<i4", "float": "<f4", "double": "<f8"}
    assert head.startswith(b"ply\nformat binary_little_endian 1.0\n")
    rows = np.frombuffer(records, [(name, types[kind]) for kind, name
                                   in re.findall(r"property (\w+) (\w+)\n", head.decode())])
    assert f"element vertex {len(rows)}\n" in head.decode()
    return rows


def test_npy_is_one_packed_record_a_row(ask):
    reply = ask(format="npy")
    rows = reply.array()
    assert rows.dtype == np.dtype(DEFAULTS) and rows.shape == (len(RAYS),)
    assert (len(reply.body) - rows.nbytes) % 64 == 0
    misses = rows[~rows["hit"]]
    assert 500 < len(misses) < 2500
    assert (misses["distance"] == np.inf).all() and (misses["triangle"] == -1).all()
    assert all(np.isnan(misses[name]).all() for name in ("point", "normal", "barycentric"))


@pytest.mark.parametrize("count", [0, 1, 1024, len(RAYS)])
@pytest.mark.parametrize("precision", ["null", "float32", "float64"])
def test_every_format_holds_the_same_numbers(ask, precision, count):
    rows, raw, text, csv, ply = (ask(RAYS[:count], format=name, precision=precision)
                                 for name in ("npy", "raw", "json", "csv", "ply"))
    rows = rows.array()
    assert len(rows) == count
    if precision != "null":
        assert rows["point"].dtype == rows["distance"].dtype == precision
    assert np.dtype(ast.literal_eval(raw.headers["X-Octray-Dtype"])) == rows.dtype
    assert raw.body == rows.tobytes()

    hits = text.json()["hits"]
    assert [hit == {"hit": False} for hit in hits] == (~rows["hit"]).tolist()
    printed = np.array([tuple(hit.values()) for hit in hits if hit["hit"]], rows.dtype)
    assert_array_equal(printed, rows[rows["hit"]])

    assert csv.body.decode().split("\n")[0].split(",") == COLUMNS
    assert csv.body.count(b"\n") == count + 1
    assert len(read_ply(ply.body)) == count
    if count:
        numbers = structured_to_unstructured(rows, float)
        parsed = np.loadtxt(io.BytesIO(csv.body), read_ply(ply.body).dtype, delimiter=",",
                            skiprows=1, ndmin=1)
        assert_array_equal(structured_to_unstructured(parsed, float), numbers)
        assert_array_equal(structured_to_unstructured(read_ply(ply.body), float), numbers)


def test_crossings_are_well_formed_when_whole_chunks_have_none(ask):
    away = np.tile([9, 9, 9, 1, 1, 1], (700, 1))
    rays = np.concatenate([away, RAYS[:50], away, RAYS[:50], away])
    rows = ask(rays, mode="all", format="npy").array()
    assert rows["ray"].min() >= 700 and rows["ray"].max() >= 1450
    assert [hit["ray"] for hit in ask(rays, mode="all").json()["hits"]] == rows["ray"].tolist()
    assert ask(away, mode="all").json() == {"hits": []}
    assert len(ask(away, mode="all", format="npy").array()) == 0


def test_fields_come_in_the_order_asked_for(ask):
    assert ask(format="npy", fields="triangle,point").array().dtype.names == ("triangle", "point")
    assert {tuple(hit) for hit in ask(fields="triangle,point").json()["hits"]} == {
        ("hit",), ("hit", "triangle", "point")}


def test_ply_has_the_names_that_its_readers_know(ask):
    def names(fields):
        return " ".join(read_ply(ask(format="ply", fields=fields).body).dtype.names)

    assert names("point,smooth_normal") == "x y z nx ny nz"
    assert names("smooth_normal,normal") == ("smooth_normal_x smooth_normal_y smooth_normal_z "
                                             "nx ny nz")


def test_only_vectors_become_objects(ask):
    for plain, spelt in zip(ask().json()["hits"], ask(vectors="objects").json()["hits"]):
        assert spelt == {key: dict(zip("xyz", value)) if key in ("point", "normal") else value
                         for key, value in plain.items()}


@pytest.mark.parametrize("accept, content_type", [
    ("*/*", "application/json"),
    ("text/html", "application/json"),
    ("application/json, text/plain, */*", "application/json"),
    ("application/x-npy", "application/x-npy"),
    ("application/octet-stream", "application/octet-stream"),
    ("*/*, Text/CSV; charset=utf-8", "text/csv"),
    ("text/csv;q=0.4, model/ply ; q=0.9, */*;q=0.1", "application/x-ply"),
    ("text/csv;q=0", "application/json"),
])
def test_accept_chooses_the_format_unless_the_option_does(ask, accept, content_type):
    assert ask(RAYS[:1], {"Accept": accept}).headers["Content-Type"] == content_type
    assert ask(RAYS[:1], {"Accept": accept}, format="csv").headers["Content-Type"] == "text/csv"


def test_server_timing_has_each_phase(ask):
    timing = dict(re.findall(r"(\w+);dur=([\d.]+)", ask().headers["Server-Timing"]))
    assert list(timing) == ["queue", "decode", "compute", "encode"]
    assert all(float(timing[phase]) > 0 for phase in ("decode", "compute", "encode"))


def test_every_json_reply_ends_with_one_newline(daemon):
    added = daemon.post("/meshes", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    mesh = added.ok().json()["id"]
    paths = ["/healthz", "/openapi.json", "/meshes", f"/meshes/{mesh}", "/scenes", "/nowhere"]
    for reply in [added, *map(daemon.get, paths), daemon.post("/nearest", [], mesh=mesh),
                  daemon.post("/scatter", {"mesh": mesh, "count": 2})]:
        assert reply.body.endswith(b"}\n")
