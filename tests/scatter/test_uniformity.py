"""Points are uniform over world-space area, however they are asked for."""
import numpy as np
import pytest

from harness.shapes import CUBE, SLANT, SQUARE, moved, soup, terrain
from scatter.truth import (FAR_HILLS, HILLS, MAP_OFFSET, SHEAR, STRETCH, areas, assert_fits,
                           assert_poisson, corners, crosses, subtriangle_counts)

SOUP = soup(200, 1, seed=3)
TRANSFORMS = {"plain": None, "stretch": STRETCH, "shear": SHEAR, "shrink": {"scale": 1e-6},
              "mirror": {"scale": [-1e6, 1e6, 1e6]}}
TRIANGLES = {"slant": SLANT["vertices"], "needle": [[0, 0, 0], [900, 0, 1], [900, 1, 0]],
             "cap": [[0, 0, 0], [300, 1, 1], [900, 0, 0]]}


def amount(kind, count, area):
    return {"count": count} if kind == "count" else {"density": count / area}


@pytest.mark.parametrize("kind", ["count", "density"])
@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)
def test_triangles_get_points_by_their_world_area(scatter, kind, transform):
    triangles = corners(SOUP, transform)
    area = areas(triangles)
    got = scatter(SOUP, transform=transform, **amount(kind, 100000, area.sum()))
    assert got.area == pytest.approx(area.sum(), rel=1e-12) and got.warnings == []
    assert_poisson(len(got), 100000)
    assert len(got) == 100000 or kind == "density"
    assert_fits(np.bincount(got["triangle"], minlength=len(area)), area)
    assert len(np.unique(got["id"])) == len(got) and 0 <= got["id"].min() < got["id"].max() < 2**53

    own = triangles[got["triangle"]]
    size = np.abs(triangles).max()
    assert got["barycentric"].min() >= 0
    assert np.allclose(np.einsum("ij,ijk->ik", got["barycentric"], own), got["point"],
                       rtol=0, atol=1e-14 * size)
    outward = -1 if transform in (SHEAR, TRANSFORMS["mirror"]) else 1
    assert np.allclose(got["normal"], outward * crosses(own) / (2 * areas(own))[:, None])


@pytest.mark.parametrize("kind", ["count", "density"])
@pytest.mark.parametrize("transform", [None, STRETCH], ids=["plain", "stretch"])
@pytest.mark.parametrize("vertices", TRIANGLES.values(), ids=TRIANGLES)
def test_points_are_uniform_within_a_triangle(scatter, kind, transform, vertices):
    mesh = {"vertices": vertices, "triangles": [[0, 1, 2]]}
    area = areas(corners(mesh, transform))[0]
    got = scatter(mesh, ["barycentric"], transform=transform, **amount(kind, 60000, area))
    for side in (2, 40):
        assert_fits(subtriangle_counts(got["barycentric"], side), np.ones(side * side))


def test_density_is_unbiased_when_triangles_expect_far_less_than_a_point(daemon):
    mesh = terrain(100, 20)
    area, name = areas(corners(mesh)), daemon.upload(mesh)
    drawn = [daemon.post("/scatter", {"mesh": name, "density": 0.002, "seed": seed},
                         format="npy").ok().array()["triangle"] for seed in range(300)]
    counts, mean = np.array([len(each) for each in drawn]), 0.002 * area.sum()
    assert_poisson(counts.sum(), 300 * mean)
    assert_fits(counts, np.full(300, mean))
    by_size = np.argsort(area).reshape(20, -1)
    assert_fits(np.bincount(np.concatenate(drawn), minlength=len(area))[by_size].sum(1),
                area[by_size].sum(1))


@pytest.mark.parametrize("options", [{"count": 5000}, {"density": 5000}, {"min_distance": 0.05},
                                     {"count": 300, "distribution": "even"}], ids=str)
def test_triangles_with_no_area_get_no_points(scatter, options):
    flat = [[0, 0, 1], [0, 1, 4]]
    mesh = {"vertices": SQUARE["vertices"] + [[3, 0, 0]],
            "triangles": flat * 40 + SQUARE["triangles"] + flat * 40}
    assert set(scatter(mesh, **options)["triangle"]) == {80, 81}
    nothing = scatter({**mesh, "triangles": flat}, **options)
    assert (len(nothing), nothing.area) == (0, 0) and "no surface" in nothing.warnings[0]


@pytest.mark.parametrize("options", [{"count": 2000}, {"density": 3}, {"min_distance": 0.5}],
                         ids=str)
def test_map_coordinates_keep_their_precision(scatter, options):
    for got in (scatter(FAR_HILLS, **options),
                scatter(HILLS, transform={"position": MAP_OFFSET}, **options)):
        local = np.einsum("ij,ijk->ik", got["barycentric"], corners(HILLS)[got["triangle"]])
        assert len(got) > 1000 and np.abs(got["point"] - MAP_OFFSET - local).max() < 1e-8


def test_json_keeps_map_coordinates(ask, scatter):
    rows = ask(FAR_HILLS, count=50).ok().json()["points"]
    assert [row["point"] for row in rows] == scatter(FAR_HILLS, count=50)["point"].tolist()


def test_a_tiny_mesh_has_its_area_and_no_warning(scatter):
    got = scatter(moved(SQUARE, 1e-6), density=1e15)
    assert got.area == pytest.approx(1e-12, rel=1e-12, abs=0) and got.warnings == []
    assert_poisson(len(got), 1000)


@pytest.mark.parametrize("kind", ["count", "density"])
@pytest.mark.parametrize("last", [{"scale": 3}, STRETCH], ids=["similar", "stretched"])
def test_a_scene_is_sampled_as_its_instances_together(scatter, kind, last):
    scene = [(CUBE, {"scale": 1}), (SLANT, {"scale": 4}), (CUBE, {"scale": 9}), (CUBE, last)]
    area = np.array([np.pad(areas(corners(*each) * 2), (0, 12 - len(each[0]["triangles"])))
                     for each in scene])
    area[2] = 0
    got = scatter(scene, transform={"scale": 2}, exclude={"instances": [2]},
                  **amount(kind, 50000, area.sum()))
    assert got.area == pytest.approx(area.sum())
    assert_fits(np.bincount(got["instance"] * 12 + got["triangle"], minlength=48), area)
    assert len(np.unique(got["id"])) == len(got)


def test_equal_instances_get_different_points(scatter):
    got = scatter([(SQUARE, None), (SQUARE, None)], density=100)
    assert len(np.unique(got["point"], axis=0)) == len(got) > 150
