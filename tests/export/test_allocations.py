"""Whichever allocation of an export fails, the answer is right or a 503, and nothing leaks."""
import numpy as np
import pytest

from export.test_materials import gltf_with
from export.test_scenes import SHEAR, scene_of
from faults.test_allocations import assert_no_leak, control, faulty  # noqa: F401

pytestmark = pytest.mark.unsanitized


@pytest.mark.parametrize("kind", ["meshes", "scenes"])
def test_an_export_survives_each_failed_allocation(faulty, control, kind):  # noqa: F811
    mesh = faulty.upload(gltf_with({
        "emissiveTexture": {"index": 2}, "occlusionTexture": {"index": 9},
        "extensions": {"KHR_materials_anisotropy": {}}}).glb())
    stored = mesh if kind == "meshes" else scene_of(faulty, [(mesh, np.eye(4)), (mesh, SHEAR)])
    assert_no_leak(faulty, control, ("GET", f"/{kind}/{stored}/model.glb?instancing=gpu", None))
