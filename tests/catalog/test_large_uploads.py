"""Files large enough to be hashed while they arrive."""
import gzip
import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from catalog.files import drop, height_in, listed, plate, sha256
from harness.daemon import Daemon, wait_until
from harness.raw import RawClient

pytestmark = pytest.mark.concurrent
heights = itertools.count(2000)
PART = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a.ply"\r\n\r\n'
FORM = {"Content-Type": "multipart/form-data; boundary=edge"}


def large_plate(height, size=2 << 20):
    file = plate(height, 200)
    return file.replace(b"end_header", b"comment".ljust(size - len(file) - 1) + b"\nend_header")


def hashers(daemon):
    """How many threads are following a body."""
    def is_hasher(name):
        try:
            return name.read_text() == "hasher\n"
        except OSError:
            return False
    return sum(map(is_hasher, Path(f"/proc/{daemon.process.pid}/task").glob("*/comm")))


@pytest.mark.parametrize("size", [(2 << 20) - 1, 2 << 20, (2 << 20) + 1])
@pytest.mark.parametrize("wrap, headers", [
    (bytes, {}),
    (lambda file: gzip.compress(file, 0), {}),
    (lambda file: gzip.compress(file, 0), {"Content-Encoding": "gzip"}),
    (lambda file: PART + file + b"\r\n--edge--\r\n", FORM),
    (lambda file: b"A preamble\r\n" + PART + file + b"\r\n--edge--\r\n", FORM),
], ids=["plain", "gzip", "encoded", "form", "form with a preamble"])
def test_the_id_is_the_hash_of_the_file_however_it_is_wrapped(daemon, size, wrap, headers):
    height = next(heights)
    file = large_plate(height, size)
    assert len(file) == size
    assert daemon.request("POST", "/meshes", wrap(file), headers).ok().json()["id"] == sha256(file)
    assert height_in(drop(daemon, mesh=sha256(file))) == height


def test_uploads_side_by_side_each_get_their_own_id(daemon):
    files = [large_plate(next(heights)) for _ in range(4)] * 2
    with ThreadPoolExecutor(len(files)) as pool:
        assert list(pool.map(daemon.upload, files)) == [sha256(file) for file in files]


def test_a_sender_may_pause_or_leave_halfway():
    file = large_plate(1)
    with Daemon("--threads", 2) as daemon:
        with RawClient(daemon) as leaving:
            leaving.begin("POST", "/meshes", {"Content-Length": len(file)})
            leaving.socket.sendall(file[:-1])
            wait_until(lambda: hashers(daemon) == 1)
        wait_until(lambda: hashers(daemon) == 0)
        assert listed(daemon) == []

        with RawClient(daemon) as pausing:
            pausing.begin("POST", "/meshes", {"Content-Length": len(file)})
            pausing.socket.sendall(file[:1_000_001])
            wait_until(lambda: hashers(daemon) == 1)
            pausing.socket.sendall(file[1_000_001:])
            assert pausing.reply().ok().json()["id"] == sha256(file)
