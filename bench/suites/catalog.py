"""What a large store costs at start-up, and what the cache and a scene cost in memory."""
import hashlib
import random
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Iterator

import numpy as np

from harness import shapes
from harness.daemon import BUILD, Daemon, Endpoint
from measure import Row, Setup

MEGABYTE = 1e6
RAYS = np.random.default_rng(1).uniform(-1, 1, (1000, 6))


def fill_store(store: Path, count: int) -> str:
    """Uploads one mesh, whose ID it gives, and writes the others straight into the folder."""
    def numbered(number: int) -> bytes:
        return b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n# %d\n" % number

    with Daemon(data_dir=store) as daemon:
        first = daemon.upload(numbered(0))
        template = daemon.get(f"/meshes/{first}").body.decode()
    for number in range(1, count):
        mesh = hashlib.sha256(numbered(number)).hexdigest()
        summary = template.replace(first, mesh)
        seal = hashlib.sha256(summary.encode()).hexdigest()
        shard = store / "meshes" / mesh[:2]
        shard.mkdir(exist_ok=True)
        (shard / mesh).write_bytes(numbered(number))
        (shard / f"{mesh}.json").write_text(f'{{"sha256":"{seal}","summary":{summary}}}\n')
    return first


def seconds_to_first_hit(store: Path, mesh: str) -> float:
    """Waits on a pipe, since `Daemon` polls too slowly to time a start."""
    command = [str(BUILD / "octrayd"), "--quiet", "--port=0", "--store-size=1T",
               f"--data-dir={store}"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          text=True) as process:
        try:
            assert process.stdout
            port = int(process.stdout.readline().rpartition(":")[2])
            Endpoint(port).post("/raycast", RAYS[:1], mesh=mesh).ok()
            return time.perf_counter() - start
        finally:
            process.terminate()


def start_up(setup: Setup) -> Row:
    count = 1000 if setup.quick else 100_000
    with tempfile.TemporaryDirectory(prefix="octray-bench-") as scratch:
        stores = Path(scratch, "large"), Path(scratch, "small")
        mesh = fill_store(stores[0], count)
        fill_store(stores[1], 1)
        large, small = np.median(
            [[[seconds_to_first_hit(store, mesh) for store in stores] for _ in range(9)]
             for _ in range(setup.rounds)], axis=1).T
    return Row(f"Start to first hit, with {count:,} stored meshes against one", list(large / small),
               must=1.25, lower_is_better=True,
               note=f"{np.median(large) * 1e3:.3g} ms against {np.median(small) * 1e3:.3g}")


def churn(setup: Setup) -> Iterator[Row]:
    """Four clients query, delete and upload meshes that would fill the cache several times."""
    bound = (32 if setup.quick else 256) << 20
    sides = np.linspace(60, 140, 24) if setup.quick else np.linspace(100, 400, 40)
    files = [shapes.as_ply(shapes.terrain(int(side), 10)) for side in sides]
    with Daemon("--cache-size", bound, "--quiet") as daemon:
        idle = daemon.memory()
        meshes = [daemon.upload(file) for file in files]

        def client(seed: int) -> None:
            for place in random.Random(seed).sample(range(len(files)), 20):
                if place % 4 == 0:
                    daemon.request("DELETE", f"/meshes/{meshes[place]}")
                while (reply := daemon.post("/raycast", RAYS, mesh=meshes[place])).status == 404:
                    daemon.upload(files[place])
                reply.ok()

        held = []
        for turn in range(setup.rounds):
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(client, range(4 * turn, 4 * turn + 4)))
            held.append(daemon.memory() - idle)
        evictions = daemon.metrics()["octray_cache_evictions_total"]
        peak = daemon.memory("VmHWM") - idle
    yield Row("Memory held after churn, over --cache-size", [size / bound for size in held],
              must=1.0, lower_is_better=True,
              note=f"a bound of {bound / MEGABYTE:.0f} MB; {evictions:.0f} evictions; "
                   f"{peak / MEGABYTE:.0f} MB at the peak, with four builds under way")


def forest(setup: Setup) -> Row:
    tree = shapes.as_ply(shapes.torus(280, 125, bumps=0.1))
    count, held, peaks = 100_000, [], []
    for _ in range(1 if setup.quick else setup.rounds):
        with Daemon("--quiet") as daemon:
            ground = daemon.upload(shapes.moved(shapes.SQUARE, 1000, [-500, -500, 0]))
            mesh = daemon.upload(tree)
            daemon.post("/raycast", RAYS, mesh=mesh).ok()
            alone = daemon.memory()
            places = daemon.post("/scatter", mesh=ground, count=count,
                                 orient={"yaw": [0, 360], "scale": [0.5, 2]}).ok().body
            scene = daemon.post("/scenes", places, mesh=mesh).ok().json()
            assert scene["triangles"] == 70_000 * count
            daemon.post("/raycast", RAYS, scene=scene["id"]).ok()
            held.append((daemon.memory() - alone) / MEGABYTE)
            peaks.append((daemon.memory("VmHWM") - alone) / MEGABYTE)
    return Row("MB for 100,000 instances of a 70,000-triangle mesh, beyond that mesh", held,
               must=50, lower_is_better=True,
               note=f"resident; {max(peaks):.0f} MB while their JSON is read")


def run(setup: Setup) -> Iterator[Row]:
    yield start_up(setup)
    yield from churn(setup)
    yield forest(setup)
