"""The commands in docs/store.md work as typed."""
import re
import subprocess

from catalog.files import listed
from harness.daemon import ROOT, Daemon


def test_the_commands_store_a_floor_and_two_scenes(tmp_path):
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/store.md").read_text(), re.S))
    with Daemon() as daemon:
        output = subprocess.check_output(
            ["bash", "-ec", script.replace("localhost:8080", daemon.url)], cwd=tmp_path, text=True)
        assert '"status"' not in output
        assert [mesh["name"] for mesh in listed(daemon)] == ["floor.obj"]
        assert sorted(scene["instances"] for scene in listed(daemon, "scenes")) == [2, 50]
