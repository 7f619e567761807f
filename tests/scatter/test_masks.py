"""Weights from images and noise, and their products."""
import io

import numpy as np
import pytest
from PIL import Image

import octray
from scatter.truth import GROUND, assert_fits, assert_poisson, gap_share

PAINT = np.random.default_rng(1).integers(0, 256, (5, 7, 4), np.uint8)
ON_MAP = {"axes": "xz", "min": [0, 0], "max": [24, 24]}
CENTRES = (np.arange(240) + 0.5) / 240


def textured(repeats):
    """The ground, with the picture's top at z = 0."""
    return (f"v 0 0 0\nv 0 0 24\nv 24 0 24\nv 24 0 0\nvt 0 {repeats}\nvt 0 0\nvt {repeats} 0\n"
            f"vt {repeats} {repeats}\nf 1/1 2/2 3/3 4/4\n").encode()


@pytest.fixture
def image(daemon):
    def upload(pixels, format="png"):
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, format)
        return daemon.post("/images", file.getvalue()).ok().json()["id"]
    return upload


def counts(points):
    return np.histogram2d(points[:, 2], points[:, 0], 12, [[0, 24], [0, 24]])[0]


def resampled(values, place):
    """Bilinear, on a fine grid. `place` gives the pixels for a side of some length."""
    for _ in range(2):
        values = np.array([np.interp(place(len(row)), np.arange(len(row)), row)
                           for row in values]).T
    return values


def assert_follows(points, density):
    assert_fits(counts(points), density.reshape(12, 20, 12, 20).sum((1, 3)))
    assert_poisson(len(points), density.mean() * 24 * 24)


@pytest.mark.parametrize("channel", range(4))
def test_density_follows_an_image_on_the_map(scatter, image, channel):
    weights = {"image": image(PAINT), "channel": "rgba"[channel], **ON_MAP}
    assert_follows(scatter(GROUND, density=100, weights=weights)["point"],
                   100 * resampled(PAINT[..., channel] / 255, lambda n: CENTRES * (n - 1)))


@pytest.mark.parametrize("repeats", [1, 3])
def test_density_follows_an_image_in_uv_space(scatter, image, repeats):
    made = scatter(textured(repeats), density=100, weights={"image": image(PAINT[..., :3])})
    assert_follows(made["point"], 100 * resampled(PAINT[..., 0] / 255,
                                                  lambda n: CENTRES * repeats % 1 * n - 0.5))


def test_a_heightmap_as_its_own_mask_favours_its_high_ground(daemon, image):
    ramp = np.linspace(0, 255, 32).astype(np.uint8)[:, None].repeat(32, 1)
    with octray.Client(daemon.url) as client:
        mask = client.image(image(ramp))
        terrain = client.upload_heightmap(mask.download(), (10, 10), (0, 1))
        heights = terrain.scatter(9000, weights={"image": mask})["point"][:, 1]
    assert heights.mean() == pytest.approx(2 / 3, abs=0.02)


def test_a_grey_mask_keeps_16_bits_and_a_jpeg_serves_too(scatter, image):
    faint = image(np.full((3, 3), 100, np.uint16))
    assert_poisson(len(scatter(GROUND, density=9e3, weights={"image": faint, **ON_MAP})),
                   9e3 * 576 * 100 / 65535)
    grey = {"image": image(np.full((8, 8), 128, np.uint8), "jpeg"), **ON_MAP}
    for channel, value in (("g", 128 / 255), ("a", 1)):
        assert_poisson(len(scatter(GROUND, density=9, weights={**grey, "channel": channel})),
                       9 * 576 * value)


@pytest.mark.parametrize("layout", [ON_MAP, {"axes": "uv"}])
def test_one_white_pixel_is_found_and_a_black_image_leaves_nothing(scatter, image, layout):
    pixels = np.zeros((1000, 1000), np.uint8)
    nothing = scatter(textured(1), count=9, weights={"image": image(pixels), **layout})
    assert len(nothing) == 0 and "weights leaves no surface" in nothing.warnings[0]
    pixels[250, 750] = 255
    points = scatter(textured(1), count=99, weights={"image": image(pixels), **layout})["point"]
    assert len(points) == 99 and np.abs(points - [18, 0, 6]).max() < 0.05


def test_a_mask_is_decoded_once_and_dropped_with_its_image(daemon, ask, image):
    weights = {"image": image(PAINT[:4]), **ON_MAP}
    daemon.upload(GROUND)
    builds = []
    for _ in range(3):
        builds.append(next(value for name, value in daemon.metrics().items()
                           if name.endswith("builds_total")))
        ask(GROUND, count=1, weights=weights).ok()
    assert np.diff(builds).tolist() == [1, 0]
    daemon.request("DELETE", f"/images/{weights['image']}").ok()
    assert ask(GROUND, count=1, weights=[weights]).problem(404)["pointer"] == "/weights/0/image"


def test_noise_makes_clumps_of_its_size_and_multiplies_a_mask(scatter, image):
    noise = {"noise": {"size": 5, "seed": 3}}
    dense = scatter(GROUND, ["point"], density=2500, weights=noise, seed=1)["point"]
    field = np.histogram2d(dense[:, 2], dense[:, 0], 240, [[0, 24], [0, 24]])[0] / 25
    assert 0.1 < (field == 0).mean() < 0.5 and 0.3 < field.mean() < 0.7
    near, far = (np.corrcoef(field[:, step:].ravel(), field[:, :-step].ravel())[0, 1]
                 for step in (5, 100))
    assert near > 0.8 and abs(far) < 0.4
    assert_follows(scatter(GROUND, density=60, weights=noise)["point"], 60 * field)
    both = scatter(GROUND, density=100, weights=[{"image": image(PAINT), **ON_MAP}, noise])
    assert_follows(both["point"],
                   100 * field * resampled(PAINT[..., 0] / 255, lambda n: CENTRES * (n - 1)))
    filled = scatter(GROUND, min_distance=0.5, weights=noise)["point"]
    assert gap_share(filled, dense[::99], 0.5) == 0


@pytest.mark.parametrize("weights, pointer", [
    ({"image": True}, "/weights/image"),
    ([{}, {"image": True, "axes": "uv", "min": [0, 0]}], "/weights/1/min"),
    ([{}, {"image": True, "min": [0, 0], "max": [0, 1]}], "/weights/1/image"),
    ({"color": "r", "channel": "g"}, "/weights/channel"),
    ({"noise": {"size": 0}}, "/weights/noise/size"),
    ([{"noise": {"size": 1}}] * 17, "/weights")])
def test_an_error_names_its_place(ask, image, weights, pointer):
    for each in weights if isinstance(weights, list) else [weights]:
        if "image" in each:
            each["image"] = image(PAINT)
    assert ask(GROUND, count=1, weights=weights).problem(422)["pointer"] == pointer
