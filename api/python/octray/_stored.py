"""Handles to the meshes, scenes and images in the server's store."""
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _wire
from ._geometry import Geometry
from ._progress import Progress
from ._transport import Transport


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


class Mesh(StoredGeometry):
    _key, _collection = "mesh", "meshes"

    def _count_vertices(self) -> int:
        return int(self.summary["vertices"])

    def download(self) -> bytes:
        """The file that was uploaded, gunzipped."""
        return self._get("file")


class Scene(StoredGeometry):
    _key, _collection = "scene", "scenes"


class Image(Stored):
    _collection = "images"

    def download(self) -> bytes:
        """The file that was uploaded."""
        return self._get("file")
