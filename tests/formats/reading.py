"""Sees an uploaded file as the daemon read it."""
import numpy as np

FIELD_OF = {"normal": "smooth_normal", "uv": "uv", "color": "color", "uv1": "uv1"}


class Read:
    """Each of `point`, `uv`, `color` and `smooth_normal` is indexed by triangle and then corner."""

    def __init__(self, daemon, file):
        self.summary = daemon.post("/meshes", file).ok().json()
        count = self.summary["triangles"]
        fields = ["point", *(FIELD_OF[name] for name in self.summary["attributes"])]
        rows = daemon.post("/interpolate", {
            "mesh": self.summary["id"], "format": "npy", "precision": "float64",
            "triangles": np.repeat(np.arange(count), 3),
            "barycentrics": np.tile(np.eye(3, dtype=int), (count, 1)),
            "fields": ["vertices", "face", "group", *fields]}).ok().array()
        self.triangles = rows["vertices"][::3].tolist()
        self.faces = rows["face"][::3].tolist()
        self.groups = [self.summary["groups"][i] if i >= 0 else None for i in rows["group"][::3]]
        self.warnings = self.summary["warnings"]
        self.corners = {name: rows[name].reshape(count, 3, -1) for name in fields}

    def has(self, field, expected, tolerance=1e-6):
        found = self.corners[field]
        np.testing.assert_allclose(found, np.broadcast_to(expected, found.shape), atol=tolerance,
                                   rtol=0)

    def has_at_vertices(self, field, rows, tolerance=1e-6):
        self.has(field, np.asarray(rows, float)[self.triangles], tolerance)

    def is_mesh(self, mesh):
        assert self.triangles == np.asarray(mesh["triangles"]).tolist()
        assert self.summary["vertices"] == len(mesh["vertices"])
        self.has_at_vertices("point", mesh["vertices"])


def facts(daemon, file):
    """The summary, less what depends on the file's bytes."""
    summary = daemon.post("/meshes", file).ok().json()
    return {key: value for key, value in summary.items() if key not in ("id", "name")}


def without_bad_vertex(daemon, file):
    """The summary of a file that has a vertex which is not finite."""
    summary = facts(daemon, file)
    assert "not finite" in summary["warnings"][0]
    return summary


def refusal(daemon, file, status, *words):
    problem = daemon.post("/meshes", file).problem(status)
    for word in words:
        assert word in problem["detail"], problem
    return problem
