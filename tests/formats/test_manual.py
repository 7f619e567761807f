"""The commands in docs/formats.md work as typed."""
import re
import subprocess

from catalog.files import listed
from harness.daemon import ROOT, Daemon


def test_the_commands_store_a_file_a_bundle_and_a_heightmap(tmp_path):
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/formats.md").read_text(), re.S))
    with Daemon() as daemon:
        script = script.replace("http://127.0.0.1:8080", daemon.url)
        subprocess.check_output(["bash", "-ec", script], cwd=tmp_path)
        found = {mesh["name"]: (mesh["materials"], mesh["warnings"]) for mesh in listed(daemon)}
    assert found == {None: ([], []), "wall.obj": (["brick"], []), "hills.png": ([], [])}
