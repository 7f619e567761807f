"""Whatever becomes of the converter costs one request a clear error, and nothing else."""
import os
import re
import shutil
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from convert.fbx import Fbx
from convert.helper import FAILURE, OUTPUT, OUTPUT_SIZE, WANT_MEMORY
from formats.reading import facts, refusal
from harness import shapes
from harness.daemon import BUILD, Daemon, wait_until

pytestmark = pytest.mark.concurrent

REAL = f"exec {BUILD / 'octray-convert'}"


def fbx(mesh=shapes.CUBE, name="node"):
    file = Fbx()
    file.mesh(file.node(name), mesh["vertices"], mesh["triangles"])
    return file.binary()


def say(kind, size, error=0):
    """The shell command that sends a message."""
    message = struct.pack("=IHHQqq", kind, error, 0, size, -1, -1)
    return "printf '" + "".join(f"\\{byte:03o}" for byte in message) + "'"


class Rig(Daemon):
    """A copy of the daemon, beside which a shell script stands for the converter."""

    def __init__(self, folder, *flags):
        self.script = folder / "octray-convert"
        os.mkfifo(folder / "silence")
        # The daemon's pipe stays open as descriptor 3, and the job never comes.
        self.stall = f"{REAL} 3<&0 <>{folder / 'silence'}"
        super().__init__(*flags, program=Path(shutil.copy(BUILD / "octrayd", folder)))

    def act(self, commands):
        self.script.write_text(f"#!/bin/sh\n{commands}\n")
        self.script.chmod(0o755)

    def children(self):
        found = []
        for path in Path("/proc").glob("[0-9]*"):
            if f"PPid:\t{self.process.pid}\n" in status_of(path):
                found.append(path)
        return found

    def start_stalled(self):
        """Returns the client's socket, and the real converter's folder in /proc."""
        self.act(self.stall)
        client = socket.create_connection((self.host, self.port))
        client.sendall(b"POST /meshes HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s"
                       % (len(fbx()), fbx()))
        return client, wait_until(lambda: [
            path for path in self.children()
            if re.search(r"octray-convert\n.*Seccomp:\t2", status_of(path), re.S)])[0]

    def assert_unharmed(self):
        wait_until(lambda: not self.children())
        wait_until(lambda: self.metrics()["octray_memory_reserved_bytes"] == 0)
        self.act(REAL)
        assert facts(self, fbx())["triangles"] == 12


def status_of(path):
    try:
        return (path / "status").read_text()
    except OSError:
        return ""


@pytest.mark.parametrize("commands, status, cause", [
    ("kill -SEGV $$", 422, "crashed on this file"),
    ("while :; do ulimit -St 1; done", 422, "seconds of CPU time"),
    ("kill -KILL $$", 503, "killed"),
    ("exit 127", 500, "library"),
    (f"while :; do {say(WANT_MEMORY, 1 << 20)}; done", 413, "--memory-budget"),
    (say(WANT_MEMORY, 2**64 - 1), 413, "--memory-budget"),
    (say(OUTPUT_SIZE, 1 << 40), 413, "--memory-budget"),
    (say(99, 0), 422, "broke down"),
    (say(FAILURE, 5000, 1), 422, "broke down"),
    (say(FAILURE, 0, 77), 422, "broke down"),
    (f"{say(OUTPUT_SIZE, 4)}; {say(OUTPUT, 5)}; echo 1234", 422, "broke down"),
    (f"{say(OUTPUT_SIZE, 4)}; {say(OUTPUT, 4)}; echo 1234", 422, "damaged"),
], ids=["crash", "spin", "killed", "no library", "appetite", "overflow", "huge output", "nonsense",
        "long message", "unknown error", "overrun", "no model"])
def test_a_converter_that_goes_wrong_costs_one_request(tmp_path, commands, status, cause):
    with Rig(tmp_path, "--memory-budget", "64M") as rig:
        rig.act(commands)
        refusal(rig, fbx(), status, cause)
        rig.assert_unharmed()


def test_a_missing_converter_is_named_and_other_formats_do_not_miss_it(tmp_path):
    with Rig(tmp_path) as rig:
        refusal(rig, fbx(), 500, "octray-convert", "No such file")
        assert facts(rig, shapes.CUBE)["triangles"] == 12
        rig.assert_unharmed()


def test_a_hang_ends_at_the_deadline(tmp_path):
    with Rig(tmp_path, "--deadline", 2) as rig:
        rig.act(rig.stall)
        refusal(rig, fbx(), 504, "--deadline")
        rig.assert_unharmed()


def test_the_converter_is_bounded_and_ends_when_its_client_leaves(tmp_path):
    with Rig(tmp_path) as rig:
        client, converter = rig.start_stalled()
        limits = r"cpu time +20 .*data size +\d{7} .*core file size +0 "
        wait_until(lambda: re.search(limits, (converter / "limits").read_text(), re.S))
        assert sorted(os.listdir(converter / "fd")) == ["0", "1", "2", "3"]
        assert b"PATH=" not in (converter / "environ").read_bytes()
        assert facts(rig, shapes.CUBE)["triangles"] == 12
        client.close()
        start = time.monotonic()
        wait_until(lambda: not converter.exists())
        assert time.monotonic() - start < 10
        rig.assert_unharmed()


def test_the_converter_dies_with_the_daemon(tmp_path):
    with Rig(tmp_path) as rig:
        client, converter = rig.start_stalled()
        rig.kill()
        client.close()
        assert wait_until(lambda: not re.search(r"State:\t[RSD]", status_of(converter)))


def test_a_small_budget_has_room_for_small_files_at_once_but_not_for_a_large_one():
    with Daemon("--memory-budget", "32M") as daemon, ThreadPoolExecutor(4) as clients:
        files = [fbx(name=f"node{i}") for i in range(24)]
        assert len(set(clients.map(daemon.upload, files))) == 24
        large = Fbx()
        large.mesh(large.node(), shapes.CUBE["vertices"], [[0, 1, 2]] * 500_000)
        assert refusal(daemon, large.binary(), 413, "--memory-budget")["limit"] == "memory"
