"""The viewer in real Chromium. What it shows is compared with the geometry and with curl."""
import json

import numpy as np
import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from harness import shapes
from queries.test_up import Z_UP
from rays.foliage import CARD, png, textured

CUBE = shapes.as_ply(shapes.CUBE)
TORUS = shapes.as_ply(shapes.torus(32, 16))


@pytest.fixture
def page(visit):
    opened = visit()
    opened.settle()
    return opened


def covered(pixels):
    return pixels[..., 3] > 0


def tinted(pixels, channel):
    """Where one of red, green and blue stands out, as it never does on the bare mesh."""
    others = np.delete(pixels[..., :3], channel, axis=-1).max(axis=-1)
    return covered(pixels) & (pixels[..., channel] > others + 40)


def numbers(text):
    return [float(word) for word in text.split(",")]


def test_a_dropped_file_is_shown_whole_and_survives_a_reload(page):
    assert page.text("#welcome").startswith("Drop a mesh")
    page.drop("cube.ply", CUBE)
    assert page.facts("#summary")["Triangles"] == "12, closed"
    shown = covered(page.pixels())
    assert 0.2 < shown.mean() < 0.8 and not shown[[0, -1]].any() and not shown[:, [0, -1]].any()
    page.browser.refresh()
    page.settle()
    assert page.text("#name") == "cube.ply"
    fetched = page.browser.execute_script("return performance.getEntriesByType('resource')")
    assert fetched and all(entry["name"].startswith(page.daemon.url) for entry in fetched)


def test_a_texture_is_shown_with_its_holes(page):
    stripes = [[[255, 0, 0, 255], [0, 255, 0, 0], [0, 0, 255, 255]]]
    page.drop("flag.glb", textured(CARD, png(stripes)))
    pixels = page.pixels()
    red, blue = (np.flatnonzero(tinted(pixels, channel).any(axis=0)) for channel in (0, 2))
    assert blue[0] - red[-1] > 40 and not covered(pixels)[:, red[-1] + 5:blue[0] - 5].any()


def test_a_mesh_starts_with_the_up_that_it_declares(page):
    for name, file, up in ("part.3mf", Z_UP, "Z"), ("cube.ply", CUBE, "Y"):
        page.drop(name, file)
        assert Select(page.find("#up")).first_selected_option.text == up


def test_the_camera_orbits_zooms_pans_and_resets(page):
    page.drop("cube.ply", CUBE)
    page.pick()
    assert numbers(page.facts("#hit")["Normal"]) == [0, 0, 1]
    page.point().click_and_hold().move_by_offset(-150, 0).release().perform()
    page.pick()
    assert numbers(page.facts("#hit")["Normal"]) == [1, 0, 0]
    page.press("#canvas", Keys.HOME)
    at_home = covered(page.pixels())
    page.press("#canvas", "--")
    assert covered(page.pixels()).sum() < 0.6 * at_home.sum()
    page.press("#canvas", Keys.HOME, Keys.SHIFT, Keys.RIGHT * 3)
    assert np.nonzero(covered(page.pixels()))[1].mean() > np.nonzero(at_home)[1].mean() + 30


@pytest.mark.parametrize("scale, offset", [(1, 0), (1e-6, 0), (10, [500000, 5400000, 0])])
def test_a_click_marks_its_hit_under_the_pointer(page, tmp_path, scale, offset):
    mesh = shapes.moved(shapes.CUBE, scale, offset)
    page.drop("cube.json", json.dumps({**mesh, "vertices": mesh["vertices"].tolist()}).encode())
    page.pick(-40, 30)
    [hit] = json.loads(page.run_command(tmp_path))["hits"]
    assert numbers(page.facts("#hit")["Point"]) == pytest.approx(hit["point"], abs=scale * 1e-3)
    marks = tinted(page.pixels(), 0)
    assert np.argwhere(marks).mean(axis=0) - np.array(marks.shape) / 2 == pytest.approx(
        [30, -40], abs=3)
    page.pick(-280, -280)
    assert page.text("#hit-note") == "The ray missed." and not tinted(page.pixels(), 0).any()


def test_a_scatter_follows_its_controls(page, tmp_path):
    page.drop("cube.ply", CUBE)
    page.click("#scatter [name=shown]")
    assert page.text("#scatter [name=result]") == "2,000 points"
    everywhere = tinted(page.pixels(), 1)
    page.slide("scatter", "slope", 3)
    points = json.loads(page.run_command(tmp_path))["points"]
    assert len(points) == 2000 and {row["point"][1] for row in points} == {1}
    assert np.nonzero(tinted(page.pixels(), 1))[0].max() < np.nonzero(everywhere)[0].max() - 100
    page.press("#scatter [name=spacing]", Keys.END)
    warning, = json.loads(page.run_command(tmp_path))["warnings"]
    assert warning in page.text("#scatter [name=result]")
    page.click("#scatter [name=shown]")
    assert not tinted(page.pixels(), 1).any()


def test_a_bake_darkens_what_is_enclosed(page, tmp_path):
    page.drop("torus.ply", TORUS)
    page.slide("occlusion", "reach", 0)
    unshaded = page.pixels()
    page.press("#occlusion [name=reach]", Keys.END)
    darkening = (unshaded - page.pixels())[..., 1][covered(unshaded)]
    assert (darkening > 20).mean() > 0.1 and (abs(darkening) < 5).mean() > 0.1
    page.run_command(tmp_path)
    assert (tmp_path / "baked.ply").read_bytes().startswith(b"ply\n")


def test_deeper_octree_levels_draw_more_boxes(page, tmp_path):
    page.drop("torus.ply", TORUS)
    inked = [tinted(page.pixels(), 2).sum()]
    for depth in (1, 2):
        page.slide("octree", "depth", depth)
        boxes = json.loads(page.run_command(tmp_path))["boxes"]
        assert page.text("#octree [name=result]") == f"{len(boxes)} boxes"
        inked.append(tinted(page.pixels(), 2).sum())
    assert 0 == inked[0] < inked[1] < inked[2]


def test_a_scene_opens_from_the_menu(page):
    cube = page.daemon.upload(CUBE)
    page.daemon.post("/scenes", {"name": "row", "instances": [
        {"mesh": cube, "transform": {"position": [2 * i, 0, 0]}} for i in range(3)]}).ok()
    page.browser.refresh()
    page.settle()
    Select(page.find("#stored")).select_by_visible_text("row")
    page.settle()
    page.pick()
    assert page.facts("#summary")["Instances"] == "3" and page.facts("#hit")["Instance"] == "1"


def test_a_name_stays_text_on_the_page_and_in_the_shell(page, tmp_path):
    name = "<b id=bold>it's $(touch made) & \"so\" [1].ply"
    (tmp_path / name).write_bytes(CUBE)
    page.find("#file").send_keys(str(tmp_path / name))
    page.wait(lambda: page.text("#name"))
    assert page.text("#name") == page.text("#stored").strip() == name
    assert json.loads(page.run_command(tmp_path))["name"] == name
    assert not (tmp_path / "made").exists()


def test_errors_are_shown_and_the_mesh_stays(page):
    page.drop("cube.ply", CUBE)
    broken = b"v 0 0 0\nf 1 2 3\n"
    page.drop("broken.obj", broken)
    assert page.text("#error-text") == page.daemon.post("/meshes", broken).json()["detail"]
    page.click("#dismiss")
    assert not page.find("#error").is_displayed() and page.text("#name") == "cube.ply"
    page.daemon.kill()
    page.pick()
    assert "did not answer" in page.text("#error-text")


def test_a_slow_upload_shows_its_progress(page):
    page.browser.set_network_conditions(latency=0, throughput=20_000)
    try:
        page.start_drop("torus.ply", shapes.as_ply(shapes.torus(128, 64)))
        page.wait(lambda: 0 < page.find("#progress").get_property("position") < 1)
        page.wait(lambda: page.text("#busy-text") == "Uploading torus.ply")
    finally:
        page.browser.delete_network_conditions()


def test_a_small_row_limit_only_coarsens_the_picture(visit):
    page = visit("--max-rows", 5000)
    page.drop("cube.ply", CUBE)
    assert covered(page.pixels()).mean() > 0.2 and not page.find("#error").is_displayed()


def test_it_asks_for_a_token_until_one_works(visit, tmp_path):
    token = "correct-horse-battery-staple"
    (tmp_path / "tokens").write_text(token)
    (tmp_path / "cube.ply").write_bytes(CUBE)
    page = visit("--token-file", tmp_path / "tokens")
    page.wait(page.find("#token").is_displayed)
    page.find("#token").send_keys("wrong", Keys.ENTER)
    page.wait(lambda: "refused" in page.text("#token-reason"))
    page.press("#token", token, Keys.ENTER)
    page.drop("cube.ply", CUBE)
    assert covered(page.pixels()).any() and token not in page.browser.page_source
    assert json.loads(page.run_command(tmp_path, OCTRAY_TOKEN=token))["triangles"] == 12
