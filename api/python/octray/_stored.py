"""Handles to the meshes, scenes and images in the server's store."""
import os
from pathlib import Path
from typing import Any, ClassVar, Literal, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _wire
from ._bake import Baked, bake
from ._geometry import Geometry
from ._progress import Progress
from ._transport import Transport
from ._types import Exclude, Transform


class Stored:
    """`summary` is what the server says of it: `triangles`, `bounds` and so on."""

    _collection: ClassVar[str]

    def __init__(self, transport: Transport, progress: Progress | bool,
                 summary: dict[str, Any]) -> None:
        self.summary = summary
        self.id: str = summary["id"]
        self.name: str | None = summary["name"]
        self._transport = transport

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        return f"<{type(self).__name__} {self.id[:12]}{name}>"

    def delete(self) -> None:
        """Removes it from the store, for every client."""
        self._transport.request("DELETE", f"/{self._collection}/{self.id}")

    def _get(self, part: str, **options: Any) -> bytes:
        target = _wire.target(f"/{self._collection}/{self.id}/{part}", options)
        return bytes(self._transport.request("GET", target).body)


class StoredGeometry(Stored, Geometry):
    _key: ClassVar[str]

    def __init__(self, transport: Transport, progress: Progress | bool,
                 summary: dict[str, Any]) -> None:
        Stored.__init__(self, transport, progress, summary)
        Geometry.__init__(self, transport, progress, {self._key: self.id})

    @property
    def bounds(self) -> NDArray[np.float64]:
        """The least and the greatest corner, as two rows."""
        return np.array([self.summary["bounds"]["min"], self.summary["bounds"]["max"]], np.float64)

    def preview(self, width: int | None = None, height: int | None = None,
                up: str | ArrayLike | None = None, alpha: bool | None = None) -> bytes:
        """A ray-traced picture, as a PNG file."""
        return self._get("preview.png", width=width, height=height, up=up, alpha=alpha)

    def export(self, path: str | os.PathLike[str] | None = None,
               instancing: Literal["nodes", "gpu"] | None = None) -> bytes:
        """The model with its materials, as a GLB file, which is also written to any `path`."""
        file = self._get("model.glb", instancing=instancing)
        if path is not None:
            Path(path).write_bytes(file)
        return file


class Mesh(StoredGeometry):
    _key, _collection = "mesh", "meshes"

    def _count_vertices(self) -> int:
        return int(self.summary["vertices"])

    def download(self) -> bytes:
        """The file that was uploaded, gunzipped."""
        return self._get("file")

    def bake(
        self, path: str | os.PathLike[str] | None = None, *,
        map: Literal["occlusion", "bent_normal", "thickness"] | None = None,
        onto: Literal["texture", "vertices"] | None = None,
        size: int | tuple[int, int] | None = None, uv: int | None = None,
        padding: int | None = None, groups: Sequence[str] | None = None,
        samples: int | None = None, seed: int | None = None, max_distance: float | None = None,
        format: Literal["png", "npy", "glb", "ply"] | None = None, bits: int | None = None,
        occluders: Geometry | None = None, alpha: bool | None = None,
        transform: Transform | None = None, exclude: Exclude | None = None,
    ) -> Baked:
        """Bakes a texture, or the model with the result in it, and gives that file's bytes.

        With a `path` it writes them there too, and the path's suffix is the default `format`.
        `occluders` is a mesh, a scene or composed instances that cast shade as well.
        """
        suffix = Path(path).suffix[1:].lower() if path else None
        baked = bake(self._transport, self._progress, self.id, dict(
            map=map, onto=onto, size=size, uv=uv, padding=padding, groups=groups, samples=samples,
            seed=seed, max_distance=max_distance, format=format or suffix or None, bits=bits,
            occluders=occluders and occluders._subject, alpha=alpha,
            transform=_wire.transform_option(transform), exclude=exclude))
        if path:
            Path(path).write_bytes(baked)
        return baked


class Scene(StoredGeometry):
    _key, _collection = "scene", "scenes"


class Image(Stored):
    _collection = "images"

    def download(self) -> bytes:
        """The file that was uploaded."""
        return self._get("file")
