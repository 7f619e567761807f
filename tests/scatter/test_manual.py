"""The commands in docs/placement.md work as typed."""
import csv
import json
import re
import subprocess
import sys

import numpy as np

from harness.daemon import PATIENCE, ROOT
from scatter.truth import least_spacing


def test_the_guide_plants_a_forest_and_cuts_a_tile(daemon, tmp_path):
    sample = subprocess.check_output([sys.executable, ROOT / "scripts/sample.py"])
    (tmp_path / "data").mkdir()
    (tmp_path / "data/sample.obj").write_bytes(sample)
    daemon.upload(sample)
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/placement.md").read_text(), re.S))
    output = subprocess.check_output(
        ["sh", "-ec", script.replace("http://127.0.0.1:8080", daemon.url)], cwd=tmp_path,
        timeout=PATIENCE)

    rows = json.loads((tmp_path / "trees.json").read_text())["points"]
    trees = np.array([row["point"] for row in rows])
    assert len(trees) > 500 and least_spacing(trees, 3) >= 3 and trees[:, 1].max() <= 5
    with (tmp_path / "tile.csv").open() as file:
        tile = [float(row["point_x"]) for row in csv.DictReader(file)]
    assert tile and tile == trees[(trees[:, ::2] < 32).all(1), 0].tolist()
    layers = json.loads((tmp_path / "level.json").read_text())["layers"]
    counts = [layer["count"] for layer in layers]
    assert min(counts) > 20
    assert json.loads((tmp_path / "scene.json").read_text())["instances"] == sum(counts)
    assert json.loads(output)["points"][0]["point"][::2] == [2.75, 0.75]
