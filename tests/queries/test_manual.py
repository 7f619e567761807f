import json
import re
import subprocess

from harness import shapes
from harness.daemon import PATIENCE, ROOT


def test_the_commands_in_the_manual_work_as_printed(daemon, tmp_path):
    sample = shapes.as_ply(shapes.terrain(48, 6))
    daemon.upload(sample)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/sample.obj").write_bytes(sample)
    page = "".join((ROOT / f"docs/{name}.md").read_text()
                   for name in ("occlusion", "nearest", "viewer"))
    script = "echo\n".join(re.findall(r"```sh\n(.*?)```", page, re.S))
    output = subprocess.run(["sh", "-ec", script.replace("http://127.0.0.1:8080", daemon.url)],
                            cwd=tmp_path, capture_output=True, check=True, timeout=PATIENCE).stdout
    sun, nearest = (json.loads(line)["points"][0] for line in output.splitlines() if line)
    assert sun == {"occlusion": 1 / 8} and 10 < nearest["distance"] < 26
    assert len(json.loads((tmp_path / "occlusion.json").read_text())["points"]) == 49 * 49
    assert (tmp_path / "baked.ply").read_bytes().startswith(b"ply\n")
    assert (tmp_path / "preview.png").read_bytes().startswith(b"\x89PNG")
