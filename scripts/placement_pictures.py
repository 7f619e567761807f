"""Draws the pictures of docs/placement.md from a real daemon's replies. Needs matplotlib.

    PYTHONPATH=tests python3 scripts/placement_pictures.py
"""
import itertools
import json
import re
import subprocess
import sys
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.colors import LightSource
from PIL import Image

from harness import shapes
from harness.daemon import ROOT, Daemon

SIDE = 128  # of the sample terrain
INK, GREEN = "#1d2b36", "#17603a"


def scatter(daemon: Daemon, mesh: str, **options: Any) -> Any:
    return daemon.post("/scatter", {"mesh": mesh, **options}, format="npy").ok().array()


def panels(titles: list[str], side: float) -> Any:
    _, row = pyplot.subplots(1, len(titles), figsize=(10, 10 / len(titles) + 0.3),
                             layout="constrained")
    for axes, title in zip(row, titles):
        axes.set(xlim=(0, side), ylim=(0, side), xticks=[], yticks=[], aspect="equal")
        axes.set_title(title, fontsize=10, family="monospace")
    return row


def save(name: str) -> None:
    path = ROOT / "docs/images" / name
    pyplot.savefig(path, dpi=100)
    Image.open(path).convert("RGB").quantize(96).save(path, optimize=True)


def draw_distributions(daemon: Daemon) -> None:
    square = daemon.upload(shapes.SQUARE)
    requests: dict[str, Any] = {
        "count": {"count": 600},
        "min_distance": {"min_distance": 0.035},
        "even": {"count": 600, "distribution": "even"},
        "even, weights": {"count": 600, "distribution": "even",
                          "weights": {"vertex": [0, 1, 1, 0]}},
    }
    for axes, options in zip(panels(list(requests), 1), requests.values()):
        axes.scatter(*scatter(daemon, square, **options)["point"].T[:2], 6, INK, linewidths=0)
    save("distributions.png")


def draw_forest(daemon: Daemon) -> None:
    sample = subprocess.check_output([sys.executable, ROOT / "scripts/sample.py"])
    ground = daemon.upload(sample)
    heights = np.array(re.findall(rb"^v \S+ (\S+)", sample, re.M), float).reshape(SIDE + 1, -1)
    page = (ROOT / "docs/placement.md").read_text()
    forest = json.loads(re.findall(r"<<'EOF'\n(.*?)EOF", page, re.S)[0])

    whole, tiled = panels(["one request", "nine requests, a region each"], SIDE)
    for axes in (whole, tiled):
        axes.imshow(LightSource().hillshade(heights), cmap="gray", vmin=-1.2, vmax=1,
                    origin="lower", extent=(0, SIDE, 0, SIDE), interpolation="bilinear")
        axes.contourf(heights, [forest["height"]["max"], np.inf], colors="#d6ecff")
        axes.plot(*np.transpose(forest["avoid"][0]["path"]), color="#a8763e", linewidth=9)

    def plant(axes: Any, color: str, **options: Any) -> None:
        trees = scatter(daemon, ground, **forest, **options)
        axes.scatter(*trees["point"].T[::2], 26 * trees["scale"] ** 2, color, linewidths=0)

    plant(whole, GREEN)
    cuts = np.linspace(0, SIDE, 4)
    for i, j in itertools.product(range(3), repeat=2):
        region = {"min": [cuts[i], -SIDE, cuts[j]], "max": [cuts[i + 1], SIDE, cuts[j + 1]]}
        plant(tiled, "#7b2d8e" if (i + j) % 2 else GREEN, region=region)
    tiled.hlines(cuts, 0, SIDE, INK, linewidth=0.5)
    tiled.vlines(cuts, 0, SIDE, INK, linewidth=0.5)
    save("forest.png")


if __name__ == "__main__":
    with Daemon() as running:
        draw_distributions(running)
        draw_forest(running)
