"""Turns what users hold a mesh in into the bytes of a file, and finds that file's ID."""
import gzip
import hashlib
import io
import os
import zlib
from pathlib import Path
from typing import Any, Mapping

import numpy as np
from numpy.typing import NDArray

from . import _bundles

Picture = str | os.PathLike[str] | bytes
"""A path, or a file's bytes."""

# The PLY properties that hold each per-vertex array. Colours may leave out the last.
PROPERTIES = {
    "vertices": ["x", "y", "z"],
    "normals": ["nx", "ny", "nz"],
    "uvs": ["s", "t"],
    "colors": ["red", "green", "blue", "alpha"],
}
PLY_TYPES = {"|u1": "uchar", "<f4": "float", "<f8": "double"}


def file_of(source: Any, arrays: dict[str, Any]) -> tuple[bytes, str | None]:
    """The bytes to upload and the name that they came with. `arrays` override the source's."""
    arrays = {key: value for key, value in arrays.items() if value is not None}
    is_path = isinstance(source, (str, os.PathLike))
    if not (is_path or isinstance(source, (bytes, bytearray, memoryview))):
        return _ply({**_arrays_of(source), **arrays}), None
    if arrays:
        raise TypeError(f"{', '.join(arrays)} cannot be given with a file")
    if is_path:
        return _bundles.read_with_companions(Path(source)), Path(source).name
    return bytes(source), None


def picture_of(source: Picture) -> tuple[bytes, str | None]:
    if isinstance(source, (str, os.PathLike)):
        return Path(source).read_bytes(), Path(source).name
    return bytes(source), None


def id_of(content: bytes) -> str | None:
    """None for a broken gzip file, which the server is better placed to explain."""
    if not content.startswith(b"\x1f\x8b"):
        return hashlib.sha256(content).hexdigest()
    digest = hashlib.sha256()
    try:
        with gzip.open(io.BytesIO(content)) as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    except (OSError, EOFError, zlib.error):
        return None
    return digest.hexdigest()


def _arrays_of(source: Any) -> dict[str, Any]:
    """Other libraries' meshes are known by their attributes, so that none has to be imported."""
    if hasattr(source, "to_geometry"):  # a trimesh scene
        source = source.to_geometry()
    if hasattr(source, "faces"):  # trimesh
        visual = getattr(source, "visual", None)
        kind = getattr(visual, "kind", None)
        return {"vertices": source.vertices, "triangles": source.faces,
                "colors": source.visual.vertex_colors if kind == "vertex" else None,
                "face_colors": source.visual.face_colors if kind == "face" else None,
                "uvs": getattr(visual, "uv", None)}
    if hasattr(source, "vertex") and hasattr(source, "triangle"):  # Open3D's tensor mesh
        source = source.cpu()
        extras = {key: source.vertex[key].numpy() for key in ("normals", "colors")
                  if key in source.vertex}
        return {"vertices": source.vertex.positions.numpy(),
                "triangles": source.triangle.indices.numpy(), **extras}
    if hasattr(source, "has_vertex_normals"):  # Open3D's legacy mesh
        return {"vertices": source.vertices, "triangles": source.triangles,
                "normals": source.vertex_normals if source.has_vertex_normals() else None,
                "colors": source.vertex_colors if source.has_vertex_colors() else None}
    if isinstance(source, Mapping):
        if unknown := source.keys() - {*PROPERTIES, "triangles"}:
            raise ValueError(f"a mesh has triangles, {', '.join(PROPERTIES)}, but not {unknown}")
        if "vertices" not in source:
            raise ValueError("a mesh needs vertices")
        return dict(source)
    if isinstance(source, tuple) and len(source) == 2:
        return {"vertices": source[0], "triangles": source[1]}
    if isinstance(source, (np.ndarray, list, tuple)):
        return {"vertices": source}
    raise TypeError(f"a {type(source).__name__} is not a path, bytes, arrays or a known mesh type")


def _rows(name: str, values: Any, widths: range) -> NDArray[Any]:
    array = np.asarray(values)
    if array.size == 0 or (array.ndim == 1 and array.size % widths[0] == 0):
        array = array.reshape(-1, widths[0])
    if array.ndim < 2 or array.shape[-1] not in widths:
        raise ValueError(f"{name} must have {widths[0]} columns, but its shape is {array.shape}")
    return array.reshape(-1, array.shape[-1])


def _vertex_records(arrays: dict[str, Any]) -> NDArray[Any]:
    columns: dict[str, NDArray[Any]] = {}
    for key, names in PROPERTIES.items():
        if arrays.get(key) is None:
            continue
        array = _rows(key, arrays[key], range(min(len(names), 3), len(names) + 1))
        if columns and len(array) != len(columns["x"]):
            raise ValueError(f"there are {len(columns['x'])} vertices, but {len(array)} {key}")
        if key == "colors" and array.dtype != np.uint8 and array.max(initial=0) > 1:
            array = array / 255
        kept = array.dtype == np.float32 or (key == "colors" and array.dtype == np.uint8)
        columns.update(zip(names, (array if kept else array.astype("<f8", copy=False)).T))
    return np.rec.fromarrays(list(columns.values()), names=list(columns))  # type: ignore


def _face_records(triangles: Any, colors: Any, vertex_count: int) -> NDArray[Any]:
    if triangles is None and vertex_count % 3:
        raise ValueError(f"with no triangles, vertices come in threes; there are {vertex_count}")
    corners = _rows("triangles", np.arange(vertex_count) if triangles is None else triangles,
                    range(3, 256))
    # Narrowing to 32 bits must not turn a wrong index into a right one.
    if (wrong := np.argwhere((corners < 0) | (corners >= vertex_count) | (corners % 1 != 0))).size:
        row, column = wrong[0]
        raise ValueError(f"triangle {row} uses vertex {corners[row, column]}, "
                         f"but there are {vertex_count}")
    channels = [] if colors is None else PROPERTIES["colors"]
    faces = np.empty(len(corners), [("count", "u1"), ("corners", "<i4", corners.shape[1:]),
                                    *((name, "u1") for name in channels)])
    faces["count"], faces["corners"] = corners.shape[1], corners
    for column, name in enumerate(channels):
        faces[name] = colors[:, column]
    return faces


def _ply(arrays: dict[str, Any]) -> bytes:
    """Binary PLY, which keeps order and precision. Equal arrays give equal bytes, so one ID."""
    vertices = _vertex_records(arrays)
    faces = _face_records(arrays.get("triangles"), arrays.get("face_colors"), len(vertices))
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}",
              *(f"property {PLY_TYPES[kind]} {name}" for name, kind, *_ in vertices.dtype.descr),
              f"element face {len(faces)}", "property list uchar int vertex_indices",
              *(f"property uchar {name}" for name in (faces.dtype.names or ())[2:]),
              "end_header\n"]
    return b"".join(["\n".join(header).encode(), vertices.tobytes(), faces.tobytes()])
