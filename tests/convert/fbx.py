"""Writes FBX files. A record is its name, its values, and then its children if it has a block."""
import base64
import struct
import zlib

import numpy as np


def as_text(records, indent=""):
    lines = []
    for name, values, *block in records:
        if values and isinstance(values[0], np.ndarray):
            words = f"*{values[0].size}"
            block = [[("a", values[0].ravel().tolist())]]
        else:
            words = ", ".join(
                f', "{base64.b64encode(value).decode()}"' if isinstance(value, bytes) else
                f'"{value}"' if isinstance(value, str) else repr(value) for value in values)
        inner = " {\n" + as_text(block[0], indent + "\t") + indent + "}" if block else ""
        lines.append(f"{indent}{name}: {words}{inner}\n")
    return "".join(lines)


def binary_value(value):
    if isinstance(value, np.ndarray):
        code, dtype = (b"d", "<f8") if value.dtype.kind == "f" else (b"i", "<i4")
        packed = zlib.compress(value.astype(dtype).tobytes())
        return code + struct.pack("<III", value.size, 1, len(packed)) + packed
    if isinstance(value, str):
        text = "\0\1".join(value.split("::")[::-1]).encode()
        return b"S" + struct.pack("<I", len(text)) + text
    if isinstance(value, bytes):
        return b"R" + struct.pack("<I", len(value)) + value
    if isinstance(value, float):
        return b"D" + struct.pack("<d", value)
    return b"L" + struct.pack("<q", value) if isinstance(value, Id) else struct.pack("<ci", b"I",
                                                                                     value)


def as_binary(records, header, start):
    out = bytearray()
    for name, values, *block in records:
        data = b"".join(map(binary_value, values))
        end = start + len(out) + header.size + len(name) + len(data)
        inner = as_binary(block[0], header, end) if block else b""
        out += header.pack(end + len(inner), len(values), len(data), len(name))
        out += name.encode() + data + inner
    return bytes(out) + bytes(header.size)


class Id(int):
    pass


def properties(given):
    """An underscore in a name stands for a space."""
    def record(name, value):
        kind = {int: "int", float: "Number", str: "KString"}.get(type(value), "Vector3D")
        values = list(map(float, value)) if kind == "Vector3D" else [value]
        return "P", [name.replace("_", " "), kind, "", "A", *values]
    return "Properties70", [], [record(*item) for item in given.items()]


def layer(kind, name, rows, number=0, mapping="ByPolygonVertex"):
    return f"LayerElement{kind}", [number], [
        ("Name", [f"set{number}"]), ("MappingInformationType", [mapping]),
        ("ReferenceInformationType", ["IndexToDirect" if kind == "Material" else "Direct"]),
        (name, [np.array(rows, int if kind == "Material" else float)])]


class Fbx:
    """A file under construction."""

    def __init__(self, **settings):
        self.settings, self.objects, self.connections = settings, [], []

    def add(self, kind, name, subkind, parent=None, *children, **given):
        made = Id(2**40 + len(self.objects))
        self.objects.append((kind, [made, f"{kind}::{name}", subkind],
                             [properties(given), *children]))
        if parent is not None:
            self.connect(made, parent)
        return made

    def connect(self, source, target, *to_property):
        self.connections.append(("C", ["OP" if to_property else "OO", source, Id(target),
                                       *to_property]))

    def node(self, name="node", parent=0, **given):
        return self.add("Model", name, "Mesh", parent, **given)

    def mesh(self, node, vertices, faces, *layers, name="mesh"):
        corners = [corner for *rest, last in faces for corner in [*rest, ~last]]
        lists = [("Layer", [number], [
            ("LayerElement", [], [("Type", [kind]), ("TypedIndex", [number])])
            for kind, values, _ in layers if values == [number]]) for number in (0, 1)]
        return self.add("Geometry", name, "Mesh", node, ("Vertices", [np.array(vertices, float)]),
                        ("PolygonVertexIndex", [np.array(corners)]), *layers, *lists)

    def records(self, version):
        return [("FBXHeaderExtension", [], [("FBXVersion", [version])]),
                ("GlobalSettings", [], [properties(self.settings)]),
                ("Objects", [], self.objects), ("Connections", [], self.connections)]

    def text(self, version=7400):
        return ("; FBX project file\n" + as_text(self.records(version))).encode()

    def binary(self, version=7400):
        start = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", version)
        header = struct.Struct("<QQQB" if version >= 7500 else "<IIIB")
        return start + as_binary(self.records(version), header, len(start))
