"""Every way to spell a request gives the same reply."""
import gzip
import hashlib
import io
import itertools
import json
import re

import numpy as np
import pytest

from harness.daemon import encode
from harness.shapes import CUBE

# Small whole numbers, which every type holds.
RANDOM = np.random.default_rng(1)
ORIGINS = RANDOM.integers(0, 4, (2400, 3))
DIRECTIONS = RANDOM.integers(1, 6, (2400, 3))
RAYS = np.hstack([ORIGINS, DIRECTIONS])
PLACE = {"position": [4.1, 4.2, 4.3], "scale": 4}


def xyz(vector):
    return dict(zip("zyx", vector[::-1].tolist()))


def records(**columns):
    array = np.zeros(len(RAYS), [(name, dtype, np.shape(values)[1:])
                                 for name, (dtype, values) in columns.items()])
    for name, (_, values) in columns.items():
        array[name] = values
    return array


def npy_version(version):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, RAYS.astype("f4"), version)
    return stream.getvalue()


@pytest.fixture(scope="module")
def ask(daemon):
    mesh = daemon.upload(CUBE)

    def ask(body, **options):
        options = {"mesh": mesh, "transform": PLACE, "format": "raw", **options}
        return daemon.post("/raycast", body, **options).ok().body

    assert 500 < sum(ask(RAYS, mode="any")) < len(RAYS)
    return ask


OBJECTS = [{"origin": o.tolist(), "direction": d.tolist()} for o, d in zip(ORIGINS, DIRECTIONS)]
PRETTY = json.dumps({"rays": OBJECTS}, indent="\t")
BODIES = {
    "objects": {"rays": OBJECTS},
    "xyz objects": {"rays": [{"direction": xyz(d), "max_distance": None, "origin": xyz(o)}
                             for o, d in zip(ORIGINS, DIRECTIONS)]},
    "mixed rows": {"rays": [OBJECTS[i] if i % 3 else ray for i, ray in enumerate(RAYS)]},
    "flat rows": {"rays": RAYS.ravel()},
    "lists": {"directions": DIRECTIONS, "origins": ORIGINS.astype(float)},
    "flat lists": {"origins": ORIGINS.ravel(), "directions": [xyz(d) for d in DIRECTIONS]},
    "nulls": {"rays": RAYS, "mode": None, "mesh": None, "camera": None, "fields": None},
    "exponents": '{"rays":[%s]}' % ",".join("[%e,%E,%.30f,%d0e-1,%d,%d]" % (*r,) for r in RAYS),
    "crlf and bom": ("\r\n" + PRETTY.replace("\n", "\r\n") + "\r\n").encode("utf-8-sig"),
    "utf-16": PRETTY.encode("utf-16"),
    "gzip": gzip.compress(PRETTY.encode()),
    **{dtype: RAYS.astype(dtype)
       for dtype in "f2 f4 f8 >f4 >f8 i1 u1 >i2 u4 i8 longdouble".split()},
    "fortran order": np.asfortranarray(RAYS, float),
    "an image of rays": RAYS.reshape(40, 60, 6),
    "an image in fortran order": np.asfortranarray(RAYS.reshape(40, 60, 2, 3)),
    "pairs of vectors": RAYS.reshape(-1, 2, 3),
    "records": records(direction=("f4", DIRECTIONS), origin=(">f8", ORIGINS)),
    "npy 2": npy_version((2, 0)),
    "npy 3": npy_version((3, 0)),
}


@pytest.mark.parametrize("name", BODIES)
def test_every_form_of_the_rays_gives_the_same_reply(ask, name):
    assert ask(BODIES[name]) == ask({"rays": RAYS})


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_raw_numbers_are_read_as_they_are_declared(ask, dtype):
    assert ask(RAYS.astype(dtype).tobytes(), input=dtype) == ask(RAYS)


def test_one_vector_serves_all_rows(ask):
    fan = ask(np.hstack([np.ones_like(ORIGINS), DIRECTIONS]))
    assert ask({"origins": [1, 1, 1], "directions": DIRECTIONS}) == fan
    assert ask({"origins": xyz(np.ones(3)), "directions": DIRECTIONS}) == fan
    assert ask(DIRECTIONS, origins="1,1,1") == fan
    assert ask(ORIGINS, directions=[1, 1, 1]) == ask(np.hstack([ORIGINS, np.ones_like(ORIGINS)]))
    assert ask(None, origins="1,1,1", directions="1,1,1") == ask(np.ones(6))


def test_targets_and_limits_come_in_every_form(ask):
    targets, far = ORIGINS + 2 * DIRECTIONS, np.linspace(0, 12, len(RAYS))
    expected = ask({"origins": ORIGINS, "targets": targets, "max_distance": far})
    assert expected not in (ask(RAYS), ask({"origins": ORIGINS, "targets": targets}))
    assert ask({"rays": [{"origin": o, "target": t, "max_distance": f}
                         for o, t, f in zip(ORIGINS, targets, far)]}) == expected
    assert ask(records(origin=("f4", ORIGINS), target=("f4", targets),
                       max_distance=("f8", far))) == expected
    assert ask(ORIGINS, targets="6,6,6") == ask({"origins": ORIGINS, "targets": [6, 6, 6]})


@pytest.mark.parametrize("key, value, typed", [
    ("fields", ["distance", "triangle"], "distance,triangle"),
    ("fields", ["distance", "triangle"], "distance,+triangle"),
    ("fields", ["distance"], "distance"),
    ("fields", ["point"], "[%22point%22]"),
    ("max_distance", 5, "0.5e+1"),
    ("max_distance", 5, "5."),
    ("min_distance", 5, "%2B5"),
    ("cull", "front", "front"),
    ("mode", "count", "%22count%22"),
    ("skip_self", True, "True"),
    ("skip_self", True, "1"),
    ("skip_self", True, ""),
    ("transform", {"position": [-1, 0, 0], "scale": 10},
     "{%22scale%22:1e+1,%22position%22:{%22x%22:-1,%22y%22:0,%22z%22:0}}"),
])
def test_an_option_goes_in_the_body_the_query_string_or_both(daemon, key, value, typed):
    body = {"mesh": daemon.upload(CUBE), "rays": RAYS[:200] * [-1, -1, -1, 1, 1, 1]}
    expected = daemon.post("/raycast", {**body, key: value}).ok().body
    assert expected != daemon.post("/raycast", body).ok().body
    assert daemon.post(f"/raycast?{key}={typed}", body).ok().body == expected
    assert daemon.post(f"/raycast?{key}={typed}", {**body, key: value}).ok().body == expected


@pytest.mark.parametrize("pattern", ["[0-9]{12}", "[1-9][0-9]*e[0-9]+"])
def test_an_id_that_looks_like_a_number_is_an_id(daemon, pattern):
    files = (encode(CUBE) + b" " * padding for padding in itertools.count())
    file = next(each for each in files
                if re.fullmatch(pattern, hashlib.sha256(each).hexdigest()[:12]))
    prefix = daemon.upload(file)[:12]
    for body in {}, {"mesh": prefix}:
        reply = daemon.post("/raycast", {"rays": [[0.5, 0.5, 3, 0, 0, -1]], **body}, mesh=prefix)
        assert reply.ok().json()["hits"][0]["distance"] == 2
