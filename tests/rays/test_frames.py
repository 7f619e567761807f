"""Instances beside a stored scene, and meshes that deform, against the same things stored whole."""
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from harness import shapes
from rays.foliage import CARD, LEFT_HALF, png, textured
from rays.truth import random_rays, table

RING = shapes.torus(12, 8, bumps=0.1)
RAYS = random_rays(1500, seed=4, reach=6)
QUERIES = [
    ("/raycast", {"rays": RAYS}),
    ("/raycast", {"rays": RAYS, "mode": "all", "exclude": {"instances": [1]}}),
    ("/raycast", {"camera": {"position": [1, 2, 14], "target": [0, 0, 0],
                             "width": 64, "height": 40}}),
    ("/nearest", {"points": RAYS[:300, :3], "fields": ["signed_distance", "instance", "triangle"]}),
    ("/occlusion", {"points": RAYS[:50], "samples": 64}),
    ("/scatter", {"count": 200, "fields": ["point", "instance", "smooth_normal"]}),
]


def strewn(mesh, count, seed, reach=5):
    random = np.random.default_rng(seed)
    return [{"mesh": mesh, "transform": {"position": random.uniform(-reach, reach, 3),
                                         "rotation": random.normal(size=4), "scale": 0.6}}
            for _ in range(count)]


def store(daemon, instances):
    return daemon.post("/scenes", {"instances": instances}).ok().json()["id"]


def listings(daemon):
    return [daemon.get(path, limit=1000).ok().body for path in ("/meshes", "/scenes")]


def answers(daemon, subject, queries=QUERIES):
    return [daemon.post(path, {**subject, **body}, format="npy").ok().body
            for path, body in queries]


@pytest.mark.parametrize("still, moving, reach", [
    (1, 9, 5), (80, 0, 5), (80, 1, 5), (80, 10, 5), (80, 30, 5), (80, 5, 500), (80, 5, 1e12)])
def test_instances_follow_those_of_the_scene(kernel, still, moving, reach):
    base = strewn(kernel.upload(RING), still, seed=1)
    scene = store(kernel, base)
    before = answers(kernel, {"scene": scene}, QUERIES[:1])
    for seed in (2, 3):
        added = strewn(kernel.upload(shapes.CUBE), moving, seed, reach)
        assert (answers(kernel, {"scene": scene, "instances": added})
                == answers(kernel, {"instances": base + added}))
    assert answers(kernel, {"scene": scene}, QUERIES[:1]) == before


@pytest.mark.concurrent
def test_frames_on_one_scene_at_once_see_only_their_own(daemon):
    base = strewn(daemon.upload(RING), 80, seed=1)
    scene, cube = store(daemon, base), daemon.upload(shapes.CUBE)
    frames = [strewn(cube, seed % 9, seed, reach=5 * 3**(seed % 3)) for seed in range(24)]
    cast = partial(answers, daemon, queries=QUERIES[:1])
    with ThreadPoolExecutor(4) as pool:
        together = pool.map(lambda added: cast({"scene": scene, "instances": added}), frames)
    assert list(together) == [cast({"instances": base + added}) for added in frames]


def test_a_deformed_mesh_answers_as_if_it_were_uploaded_and_stores_nothing(daemon):
    bent = RING["vertices"] * [3, 5, 2] + np.sin(3 * RING["vertices"][:, ::-1])
    ring = daemon.upload({**RING, "normals": np.tile([0, 1, 0], (len(bent), 1))})
    base, move = strewn(ring, 20, seed=5), {"position": [1, 0, 0]}
    truth = answers(daemon, {"instances": [
        *base, {"mesh": daemon.upload({**RING, "vertices": bent}), "transform": move}, base[0]]})
    frame = {"scene": store(daemon, base),
             "instances": [{"mesh": ring, "vertices": bent, "transform": move}, base[0]]}
    listed = listings(daemon)
    assert answers(daemon, frame) == truth
    assert listings(daemon) == listed


def test_a_deformed_leaf_keeps_its_holes_and_colours(daemon):
    leaf = {"mesh": daemon.upload(textured(CARD, png(LEFT_HALF))),
            "vertices": np.multiply(CARD["vertices"], 10)}
    rows = table(daemon, {"instances": [leaf], "origins": [[2, 5, 1], [8, 5, 1]],
                          "directions": [0, 0, -1]}, fields="hit,albedo")
    assert rows["hit"].tolist() == [True, False]
    assert rows["albedo"][0] == pytest.approx([0, 200 / 255, 0, 1], abs=1e-4)


def test_the_wrong_number_of_vertices_is_pointed_at(daemon):
    cube = {"mesh": daemon.upload(shapes.CUBE)}
    problem = daemon.post("/raycast", {
        "instances": [cube, {**cube, "vertices": np.eye(3)}], "rays": RAYS[:1]}).problem(422)
    assert problem["pointer"] == "/instances/1/vertices" and "has 8 vertices" in problem["detail"]


def test_a_stored_scene_cannot_deform(daemon):
    instance = {"mesh": daemon.upload(shapes.CUBE), "vertices": shapes.CUBE["vertices"]}
    assert "vertices" in daemon.post("/scenes", {"instances": [instance]}).problem(422)["detail"]
