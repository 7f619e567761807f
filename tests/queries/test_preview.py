import io

import numpy as np
import pytest
from PIL import Image

from formats.writers import Gltf
from harness import shapes
from harness.daemon import Daemon
from harness.shapes import CUBE, SQUARE

RING = shapes.torus(30, 12)


def decode(png):
    picture = Image.open(io.BytesIO(png))
    assert (picture.format, picture.mode) == ("PNG", "RGB")
    return np.asarray(picture).astype(int)


def preview(daemon, mesh, **options):
    reply = daemon.get(f"/meshes/{daemon.upload(mesh)}/preview.png", **options).ok()
    assert reply.headers["Content-Type"] == "image/png"
    return decode(reply.body)


def covered(pixels):
    return (pixels != pixels[0, 0]).any(axis=2)


def extent(pixels):
    """The first and last covered row and column, as shares of the picture."""
    mask = covered(pixels)
    return np.array([(np.flatnonzero(mask.any(axis=1 - axis))[[0, -1]] + 0.5) / mask.shape[axis]
                     for axis in (0, 1)])


@pytest.mark.parametrize("options, shape", [
    ({}, (512, 512)), ({"width": 30}, (30, 30)), ({"height": 20}, (20, 20)),
    ({"width": 7, "height": 300}, (300, 7)), ({"width": 1, "height": 1}, (1, 1))])
def test_sizes(daemon, options, shape):
    assert preview(daemon, SQUARE, **options).shape[:2] == shape


@pytest.mark.parametrize("mesh", [RING, SQUARE, shapes.moved(CUBE, [1, 30, 1])])
@pytest.mark.parametrize("width, height", [(80, 80), (120, 50)])
def test_the_whole_mesh_fills_the_picture(daemon, mesh, width, height):
    stray = {**mesh, "vertices": np.vstack([mesh["vertices"], [1e6, 0, 0]])}
    ends = extent(preview(daemon, stray, width=width, height=height))
    assert 0.02 < ends.min() and ends.max() < 0.98
    assert np.diff(ends).max() > 0.88


@pytest.mark.parametrize("scale, offset", [(1e-6, 0), (1e6, 0), (1, [500000, 5400000, 0])])
def test_scale_and_place_do_not_show(daemon, scale, offset):
    difference = preview(daemon, shapes.moved(RING, scale, offset), width=64) - preview(
        daemon, RING, width=64)
    assert np.abs(difference).mean() < 1


def test_up_is_an_axis_or_a_vector(daemon):
    pole = shapes.moved(CUBE, [1, 1, 20])
    upright = preview(daemon, pole, width=64, up="z")
    tall, wide = np.diff(extent(upright)).ravel()
    assert tall > 8 * wide
    assert (preview(daemon, pole, width=64, up=[0, 0, 3]) == upright).all()
    assert (preview(daemon, pole, width=64, up="0,0,1") == upright).all()
    for up in ("x", "y", "-x", "-y"):
        tall, wide = np.diff(extent(preview(daemon, pole, width=64, up=up))).ravel()
        assert tall < wide


def test_colours_show_the_right_way_up(daemon):
    colors = [[1, 0, 0] if y else [0, 0, 1] for _, y, _ in SQUARE["vertices"]]
    pixels = preview(daemon, {**SQUARE, "colors": colors}, width=64)
    assert pixels[16, 32].argmax() == 0 and pixels[48, 32].argmax() == 2


def test_a_scene_has_shade_where_its_instances_meet(daemon):
    cube = daemon.upload(CUBE)
    floor = {"mesh": cube, "transform": {"scale": [4, 0.01, 4], "position": [-1.5, 0, -1.5]}}
    scene = daemon.post("/scenes", {"instances": [floor, {"mesh": cube}]}).ok().json()["id"]
    pixels = decode(daemon.get(f"/scenes/{scene}/preview.png", width=128).ok().body)
    at_the_foot, in_the_open = pixels[[62, 75], 58, 0]
    assert at_the_foot < 0.85 * in_the_open


def test_an_empty_scene_is_blank(daemon):
    scene = daemon.post("/scenes", {"instances": []}).ok().json()["id"]
    assert not covered(decode(daemon.get(f"/scenes/{scene}/preview.png", width=8).ok().body)).any()


@pytest.mark.parametrize("options", [{"width": 0}, {"height": 5000}, {"width": "wide"},
                                     {"up": [0, 0, 0]}, {"up": "w"}, {"size": 4}])
def test_mistakes_are_named(daemon, options):
    reply = daemon.get(f"/meshes/{daemon.upload(CUBE)}/preview.png", **options)
    assert next(iter(options)) in reply.problem(422)["detail"]


@pytest.mark.concurrent
def test_it_is_the_same_on_any_kernel_and_counts_as_work(daemon):
    with Daemon("--threads", 1, "--max-work", 100_000, env={"OCTRAY_ISA": "portable"}) as plain:
        assert (preview(plain, RING, width=48) == preview(daemon, RING, width=48)).all()
        reply = plain.get(f"/meshes/{plain.upload(RING)}/preview.png", width=64)
        assert "--max-work" in reply.problem(413)["detail"]
        plain.get(f"/scenes/{'0' * 64}/preview.png", width=8).problem(404)


def test_a_gltf_colour_is_linear(daemon):
    document = Gltf()
    document.show([document.primitive(CUBE, COLOR_0=document.accessor([[0.2159, 0, 1]] * 8))])
    same = preview(daemon, {**CUBE, "colors": [[128 / 255, 0, 1]] * 8}, width=48)
    assert np.abs(preview(daemon, document.glb(), width=48) - same).max() <= 1
