"""A form carries options of any size beside binary rows."""
import subprocess

import numpy as np
import pytest

from harness.daemon import encode
from harness.shapes import torus
from rays.truth import random_rays

RAYS = random_rays(3000, seed=3)
LIMITS = np.linspace(0.5, 4, len(RAYS))


def form(**parts):
    return b"".join(b'--edge\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'
                    % (name.encode(), encode(content)) for name, content in parts.items()
                    ) + b"--edge--\r\n"


@pytest.fixture(scope="module")
def options(daemon):
    ring = daemon.upload(torus(30, 12))
    return {"format": "npy", "instances": [{"mesh": ring, "transform": {"position": [x / 90, 0, 0]}}
                                           for x in range(200)]}


@pytest.mark.parametrize("more, parts", [
    ({"max_distance": LIMITS}, {"rows": RAYS}),
    ({"max_distance": LIMITS}, {"rows": {"rays": RAYS}}),
    ({"max_distance": {"part": "far"}, "input": "float64"},
     {"rows": RAYS.astype(float).tobytes(), "far": LIMITS}),
    ({"max_distance": {"part": "far"}, "rays": {"part": "r"}}, {"r": RAYS, "far": LIMITS}),
    ({"origins": {"part": "o"}, "directions": RAYS[:, 3:], "max_distance": {"part": "far"}},
     {"o": RAYS[:, :3], "far": LIMITS}),
], ids=["npy", "json", "raw", "parts", "mixed"])
def test_a_form_answers_as_one_json_body_does(daemon, options, more, parts):
    expected = daemon.post("/raycast", {**options, "rays": RAYS, "max_distance": LIMITS}).ok()
    assert 0 < expected.array()["hit"].mean() < 1
    assert daemon.post("/raycast", form(options={**options, **more}, **parts)).body == expected.body


def test_a_part_stands_for_a_list_of_options(daemon, options):
    ask = {**options, "points": RAYS[:50, :3], "normals": RAYS[:50, 3:]}
    expected = daemon.post("/occlusion", {**ask, "directions": RAYS[:, 3:], "weights": LIMITS}).ok()
    named = {**ask, "directions": {"part": "suns"}, "weights": {"part": "w"}}
    sent = form(options=named, suns=RAYS[:, 3:], w=LIMITS)
    assert daemon.post("/occlusion", sent).body == expected.body


def test_what_curl_sends(daemon, options, tmp_path):
    (tmp_path / "o.json").write_bytes(encode(options))
    (tmp_path / "rays.npy").write_bytes(encode(RAYS))
    reply = subprocess.check_output(["curl", "-sS", "-F", "options=@o.json", "-F", "rows=@rays.npy",
                                     f"{daemon.url}/raycast"], cwd=tmp_path)
    assert reply == daemon.post("/raycast", {**options, "rays": RAYS}).ok().body


@pytest.mark.parametrize("more, parts, words", [
    ({}, {"option": {}, "rows": RAYS}, '"option" is not an NPY array'),
    ({"rays": {"part": "lost"}}, {}, 'rays names the part "lost"'),
    ({"mode": "any"}, {"rows": {"mode": "any", "rays": RAYS}}, "mode is in both"),
    ({"max_distance": {"part": "far"}}, {"rows": RAYS, "far": LIMITS[1:]}, "has 2999 rows"),
    ({"max_distance": {"part": "far"}}, {"rows": RAYS, "far": -LIMITS}, "in row 0"),
    ({"origins": {"part": "o"}, "directions": [0, 0, 1]}, {"o": RAYS[:, :2]}, "3 columns"),
    ({}, {f"p{i}": RAYS[:1] for i in range(12)}, "12 parts at most"),
])
def test_a_fault_names_its_part(daemon, options, more, parts, words):
    body = form(options={**options, **more}, **parts)
    assert words in daemon.post("/raycast", body).problem(422)["detail"]


def test_a_form_that_is_cut_short_is_refused(daemon, options):
    body = form(options={"mesh": options["instances"][0]["mesh"]}, rows=RAYS[:2]).rstrip()
    assert {daemon.post("/raycast", body[:size]).status for size in range(len(body))} <= {400, 422}
