"""Runs the programs in the manual as they are printed, and checks what they compute."""
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import octray
from export.glb import validate
from harness.daemon import PATIENCE, ROOT
from scatter.truth import path_distances

ADDRESS = "http://127.0.0.1:8080"


@pytest.fixture(scope="module")
def sample():
    return run(sys.executable, ROOT / "scripts/sample.py").encode()


@pytest.fixture
def terrain(daemon, sample, tmp_path, monkeypatch):
    """Leaves things as `./dev run` does, in a folder of their own."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/sample.obj").write_bytes(sample)
    with octray.Client(daemon.url) as client:
        yield client.upload(sample)


@pytest.fixture
def printed(daemon, terrain):
    def code(page, language, heading=None):
        """The code blocks of a page or of one section, aimed at the test's daemon."""
        text = (ROOT / "docs" / page).read_text()
        if heading:
            text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
        blocks = re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
        assert blocks
        return "".join(blocks).replace("Client()", f"Client({ADDRESS!r})").replace(
            ADDRESS, daemon.url)
    return code


def variables(program):
    names = {}
    exec(program, names)
    return names


def run(*command, **options):
    done = subprocess.run(command, text=True, capture_output=True, timeout=PATIENCE, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_guide_to_the_client(printed, capsys):
    made = variables(printed("python.md", "python"))
    assert made["hits"]["point"][:, ::2] == pytest.approx(made["above"][:, ::2], abs=1e-4)
    assert made["depth"].shape == (240, 320) and np.isfinite(made["depth"]).any()
    assert "[4. 5.] [1 0]\n422 " in capsys.readouterr().out


def test_baking_darkens_valleys(printed, terrain):
    variables(printed("recipes.md", "python", "Bake occlusion"))
    occlusion = np.load("occlusion.npy")
    height = terrain.occlusion(fields="point", samples=1)["point"][:, 1]
    assert np.corrcoef(height, occlusion)[0, 1] < -0.3

    run("sh", "-ec", printed("recipes.md", "sh", "Bake occlusion"))
    with open("baked.ply", "rb") as file:
        header = file.read(1000).split(b"end_header")[0].decode()
    assert f"element face {terrain.summary['triangles']}\n" in header and " red\n" in header


def test_the_level_keeps_its_rules(printed):
    made = variables(printed("recipes.md", "python", "Dress a level"))
    spots = made["spots"]
    assert np.bincount(spots["layer"]).min() > 30
    ground = spots["point"] + np.array([0.3, 0.5, 0])[spots["layer"], None] * [0, 1, 0]
    radii = np.array([2, 1.8, 0.8])[spots["layer"]] * spots["scale"]
    gaps = np.linalg.norm(ground[:, None] - ground, axis=-1) - radii[:, None] - radii
    assert gaps[~np.eye(len(spots), dtype=bool)].min() > -1e-6
    assert path_distances(ground[:, ::2], np.array(made["road"])).min() >= 5
    assert spots["normal"][spots["layer"] == 1, 1].min() >= np.cos(np.radians(35.001))
    glb = validate(Path("level.glb").read_bytes())
    assert len(list(glb.placements())) == len(spots) + 1 and len(glb.json["meshes"]) == 4
    assert Image.open("level.png").size == (900, 560)


def test_lidar_returns_lie_on_the_ground(printed, terrain):
    made = variables(printed("recipes.md", "python", "Simulate a lidar"))
    cloud, ranges = np.load("cloud.npy"), np.load("ranges.npy")
    assert ranges.shape == (20, 32, 1024) and len(cloud) > 100_000
    assert terrain.nearest(cloud[::50])["distance"].max() < 1e-9
    sensors = made["poses"][np.nonzero(np.isfinite(ranges))[0], :3, 3]
    assert np.allclose(np.linalg.norm(cloud - sensors, axis=1), made["returns"]["distance"])
    assert np.isfinite(ranges[:, -1]).mean() > 0.9 > np.isfinite(ranges[:, 0]).mean()


def test_the_distance_grid_is_that_of_a_ring(printed):
    made = variables(printed("recipes.md", "python", "Make a distance grid"))
    field = np.load("field.npy")
    x, y, z = made["low"][:, None, None, None] + np.indices(field.shape) * made["voxel"]
    truth = np.clip(np.hypot(np.hypot(x, z) - 1, y) - 0.4, -0.1, 0.1)
    assert np.abs(field - truth).max() < 3e-3


def test_a_survey_is_measured_and_baked_from_its_file(printed, terrain):
    run("sh", "-ec", printed("recipes.md", "sh", "Measure a point cloud"))
    spots = terrain.nearest([[64, 40, 64], [20, 30, 90]])
    nearest, sky = (np.genfromtxt(name, delimiter=",", names=True)
                    for name in ("nearest.csv", "sky.csv"))
    assert nearest["distance"] == pytest.approx(spots["distance"])
    assert sky["occlusion"] == pytest.approx(
        terrain.occlusion(spots["point"], spots["normal"])["occlusion"], abs=0.02)


def test_south_slopes_get_more_sun(printed):
    made = variables(printed("recipes.md", "python", "Count sun hours"))
    sunset = np.degrees(np.arccos(np.tan(np.radians(48)) * np.tan(np.radians(23.44)))) / 15
    assert made["daylight"] == pytest.approx(2 * sunset, abs=1 / 6)
    assert np.linalg.norm(made["sun"], axis=1) == pytest.approx(1)
    southward, hours = made["plots"]["normal"][:, 2], made["hours"]
    assert made["light"]["sky_view"][hours == 0].mean() < made["light"]["sky_view"].mean() < 1
    assert hours[southward > 0.3].mean() > 2 * hours[southward < -0.3].mean()


def expected_output(terrain):
    middle = terrain.bounds.mean(axis=0)
    height = terrain.raycast(middle + [0, 1000, 0], [0, -1, 0])["point"][0, 1]
    return f"The ground is at y = {height:.2f}\n100000 of 100000 rays hit\n"


def test_javascript(printed, terrain, tmp_path):
    (tmp_path / "rays.mjs").write_text(printed("languages.md", "js"))
    assert run("node", "rays.mjs") == expected_output(terrain)


@pytest.mark.skipif(not shutil.which("dotnet"), reason="the .NET SDK is not installed")
def test_csharp(printed, terrain, tmp_path):
    env = {**os.environ, "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1",
           "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1", "LC_ALL": "C"}
    run("dotnet", "new", "console", "-o", "rays", "--no-restore", "--no-update-check", env=env)
    (tmp_path / "rays/Program.cs").write_text(printed("languages.md", "csharp"))
    run("dotnet", "build", "rays", "--source", tmp_path, "--disable-build-servers", env=env)
    output = run("dotnet", "run", "--no-build", "--project", "rays", env=env)
    assert output == expected_output(terrain)
