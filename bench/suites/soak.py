"""Mixed traffic for ten minutes (or OCTRAY_SOAK_SECONDS), on a cache too small for its meshes.
Every answer must equal that of an undisturbed daemon on one thread, and memory must stay flat."""
import gzip
import os
import random
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Iterator

import numpy as np

from harness import shapes
from harness.daemon import Daemon, Reply, encode
from harness.raw import RawClient
from harness.workloads import occlusion_inside
from measure import Row, Setup

CLIENTS = 6
MESHES = 6


@dataclass
class Question:
    path: str
    body: Any
    expected: Reply


def upload_lasting(daemon: Daemon) -> list[str]:
    """Query strings that name each mesh, and a scene of them all."""
    meshes = [daemon.upload(shapes.as_ply(shapes.torus(60 + 30 * i, 60, bumps=0.1)))
              for i in range(MESHES)]
    scene = daemon.post("/scenes", {"instances": [
        {"mesh": mesh, "transform": {"position": [0, i / 2, 0]}} for i, mesh in enumerate(meshes)]})
    return [f"mesh={mesh}" for mesh in meshes] + [f"scene={scene.ok().json()['id']}"]


def prepare_questions(reference: Daemon) -> list[Question]:
    rays = np.random.default_rng(1).uniform(-1.5, 1.5, (200_000, 6)).astype(np.float32)
    kinds: list[tuple[str, Any]] = [
        ("/raycast?", {"rays": rays[:1]}),
        ("/raycast?format=npy&", rays),
        ("/raycast?mode=all&format=csv&", gzip.compress(encode({"rays": rays[:3000]}) or b"")),
        ("/raycast?", {"rays": [[0, 0, 0, 0, 0, 0]]}),
        ("/scatter?format=npy&", {"count": 50_000}),
        ("/scatter?", {"count": 500, "distribution": "even"}),
        ("/nearest?fields=signed_distance&", rays[:2000, :3].copy()),
        ("/occlusion?samples=64&", rays[:1000]),
    ]
    return [Question(path + target, encode(body), reference.post(path + target, body))
            for target in upload_lasting(reference) for path, body in kinds]


def ask(daemon: Daemon, question: Question) -> str:
    reply, expected = daemon.post(question.path, question.body), question.expected
    if reply.status == 503:
        return "refused"
    return "right" if (reply.status, reply.body) == (expected.status, expected.body) else "wrong"


def pass_through(daemon: Daemon, height: float) -> str:
    """Uploads a new floor at that height, finds it there, and deletes it."""
    floor = shapes.as_ply(shapes.moved(shapes.terrain(40, 0), offset=[0, height, 0]))
    mesh = daemon.upload(floor)
    hit = daemon.post("/raycast", {"mesh": mesh, "rays": [[3.3, 0, 3.4, 0, 1, 0]]}).ok().json()
    daemon.request("DELETE", f"/meshes/{mesh}").ok()
    gone = daemon.get(f"/meshes/{mesh}").status == 404
    return "right" if gone and abs(hit["hits"][0]["distance"] - height) < 1e-5 * height else "wrong"


def walk_away(daemon: Daemon, cube: str, choice: random.Random) -> str:
    with RawClient(daemon) as client:
        if choice.random() < 0.5:
            client.post("/occlusion", occlusion_inside(cube))
        else:
            client.begin("POST", "/meshes", {"Content-Length": choice.choice([10**7, 10**12])})
            client.socket.sendall(bytes(10**6))
    return "abandoned"


def act(daemon: Daemon, questions: list[Question], end: float, client: int) -> Counter[str]:
    choice = random.Random(client)
    cube = daemon.upload(shapes.CUBE)
    outcomes: Counter[str] = Counter()
    while time.monotonic() < end:
        draw = choice.random()
        if draw < 0.02:
            outcomes[walk_away(daemon, cube, choice)] += 1
        elif draw < 0.1:
            outcomes[pass_through(daemon, 1 + client + CLIENTS * outcomes.total())] += 1
        else:
            outcomes[ask(daemon, choice.choice(questions))] += 1
    return outcomes


def run(setup: Setup) -> Iterator[Row]:
    seconds = float(os.environ.get("OCTRAY_SOAK_SECONDS", 5 if setup.quick else 600))
    with Daemon("--threads", 1) as reference:
        questions = prepare_questions(reference)
        cache_size = int(reference.metrics()["octray_cache_bytes"]) * 2 // 3
    with Daemon("--cache-size", cache_size) as daemon, ThreadPoolExecutor(CLIENTS) as pool:
        upload_lasting(daemon)
        end = time.monotonic() + seconds
        clients = [pool.submit(act, daemon, questions, end, i) for i in range(CLIENTS)]
        resident = []
        while time.monotonic() < end:
            resident.append(daemon.memory() / 2**20)
            time.sleep(0.05)
        outcomes = sum((client.result() for client in clients), Counter[str]())
        builds = daemon.metrics()["octray_builds_total"]

    tally = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    yield Row(f"Wrong answers in a soak of {seconds:g} s", [outcomes["wrong"]], must=0,
              lower_is_better=True, note=f"{tally}; {builds:,.0f} builds")
    fifth = len(resident) // 5
    early, late = statistics.median(resident[fifth:2 * fifth]), statistics.median(resident[-fifth:])
    yield Row("Resident memory in the last fifth, against the second", [late / early], must=1.1,
              lower_is_better=True, note=f"{late:.0f} MiB against {early:.0f}")
