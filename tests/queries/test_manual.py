import json
import re
import subprocess

import numpy as np

from harness import shapes
from harness.daemon import PATIENCE, ROOT


def test_the_commands_in_the_manual_work_as_printed(daemon, tmp_path):
    sample = shapes.as_ply(shapes.terrain(48, 6))
    daemon.upload(sample)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/sample.obj").write_bytes(sample)
    page = "".join((ROOT / f"docs/{name}.md").read_text()
                   for name in ("occlusion", "nearest", "viewer", "sensors"))
    script = "echo\n".join(re.findall(r"```sh\n(.*?)```", page, re.S))
    output = subprocess.run(["sh", "-ec", script.replace("http://127.0.0.1:8080", daemon.url)],
                            cwd=tmp_path, capture_output=True, check=True, timeout=PATIENCE).stdout
    sun, nearest, moved = (json.loads(line) for line in output.splitlines() if line)
    sun, nearest = sun["points"][0], nearest["points"][0]
    assert [hit["instance"] for hit in moved["hits"]] == [1, 0]
    assert 24 <= np.load(tmp_path / "depth.npy").reshape(480, 640)[240, 320]["depth"] <= 36
    assert b"element vertex 2160\n" in (tmp_path / "scans.ply").read_bytes()
    assert np.abs(np.fromfile(tmp_path / "field.f32", "<f4").reshape(64, 20, 64)).max() == 4
    assert sun == {"occlusion": 1 / 8} and 10 < nearest["distance"] < 26
    assert len(json.loads((tmp_path / "occlusion.json").read_text())["points"]) == 49 * 49
    assert (tmp_path / "baked.ply").read_bytes().startswith(b"ply\n")
    assert (tmp_path / "preview.png").read_bytes().startswith(b"\x89PNG")
