"""Small requests: how many a second, and how long they take while the workers are saturated."""
import contextlib
import http.client
import re
import statistics
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Iterator

import numpy as np

from harness.daemon import Daemon, encode
from measure import Row, Setup

PROBES_A_SECOND = 200
PROBE_CLIENTS = 8
BATCH_CLIENTS = 3  # so that one batch is being traced while the others are on the wire


def random_rays(bounds: Any, count: int) -> Any:
    random = np.random.default_rng(1)
    low, high = np.array(bounds["min"]), np.array(bounds["max"])
    rays = random.random((count, 6), np.float32)
    rays[:, :3] = low + rays[:, :3] * (high - low)
    rays[:, 3:] -= 0.5
    return rays


def requests_a_second(url: str, seconds: int, *options: str) -> float:
    report = subprocess.check_output(["wrk", "-t1", "-c32", f"-d{seconds}s", *options, url],
                                     text=True)
    if "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(report)
    return float(re.findall(r"Requests/sec:\s*(\S+)", report)[0])


def compare_with_health(daemon: Daemon, one_ray: bytes, scratch: Path, setup: Setup) -> Row:
    script = scratch / "one_ray.lua"
    script.write_text(f'wrk.method = "POST"\nwrk.body = [==[{one_ray.decode()}]==]\n')
    seconds = 1 if setup.quick else 2
    rates = [(requests_a_second(f"{daemon.url}/raycast", seconds, "-s", str(script)),
              requests_a_second(f"{daemon.url}/healthz", seconds)) for _ in range(setup.rounds)]
    rays, health = (statistics.median(column) for column in zip(*rates))
    return Row("One-ray requests a second, against `/healthz`", [a / b for a, b in rates],
               must=0.6, aim=0.85, note=f"{rays:,.0f} against {health:,.0f}")


def send_batch(url: str, batch: Path) -> float:
    """Through curl, so that moving it takes no time from the interpreter that probes."""
    start = time.perf_counter()
    subprocess.run(["curl", "-sSf", "-X", "POST", "-T", batch, url], stdout=subprocess.DEVNULL,
                   check=True)
    return time.perf_counter() - start


@contextlib.contextmanager
def saturating(url: str, batch: Path) -> Iterator[None]:
    stop = threading.Event()

    def keep_sending() -> None:
        while not stop.is_set():
            send_batch(url, batch)

    with ThreadPoolExecutor(BATCH_CLIENTS) as clients:
        running = [clients.submit(keep_sending) for _ in range(BATCH_CLIENTS)]
        try:
            yield
        finally:
            stop.set()
        for client in running:
            client.result()


def probe(daemon: Daemon, one_ray: bytes, expected: bytes, moments: Any) -> list[float]:
    """Times each request from when it was due, so a stall counts against all that it delays."""
    latencies = []
    with contextlib.closing(http.client.HTTPConnection(daemon.host, daemon.port)) as connection:
        for due in moments:
            time.sleep(max(0, due - time.perf_counter()))
            connection.request("POST", "/raycast", one_ray)
            if connection.getresponse().read() != expected:
                raise RuntimeError("a one-ray request got another answer under load")
            latencies.append(time.perf_counter() - due)
    return latencies


def probe_p99(daemon: Daemon, one_ray: bytes, seconds: int) -> float:
    """Clients take turns, so that requests arrive at a steady rate whatever the last one took."""
    expected = daemon.post("/raycast", one_ray).ok().body
    moments = time.perf_counter() + 0.1 + np.arange(seconds * PROBES_A_SECOND) / PROBES_A_SECOND
    with ThreadPoolExecutor(PROBE_CLIENTS) as clients:
        turns = [clients.submit(probe, daemon, one_ray, expected, moments[i::PROBE_CLIENTS])
                 for i in range(PROBE_CLIENTS)]
    return float(np.percentile(np.concatenate([turn.result() for turn in turns]), 99))


def compare_with_batch(daemon: Daemon, one_ray: bytes, url: str, batch: Path, setup: Setup) -> Row:
    alone = min(send_batch(url, batch) for _ in range(3))
    with saturating(url, batch):
        p99s = [probe_p99(daemon, one_ray, 1 if setup.quick else 6) for _ in range(setup.rounds)]
    return Row("One-ray p99 under saturating batches, as a share of a lone batch's time",
               [p99 / alone for p99 in p99s], must=1 / 50, lower_is_better=True,
               note=f"{statistics.median(p99s) * 1e3:.3g} ms against {alone * 1e3:.0f}")


def run(setup: Setup) -> Iterator[Row]:
    with Daemon() as daemon, tempfile.TemporaryDirectory(prefix="octray-load-") as folder:
        summary = daemon.post("/meshes", setup.meshes[0].read_bytes()).ok().json()
        low, high = (np.array(summary["bounds"][end]) for end in ["min", "max"])
        target = daemon.post("/scatter", {"mesh": summary["id"], "count": 1}).ok().json()
        origin = np.round(2 * high - low, 3)
        direction = np.round(target["points"][0]["point"] - origin, 4)
        one_ray = encode({"mesh": summary["id"],
                          "rays": [{"origin": origin, "direction": direction}]}) or b""
        if not daemon.post("/raycast", one_ray).ok().json()["hits"][0]["hit"]:
            raise RuntimeError("the ray misses, which would make its reply cheaper")
        yield compare_with_health(daemon, one_ray, Path(folder), setup)

        batch = Path(folder) / "batch.npy"
        np.save(batch, random_rays(summary["bounds"], 10**5 if setup.quick else 10**7))
        url = f"{daemon.url}/raycast?mesh={summary['id']}&format=npy"
        yield compare_with_batch(daemon, one_ray, url, batch, setup)
