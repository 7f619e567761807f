import json
from dataclasses import dataclass

import numpy as np
import pytest

FIELDS = ["id", "point", "normal", "instance", "triangle", "barycentric", "rotation", "scale"]


@dataclass
class Scattered:
    rows: np.ndarray
    area: float | None
    warnings: list[str]

    def __getitem__(self, key):
        return self.rows[key]

    def __len__(self):
        return len(self.rows)


@pytest.fixture
def ask(daemon):
    """Posts a scatter on a mesh, or on a list of meshes with their transforms."""
    def post(target, **options):
        if isinstance(target, list):
            options["instances"] = [{"mesh": daemon.upload(mesh), "transform": transform}
                                    for mesh, transform in target]
        else:
            options["mesh"] = daemon.upload(target)
        return daemon.post("/scatter", options)
    return post


@pytest.fixture
def scatter(ask):
    def post(target, fields=FIELDS, **options):
        reply = ask(target, fields=fields, format="npy", precision="float64", **options).ok()
        area = reply.headers["X-Octray-Area"]
        return Scattered(reply.array(), area and float(area),
                         json.loads(reply.headers["X-Octray-Warnings"]))
    return post
