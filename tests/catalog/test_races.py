"""Each race between a look at the store and another daemon's change, forced."""
import pytest

from catalog.files import drop, height_in, plate, sha256, stored_files
from harness.daemon import Daemon
from harness.slow_disk import SlowDisk

pytestmark = pytest.mark.unsanitized
FILE = plate(3)
MESH = sha256(FILE)


@pytest.fixture
def pair(tmp_path):
    disk = SlowDisk(tmp_path)
    with (Daemon(data_dir=tmp_path / "store", env=disk.env) as held,
          Daemon(data_dir=tmp_path / "store") as other):
        yield disk, held, other
        assert held.metrics()["octray_store_damaged_total"] == 0


@pytest.mark.parametrize("comes_back", [False, True])
def test_a_delete_between_a_querys_look_and_its_read(pair, comes_back):
    disk, held, other = pair
    other.upload(FILE)
    with disk.holding(held, "/scatter", {"mesh": MESH, "count": 1}) as query:
        other.request("DELETE", f"/meshes/{MESH}").ok()
        if comes_back:
            other.upload(FILE)
    with query:
        assert query.reply().status == (200 if comes_back else 404)


def test_a_delete_between_a_known_uploads_look_and_its_answer(pair):
    disk, held, other = pair
    other.upload(FILE)
    with disk.holding(held, "/meshes", FILE) as upload:
        other.request("DELETE", f"/meshes/{MESH}").ok()
    with upload:
        assert upload.reply().status == 201
    assert height_in(drop(other, mesh=MESH)) == 3


def test_the_same_upload_between_a_new_uploads_look_and_its_write(pair):
    disk, held, other = pair
    with disk.holding(held, "/meshes?name=second", FILE) as upload:
        assert other.post("/meshes", FILE, name="first").status == 201
    with upload:
        reply = upload.reply()
    assert (reply.status, reply.json()["name"]) == (200, "first")
    assert len(stored_files(held.data_dir)) == 2
