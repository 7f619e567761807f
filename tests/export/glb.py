"""Reads GLB files, and has Khronos's validator and three.js judge them."""
import atexit
import functools
import io
import json
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

TOOLS = ["gltf-validator@2.0.0-dev.3.10", "three@0.188.0"]
COMPONENTS = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}


@functools.cache
def _judge():
    """One Node process for all files, since it is slow to start."""
    folder = tempfile.mkdtemp(prefix="octray-judge-")
    atexit.register(shutil.rmtree, folder)
    shutil.copy(Path(__file__).parent / "judge.mjs", folder)
    Path(folder, "package.json").write_text("{}")
    installed = subprocess.run(["npm", "install", "--prefer-offline", "--ignore-scripts", *TOOLS],
                               cwd=folder, capture_output=True, text=True)
    assert installed.returncode == 0, installed.stderr
    process = subprocess.Popen(["node", "judge.mjs"], cwd=folder, text=True,
                               stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    atexit.register(process.communicate)
    return process


def validate(file):
    """Insists that the validator finds no error and that three.js loads it. Returns it, read."""
    judge = _judge()
    with tempfile.NamedTemporaryFile(suffix=".glb") as copy:
        copy.write(file)
        copy.flush()
        print(copy.name, file=judge.stdin, flush=True)
        verdict = json.loads(judge.stdout.readline())
    assert not verdict["errors"], verdict["errors"]
    glb = Glb(file)
    glb.warnings, glb.three = verdict["warnings"], verdict["three"]
    return glb


def matrix_of(translation=(0, 0, 0), rotation=(0, 0, 0, 1), scale=(1, 1, 1), **others):
    x, y, z, w = rotation
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]], float)
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * scale
    matrix[:3, 3] = translation
    return matrix


class Glb:
    """`json` is the document. After `validate`, `warnings` has the validator's, and `three` the
    `triangles`, `min` and `max` that three.js would draw."""

    def __init__(self, file):
        size, = struct.unpack_from("<I", file, 12)
        self.file = file
        self.json = json.loads(file[20:20 + size])
        self._binary = memoryview(file)[28 + size:]

    def view(self, index):
        view = self.json["bufferViews"][index]
        return self._binary[view["byteOffset"]:][:view["byteLength"]]

    def accessor(self, index):
        accessor = self.json["accessors"][index]
        numbers = np.frombuffer(self.view(accessor["bufferView"]),
                                COMPONENTS[accessor["componentType"]])
        return numbers.reshape(accessor["count"], WIDTHS[accessor["type"]])

    def primitives(self):
        return [primitive for mesh in self.json["meshes"] for primitive in mesh["primitives"]]

    def material(self, primitive):
        return self.json["materials"][primitive["material"]]

    def corners(self, name, primitive=None):
        """An attribute as triangles by corners by numbers: of one primitive, or of all in turn."""
        return np.concatenate([
            self.accessor(each["attributes"][name])[self.accessor(each["indices"]).reshape(-1, 3)]
            for each in ([primitive] if primitive else self.primitives())])

    def image(self, use):
        """The file that a material's texture, such as material["occlusionTexture"], shows."""
        image = self.json["images"][self.json["textures"][use["index"]]["source"]]
        return bytes(self.view(image["bufferView"]))

    def pixels(self, use):
        return np.asarray(Image.open(io.BytesIO(self.image(use))))

    def sampler(self, use):
        return self.json["samplers"][self.json["textures"][use["index"]]["sampler"]]

    def placements(self, nodes=None, outer=np.eye(4)):
        """Each drawn mesh's index and world matrix, depth first."""
        for index in self.json["scenes"][0]["nodes"] if nodes is None else nodes:
            node = self.json["nodes"][index]
            matrix = outer @ matrix_of(**node)
            batch = node.get("extensions", {}).get("EXT_mesh_gpu_instancing")
            if batch:
                columns = (self.accessor(batch["attributes"][name]).astype(float)
                           for name in ("TRANSLATION", "ROTATION", "SCALE"))
                yield from ((node["mesh"], matrix @ matrix_of(*row)) for row in zip(*columns))
            elif "mesh" in node:
                yield node["mesh"], matrix
            yield from self.placements(node.get("children", []), matrix)

    def world_triangles(self):
        return np.concatenate([
            self.corners("POSITION", primitive) @ matrix[:3, :3].T + matrix[:3, 3]
            for mesh, matrix in self.placements()
            for primitive in self.json["meshes"][mesh]["primitives"]])


def exported(daemon, mesh, **query):
    """Uploads a mesh, and returns its GLB, validated."""
    return validate(daemon.get(f"/meshes/{daemon.upload(mesh, **query)}/model.glb").ok().body)
