"""Takes docs/images/viewer.png: PYTHONPATH=tests python3 -m viewer.screenshot"""
import numpy as np
from PIL import Image

from harness import shapes
from harness.daemon import ROOT, Daemon
from viewer.page import Page, start_browser

CELLS = 400


def mountains():
    """Ridged noise, roughest where it is highest, and falling to a plain at the edges."""
    random = np.random.default_rng(4)
    height, roughness = 0, 1
    for octave in range(6):
        knots = Image.fromarray(random.uniform(-1, 1, (5 << octave,) * 2).astype(np.float32))
        ridges = (1 - abs(np.asarray(knots.resize((CELLS + 1,) * 2, Image.BICUBIC)))) ** 2
        height = height + ridges * roughness / 2.2 ** octave
        roughness = np.clip(1.5 * ridges * roughness, 0, 1)
    mesh = shapes.terrain(CELLS, 0)
    outward = np.linalg.norm(mesh["vertices"][:, ::2] / CELLS - 0.45, axis=1)
    mesh["vertices"][:, 1] = height.ravel() * (6 + 62 * np.exp(-(outward / 0.3) ** 2))
    return mesh


if __name__ == "__main__":
    with start_browser() as browser, Daemon() as daemon:
        page = Page(browser, daemon, (1280, 760))
        page.drop("mountains.ply", shapes.as_ply(mountains()))
        page.click("#smooth")
        page.click("#occlusion [name=shown]")
        page.slide("scatter", "slope", 22)
        page.slide("scatter", "spacing", 12)
        page.slide("scatter", "count", 22)
        page.pick(10, -10)
        page.press("#canvas", "+")
        page.click("#name")
        browser.save_screenshot(str(ROOT / "docs/images/viewer.png"))
