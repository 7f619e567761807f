"""One row or instance with no value costs only itself."""
import json

import numpy as np
import pytest

from harness.shapes import CUBE, SQUARE

DOWN = [0.75, 0.25, 2, 0, 0, -1]


def warning_of(reply):
    (warning,) = json.loads(reply.headers["X-Octray-Warnings"])
    return warning


@pytest.mark.parametrize("column", range(6))
def test_a_ray_with_nan_misses(daemon, column):
    rays = np.tile(DOWN, (30_000, 1))
    rays[[7, 20_000], column] = np.nan
    for mode, field in ("closest", "hit"), ("any", "hit"), ("count", "count"):
        reply = daemon.post("/raycast", rays, mesh=daemon.upload(SQUARE), format="npy", mode=mode)
        assert np.flatnonzero(reply.ok().array()[field] == 0).tolist() == [7, 20_000]
        assert warning_of(reply).startswith("2 ")


def test_a_reply_with_misses_feeds_the_next_query(daemon):
    mesh = daemon.upload(SQUARE)
    first = daemon.post("/raycast", {"mesh": mesh, "rays": [DOWN, None, [9] * 6]}).ok()
    hits = first.json()["hits"]
    assert [hit["hit"] for hit in hits] == [True, False, False]
    assert warning_of(first).startswith("1 ")
    replies = {route: daemon.post(route, {"mesh": mesh, "points": hits}).ok()
               for route in ("/nearest", "/occlusion", "/interpolate")}
    assert all(warning_of(reply).startswith("2 ") for reply in replies.values())
    assert [row["hit"] for row in replies["/nearest"].json()["points"]] == [True, False, False]
    assert [row["occlusion"] for row in replies["/occlusion"].json()["points"]] == [0, None, None]
    assert replies["/interpolate"].json()["points"][0]["point"] == [0.75, 0.25, 0]


def test_a_whole_batch_has_no_warning(daemon):
    reply = daemon.post("/raycast", {"mesh": daemon.upload(SQUARE), "rays": [DOWN]}).ok()
    assert "X-Octray-Warnings" not in reply.headers


@pytest.mark.parametrize("scale", [0, [1, 1, 0]])
def test_a_singular_instance_keeps_its_index_and_is_never_met(daemon, scale):
    cube = daemon.upload(CUBE)
    instances = [{"mesh": cube, "transform": {"scale": scale, "position": [0, 0, 1.5]}},
                 {"mesh": cube}]
    scene = daemon.post("/scenes", {"instances": instances}).ok().json()["id"]
    for target in {"scene": scene}, {"instances": instances}:
        def ask(route, **options):
            return daemon.post(route, {**target, "format": "npy", **options}).ok().array()
        hit = ask("/raycast", rays=[DOWN])[0]
        assert (hit["instance"], hit["distance"]) == (1, 1)
        assert ask("/nearest", points=[[0, 0, 1.5]])["distance"] == [0.5]
        assert (ask("/scatter", count=100)["instance"] == 1).all()
        assert ask("/occlusion")["occlusion"][8:].tolist() == [0] * 8


def test_text_is_never_read_as_raw_numbers(daemon):
    text = b"0.5,0.25,2\n0.5,0.25,3.0\n"
    assert len(text) == 24
    reply = daemon.post("/nearest", text, mesh=daemon.upload(SQUARE), input="float32").ok()
    assert [row["distance"] for row in reply.json()["points"]] == [2, 3]
    assert "text" in warning_of(reply)
