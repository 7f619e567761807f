"""The shapes of options and results, for type checkers and editors."""
from typing import Any, Literal, Protocol, Sequence, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

Table = NDArray[np.void]
"""A structured array with a record per row: `table["distance"]` is a column."""

Fields = Sequence[str] | str
Precision = Literal["float32", "float64"]


class TransformParts(TypedDict, total=False):
    scale: ArrayLike
    rotation: ArrayLike
    position: ArrayLike
    matrix: ArrayLike
    elements: ArrayLike


Transform = TransformParts | NDArray[Any] | Sequence[Sequence[float]]
"""Object to world: the server's own forms, or a 4 by 4 matrix with the position on its right."""


class Exclude(TypedDict, total=False):
    groups: Sequence[str]
    instances: ArrayLike


class _Frame(TypedDict):
    width: int
    height: int


class Camera(_Frame, total=False):
    """Either `position` and `target`, or OpenCV's `intrinsics` and `extrinsics`."""
    position: ArrayLike
    target: ArrayLike
    up: ArrayLike
    fov: float
    ortho_height: float
    intrinsics: ArrayLike
    extrinsics: ArrayLike


class Lidar(TypedDict):
    """In degrees. A number of azimuths divides the circle."""
    elevations: ArrayLike
    azimuths: ArrayLike


Poses = NDArray[Any] | Sequence[Transform]
"""Sensor to world: rigid transforms, or an array of 4 by 4 matrices."""


class Grid(TypedDict):
    min: ArrayLike
    max: ArrayLike
    shape: Sequence[int]


class _Ends(TypedDict, total=False):
    min: float
    max: float


Interval = _Ends | tuple[float, float]


class Box(TypedDict):
    min: ArrayLike
    max: ArrayLike


class WeightMap(TypedDict):
    axes: str
    min: ArrayLike
    max: ArrayLike
    values: ArrayLike


class Noise(TypedDict, total=False):
    size: float
    seed: int


class Identified(Protocol):
    """A stored mesh, scene or image. Its ID does as well."""
    id: str


class Weights(TypedDict, total=False):
    vertex: ArrayLike
    triangle: ArrayLike
    color: str
    map: WeightMap
    noise: Noise
    image: Identified | str
    channel: str
    axes: str
    min: ArrayLike
    max: ArrayLike


class Obstacle(TypedDict, total=False):
    point: ArrayLike
    path: ArrayLike
    polygon: ArrayLike
    mesh: Identified | str
    scene: Identified | str
    transform: Transform
    radius: float
    falloff: float


class Orient(TypedDict, total=False):
    align: float
    yaw: ArrayLike
    scale: ArrayLike
    tilt: ArrayLike
    sink: ArrayLike


Anchor = Literal["index", "position"]


class Near(TypedDict):
    layer: str
    max: float


class _Named(TypedDict):
    name: str


class Layer(_Named, total=False):
    place: Identified | str
    radius: float
    near: Near
    count: int
    density: float
    min_distance: float
    seed: int
    distribution: Literal["random", "even"]
    up: ArrayLike
    slope: Interval
    height: Interval
    groups: Sequence[str]
    weights: Weights | Sequence[Weights]
    avoid: Sequence[Obstacle]
    exposed: bool
    tolerance: float
    anchor: Anchor
    orient: Orient
