"""What the daemon itself spends on ray batches: JSON against cJSON, more workers, and memory.

The Python client sends no JSON rows and slices large batches, so these go as ready-made bytes. The
client suite has the rays as a user gets them.
"""
import ctypes
import ctypes.util
import http.client
import os
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Iterator

import numpy as np

import workloads
from harness.daemon import Daemon, encode
from measure import Row, Setup, interleave, speedup


class Caster:
    """A kept connection to a daemon that has the mesh."""

    def __init__(self, daemon: Daemon, mesh: Path) -> None:
        self.path = f"/raycast?mesh={daemon.upload(mesh.read_bytes())}"
        self.connection = http.client.HTTPConnection("127.0.0.1", daemon.port)
        self.server_seconds = 0.0

    def post(self, body: Any, query: str = "", room: Any = None) -> Any:
        """The reply's bytes, in `room` or else in a fresh array."""
        self.connection.request("POST", self.path + query, body)
        reply = self.connection.getresponse()
        assert reply.status == 200, reply.read()
        size = int(reply.headers["Content-Length"])
        received = np.empty(size, np.uint8) if room is None else room[:size]
        assert reply.readinto(received.data) == len(received)
        timings = re.findall(r"dur=([\d.]+)", reply.headers["Server-Timing"])
        self.server_seconds = sum(map(float, timings)) / 1e3
        return received


def as_json(rays: Any) -> bytes:
    """With all the digits of a double, as Python and JavaScript write them."""
    row = '{"origin":[%r,%r,%r],"direction":[%r,%r,%r]}'
    return ('{"rays":[%s]}' % ",".join(row % tuple(ray) for ray in rays.tolist())).encode()


def cjson_seconds(requests: list[bytes], replies: list[bytes], rounds: int) -> Iterator[float]:
    """The time to parse the requests and print the replies, a thread for each pair. Building the
    replies' trees and freeing anything are left out, in cJSON's favour."""
    cjson = ctypes.CDLL(ctypes.util.find_library("cjson"))
    for function in cjson.cJSON_Parse, cjson.cJSON_PrintUnformatted:
        function.restype = ctypes.c_void_p

    def parse(text: bytes) -> ctypes.c_void_p:
        tree = ctypes.c_void_p(cjson.cJSON_Parse(text))
        assert tree
        return tree

    def handle(request: bytes, reply: ctypes.c_void_p) -> tuple[ctypes.c_void_p, int]:
        return parse(request), cjson.cJSON_PrintUnformatted(reply)

    trees = [parse(reply) for reply in replies]
    try:
        with ThreadPoolExecutor(len(requests)) as pool:
            for _ in range(rounds):
                start = time.perf_counter()
                results = list(pool.map(handle, requests, trees))
                seconds = time.perf_counter() - start
                for tree, text in results:
                    cjson.cJSON_Delete(tree)
                    cjson.cJSON_free(ctypes.c_void_p(text))
                yield seconds
    finally:
        for tree in trees:
            cjson.cJSON_Delete(tree)


def against_cjson(caster: Caster, halves: list[bytes], whole: bytes, threads: int,
                  rounds: int) -> Row:
    requests = halves if threads == 2 else [whole]
    replies = [caster.post(request).tobytes() for request in requests]
    ours, theirs = [], []
    for seconds in cjson_seconds(requests, replies, rounds):
        theirs.append(seconds)
        ours += interleave(1, {"ours": lambda: caster.post(whole)})["ours"]
    return speedup(f"JSON against cJSON's parse and print alone, threads: {threads}", ours, theirs,
                   must=6, aim=12)


def scaling(mesh: Path, bodies: dict[str, Any], rounds: int) -> Iterator[Row]:
    cores = len(os.sched_getaffinity(0))
    with Daemon("--threads", 1) as one, Daemon("--threads", cores) as many:
        casters = Caster(one, mesh), Caster(many, mesh)
        for name, body in bodies.items():
            seconds: tuple[list[float], ...] = [], []
            for _ in range(rounds + 1):
                for caster, taken in zip(casters, seconds):
                    caster.post(body, f"&format={name.lower()}")
                    taken.append(caster.server_seconds)
            yield speedup(f"{name} in the server, {cores} workers against one", seconds[1][1:],
                          seconds[0][1:], must=0.8 * cores, aim=0.95 * cores)


def peak_rise(daemon: Daemon, caster: Caster, body: Any, query: str) -> tuple[int, int]:
    """How far a fresh daemon's first request raises its peak memory, and the reply's size."""
    process = Path(f"/proc/{daemon.process.pid}")

    def peak() -> int:
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0])

    (process / "clear_refs").write_text("5")  # lowers the peak to what is resident now
    before, size = peak(), len(caster.post(body, query))
    return peak() - before, size


def memory(mesh: Path, name: str, body: Any) -> Row:
    with Daemon() as daemon:
        rise, size = peak_rise(daemon, Caster(daemon, mesh), body, f"&format={name.lower()}")
    size += len(body)
    return Row(f"{name} peak memory over body plus reply", [rise / size], must=3,
               lower_is_better=True, note=f"{rise / 1e6:.0f} MB against {size / 1e6:.0f}")


def growth(mesh: Path, rays: Any, rounds: int) -> Iterator[Row]:
    few, many, query = encode(rays), encode(np.tile(rays, (10, 1))), "&format=npy"
    with Daemon("--client-timeout", 600) as first, Daemon() as second:
        small, large = Caster(first, mesh), Caster(second, mesh)
        small_rise = peak_rise(first, small, few, query)[0]
        large_rise, size = peak_rise(second, large, many, query)
        room = np.ones(size, np.uint8)  # keeps the client's own page faults out of the times
        seconds = interleave(rounds, {"few": lambda: small.post(few, query, room),
                                      "many": lambda: large.post(many, query, room)})
    yield Row("Ten times the rays: time", [b / a for a, b in zip(seconds["few"], seconds["many"])],
              must=13, lower_is_better=True,
              note="{many:.3g} s against {few:.3g}".format(
                  **{name: statistics.median(each) for name, each in seconds.items()}))
    yield Row("Ten times the rays: memory", [large_rise / small_rise], must=11,
              lower_is_better=True)


def run(setup: Setup) -> Iterator[Row]:
    path = setup.meshes[0]
    points = workloads.read_mesh(path)["vertices"]
    rays = workloads.random_rays(points.min(axis=0), points.max(axis=0),
                                 10_000 if setup.quick else 1_000_000)
    bodies: dict[str, Any] = {"NPY": encode(rays), "JSON": as_json(rays)}
    halves = [as_json(half) for half in np.array_split(rays, 2)]
    for threads in 1, 2:
        with Daemon("--threads", threads, "--client-timeout", 600) as daemon:
            yield against_cjson(Caster(daemon, path), halves, bodies["JSON"], threads, setup.rounds)
    yield from scaling(path, bodies, setup.rounds)
    yield from (memory(path, name, body) for name, body in bodies.items())
    yield from growth(path, rays, setup.rounds)
