"""The chart in docs/performance.md."""
import statistics
from pathlib import Path
from typing import Mapping, Sequence

import matplotlib.pyplot as plt

COLOURS = {"random": "#1f6fb2", "surface": "#d9822b", "camera": "#3a9a5c", "lidar": "#8e5bb5",
           "probes": "#8a8a8a"}


def draw_ratios(ratios: Mapping[tuple[str, str, str], Sequence[float]], path: Path) -> None:
    """A bar for each mesh, ray set and query, with a whisker over its rounds."""
    meshes = list(dict.fromkeys(mesh for mesh, _, _ in ratios))
    figure, panels = plt.subplots(2, figsize=(11, 5.6), sharex=True, sharey=True, layout="tight")
    for panel, query in zip(panels, ["closest", "any"]):
        for shift, (kind, colour) in enumerate(COLOURS.items()):
            rounds = [ratios[mesh, kind, query] for mesh in meshes]
            places = [place + (shift - 2) * 0.17 for place in range(len(meshes))]
            panel.bar(places, [statistics.median(each) for each in rounds], 0.16, color=colour,
                      label=kind)
            panel.vlines(places, [min(each) for each in rounds], [max(each) for each in rounds],
                         "#333", linewidth=1)
        panel.axhline(1, color="#333", linewidth=1, linestyle="--")
        panel.set_ylabel(f"{query} hit")
        panel.set_xticks(range(len(meshes)), [mesh.replace(" ", "\n") for mesh in meshes])
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_title("octray's speed over Embree's best setting (one thread; 1 is a tie)")
    panels[1].legend(ncols=5, frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.22))
    figure.savefig(path, dpi=100)
