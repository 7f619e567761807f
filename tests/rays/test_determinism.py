"""Equal requests give equal bytes."""
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from harness.daemon import Daemon, encode
from harness.shapes import CUBE, torus
from rays.truth import corners, random_rays, table

RING = torus(40, 16, bumps=0.1)
RAYS = random_rays(5000, seed=8)
RAYS[::2, 3:] = np.resize(corners(RING), (2500, 3)) - RAYS[::2, :3]  # ties, at vertices
JSON = encode({"rays": RAYS})
CAMERA = {"camera": {"position": [0, 3, 0], "target": [0, 0, 0], "width": 70, "height": 50}}


def requests(daemon):
    ring, cube = daemon.upload(RING), daemon.upload(CUBE)
    instances = [{"mesh": mesh, "transform": {"position": [x, 0, 0], "rotation": [x, 0, 1, 2]}}
                 for x in (0, 0, 0.5) for mesh in (ring, cube)]
    scene = daemon.post("/scenes", {"instances": instances}).ok().json()["id"]
    return [(body, {**target, "mode": mode, "format": form, "precision": "float64"})
            for target in ({"mesh": ring}, {"scene": scene})
            for body, mode, form in [(JSON, "closest", "json"), (JSON, "all", "npy"),
                                     (RAYS, "all", "csv"), (RAYS, "any", "raw"),
                                     (RAYS, "count", "json"), (CAMERA, "closest", "ply")]]


def replies(daemon, asked, clients=1):
    with ThreadPoolExecutor(clients) as pool:
        return list(pool.map(lambda each: daemon.post("/raycast", each[0], **each[1]).ok().body,
                             asked))


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """A store, requests on it, and what one portable worker answered."""
    store = tmp_path_factory.mktemp("store")
    with Daemon("--threads", 1, data_dir=store, env={"OCTRAY_ISA": "portable"}) as daemon:
        asked = requests(daemon)
        return store, asked, replies(daemon, asked)


def test_on_every_kernel(kernel, reference):
    assert replies(kernel, requests(kernel)) == reference[2]


@pytest.mark.concurrent
@pytest.mark.parametrize("threads", [1, 2, 7])
def test_after_a_restart_on_any_number_of_threads(reference, threads):
    store, asked, expected = reference
    with Daemon("--threads", threads, data_dir=store) as daemon:
        assert replies(daemon, asked, clients=4) == expected


def test_a_ray_gives_the_same_record_alone_or_in_any_batch(daemon):
    mesh = daemon.upload(RING)
    whole = table(daemon, RAYS, mesh=mesh)
    parts = [table(daemon, part, mesh=mesh) for part in np.split(RAYS, [1, 2, 9, 40, 1065])]
    assert np.concatenate(parts).tobytes() == whole.tobytes()
