"""A grey picture as a terrain."""
import numpy as np
import pytest

from formats.bundles import form_of, picture
from formats.reading import Read, refusal
from harness.daemon import Daemon

SETTINGS = {"size": [30, 10], "height": [-5, 15]}
SHARES = np.array([[0, 0.2, 0.4, 1], [0.6, 0.8, 1, 0], [0, 0, 0.2, 0.2]])
GREY = picture(255 * SHARES + 0.5)


@pytest.mark.parametrize("name, file", [
    ("a.png", GREY),
    ("a.png", picture(65535 * SHARES + 0.5, dtype="uint16")),
    ("a.tif", picture(65535 * SHARES + 0.5, "TIFF", "uint16")),
    ("a.tif", picture(SHARES, "TIFF", "float32")),
], ids=["8", "16", "tiff", "float"])
def test_each_pixel_is_a_vertex_and_the_ground_faces_up(daemon, name, file):
    read = Read(daemon, form_of({name: file}, heightmap=SETTINGS))
    rows, columns = np.indices(SHARES.shape).reshape(2, -1)
    read.has_at_vertices("point", np.c_[10 * columns, 20 * SHARES.ravel() - 5, 5 * rows], 2e-6)
    read.has_at_vertices("uv", np.c_[columns / 3, rows / 2])
    a, b, c = read.corners["point"].transpose(1, 0, 2)
    np.testing.assert_allclose(np.cross(b - a, c - a)[:, 1], [50] * 12)
    assert [read.summary[key] for key in ("format", "name")] == ["heightmap", name]


def test_the_settings_may_come_as_a_browser_sends_a_blob(daemon):
    body = form_of({"a.png": GREY}, heightmap=SETTINGS)
    as_blob = body.replace(b'name="heightmap"', b'name="heightmap"; filename="blob"')
    assert daemon.upload(as_blob) == daemon.upload(body)


def test_the_stored_file_uploads_as_the_same_terrain(daemon):
    mesh = daemon.upload(form_of({"a.png": GREY}, heightmap=SETTINGS))
    file = daemon.get(f"/meshes/{mesh}/file").body
    daemon.request("DELETE", f"/meshes/{mesh}").ok()
    assert daemon.upload(file) == mesh
    assert daemon.upload(form_of({"a.png": GREY}, heightmap={**SETTINGS, "size": [1, 1]})) != mesh


@pytest.mark.parametrize("files, settings, status, words", [
    ({"a.png": GREY}, {"size": [1, 1]}, 422, ["'height' is missing"]),
    ({"a.png": GREY}, {**SETTINGS, "size": [1, 0]}, 422, ["'size'", "above 0"]),
    ({"a.png": GREY}, {**SETTINGS, "height": [1, 2, 3]}, 422, ["[low, high]"]),
    ({"a.png": GREY}, {**SETTINGS, "heigth": 1}, 422, ['did you mean "height"']),
    ({"a.png": GREY, "b.png": GREY}, SETTINGS, 422, ["one picture"]),
    ({"a.png": picture([[0, 9]])}, SETTINGS, 422, ["a.png", "2 by 1"]),
    ({"a.png": GREY[:-13]}, SETTINGS, 400, ["a.png", "cut short"]),
])
def test_a_fault_is_named(daemon, files, settings, status, words):
    refusal(daemon, form_of(files, heightmap=settings), status, *words)


def test_settings_cut_at_any_byte_are_refused(daemon):
    text = '{"size": [30, 10], "height": [-5, 15]}'
    assert {daemon.post("/meshes", form_of({"a.png": GREY}, heightmap=text[:size])).status
            for size in range(1, len(text))} <= {400, 422}


def test_too_many_pixels_pass_the_limit_on_triangles():
    with Daemon("--max-triangles", 11) as daemon:
        body = form_of({"a.png": GREY}, heightmap=SETTINGS)
        assert refusal(daemon, body, 413)["limit"] == "triangles"
