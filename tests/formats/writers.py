"""Writes meshes as files, in the plainest form of each format."""
import base64
import json
import struct
from typing import Any, Iterable, Sequence

import numpy as np

from harness.shapes import Mesh

PLY_TYPES = {"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I",
             "float": "f", "double": "d", "int8": "b", "uint8": "B", "int16": "h", "uint16": "H",
             "int32": "i", "uint32": "I", "int64": "q", "uint64": "Q", "float32": "f",
             "float64": "d"}
PLY_CODINGS = ["ascii", "binary_little_endian", "binary_big_endian"]
GLTF_TYPES = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125,
              "float32": 5126}


def _lines(pattern: str, rows: Any) -> str:
    return (pattern * len(rows)) % tuple(np.ravel(rows).tolist())


def _corners(mesh: Mesh) -> Any:
    return np.asarray(mesh["vertices"])[np.asarray(mesh["triangles"])]


def as_obj(mesh: Mesh) -> bytes:
    return (_lines("v %.6f %.6f %.6f\n", mesh["vertices"])
            + _lines("f %d %d %d\n", np.asarray(mesh["triangles"]) + 1)).encode()


def _counted_rows(mesh: Mesh) -> str:
    return _lines("%.6f %.6f %.6f\n", mesh["vertices"]) + _lines("3 %d %d %d\n", mesh["triangles"])


def as_off(mesh: Mesh) -> bytes:
    counts = f"{len(mesh['vertices'])} {len(mesh['triangles'])} 0"
    return f"OFF\n{counts}\n{_counted_rows(mesh)}".encode()


def as_text_ply(mesh: Mesh) -> bytes:
    return (f"ply\nformat ascii 1.0\nelement vertex {len(mesh['vertices'])}\n"
            "property float x\nproperty float y\nproperty float z\n"
            f"element face {len(mesh['triangles'])}\nproperty list uchar int vertex_indices\n"
            f"end_header\n{_counted_rows(mesh)}").encode()


def as_text_stl(mesh: Mesh, name: str = "") -> bytes:
    facet = ("facet normal 0.0 0.0 0.0\n outer loop\n" + "  vertex %.6f %.6f %.6f\n" * 3
             + " endloop\nendfacet\n")
    return f"solid {name}\n{_lines(facet, _corners(mesh))}endsolid {name}\n".encode()


def as_binary_stl(mesh: Mesh, header: bytes = b"") -> bytes:
    facets = np.zeros(len(mesh["triangles"]),
                      [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    facets["corners"] = _corners(mesh)
    return header.ljust(80, b"\0") + struct.pack("<I", len(facets)) + facets.tobytes()


def as_json(mesh: Mesh) -> bytes:
    return json.dumps({key: np.asarray(rows).tolist() for key, rows in mesh.items()},
                      indent=1).encode()


def ply(coding: str, *elements: tuple[str, Sequence[str], Sequence[Sequence[Any]]]) -> bytes:
    """Each element is its name, its properties as the header gives them, and its records."""
    header, body = f"ply\nformat {coding} 1.0\n", []
    order = ">" if "big" in coding else "<"
    for name, properties, records in elements:
        header += f"element {name} {len(records)}\n"
        header += "".join(f"property {p}\n" for p in properties)
        for record in records:
            values = []
            for (first, *rest), value in zip(map(str.split, properties), record, strict=True):
                values += ([(rest[0], len(value)), *((rest[1], item) for item in value)]
                           if first == "list" else [(first, value)])
            body.append((" ".join(str(value) for _, value in values) + "\n").encode()
                        if coding == "ascii" else
                        b"".join(struct.pack(order + PLY_TYPES[t], value) for t, value in values))
    return f"{header}end_header\n".encode() + b"".join(body)


class Gltf:
    """A glTF document under construction. `json` may be changed freely."""

    def __init__(self) -> None:
        self.json: dict[str, Any] = {"asset": {"version": "2.0"}}
        self.data = b""

    def add(self, kind: str, **entry: Any) -> int:
        self.json.setdefault(kind, []).append(entry)
        return len(self.json[kind]) - 1

    def view(self, data: bytes, **extra: Any) -> int:
        offset = len(self.data)
        self.data += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=offset, byteLength=len(data), **extra)

    def accessor(self, rows: Any, dtype: str = "float32", **extra: Any) -> int:
        array = np.asarray(rows, dtype)
        return self.add("accessors", **{
            "bufferView": self.view(array.tobytes()), "componentType": GLTF_TYPES[dtype],
            "count": len(array), "type": "SCALAR" if array.ndim == 1 else f"VEC{array.shape[1]}",
            **extra})

    def primitive(self, mesh: Mesh, **attributes: int) -> dict[str, Any]:
        return {"attributes": {"POSITION": self.accessor(mesh["vertices"]), **attributes},
                "indices": self.accessor(np.ravel(mesh["triangles"]), "uint32")}

    def show(self, primitives: Iterable[Any], **node: Any) -> "Gltf":
        """Adds a mesh, and a scene whose one node places it."""
        mesh = self.add("meshes", primitives=list(primitives))
        self.add("scenes", nodes=[self.add("nodes", mesh=mesh, **node)])
        return self

    def glb(self) -> bytes:
        text = json.dumps({"buffers": [{"byteLength": len(self.data)}], **self.json}).encode()
        text += b" " * (-len(text) % 4)
        chunks = (struct.pack("<I4s", len(text), b"JSON") + text
                  + struct.pack("<I4s", len(self.data), b"BIN") + self.data)
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

    def gltf(self) -> bytes:
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        return json.dumps({"buffers": [{"byteLength": len(self.data), "uri": uri}], **self.json},
                          indent=1).encode()


def gltf_of(mesh: Mesh, **node: Any) -> Gltf:
    document = Gltf()
    return document.show([document.primitive(mesh)], **node)
