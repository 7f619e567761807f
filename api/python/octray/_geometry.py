"""The queries, which are the same on a mesh, on a scene and on loose instances."""
import itertools
import json
import math
import re
import sys
import traceback
import warnings
from contextlib import contextmanager
from functools import partial
from typing import Any, Iterator, Literal, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _wire
from ._batch import RAYS_PER_REQUEST, Batch, Column, renumbered, rows_per_request, run_in_slices
from ._errors import Error, ServerWarning
from ._progress import Progress
from ._transport import Body, Transport
from ._types import (Anchor, Box, Camera, Exclude, Fields, Grid, Interval, Layer, Lidar, Obstacle,
                     Orient, Poses, Precision, Table, Transform, Weights)

LONGEST_URL = 4000  # characters, up to three for a byte of JSON; proxies refuse twice as many
DEFAULT_SAMPLES = 256


class Geometry:
    """Something to query. Every query returns a structured array, and takes:

    fields     the columns wanted, in order
    transform  object to world; inputs and outputs are in world space
    exclude    groups or instances to leave out
    precision  one type for all real columns

    Arrays of vectors broadcast against each other, and the result has their shape.
    Rays pass through the holes of cut-out materials, unless `alpha` is False.
    An option that is None takes the server's default.
    """

    def __init__(self, transport: Transport, progress: Progress | bool,
                 subject: Mapping[str, Any]) -> None:
        self._transport, self._progress, self._subject = transport, progress, subject

    def raycast(
        self, origins: ArrayLike | None = None, directions: ArrayLike | None = None, *,
        targets: ArrayLike | None = None, camera: Camera | None = None,
        lidar: Lidar | None = None, poses: Poses | None = None,
        mode: Literal["closest", "any", "count", "all"] | None = None,
        min_distance: ArrayLike | None = None, max_distance: ArrayLike | None = None,
        cull: Literal["none", "back", "front"] | None = None, skip_self: bool | None = None,
        tolerance: float | None = None, max_hits: int | None = None, alpha: bool | None = None,
        fields: Fields | None = None, transform: Transform | None = None,
        exclude: Exclude | None = None, precision: Precision | None = None,
    ) -> Table:
        """Casts rays from `origins` along `directions` or to `targets`, or those of a `camera`
        or a `lidar`; and with `poses`, once from each, which adds a first axis to the result.

        `origins` alone is rows of six numbers. A miss has an infinite `distance`. The mode "all"
        gives a flat table of crossings, whose `ray` counts through the flattened input.
        """
        options = dict(mode=mode, cull=cull, skip_self=skip_self, tolerance=tolerance, alpha=alpha,
                       max_hits=max_hits, **_common(fields, transform, exclude, precision))
        shape: tuple[int, ...]
        batch = None
        if camera is not None or lidar is not None:
            options.update(camera=camera, lidar=lidar, origins=origins, directions=directions,
                           targets=targets, min_distance=min_distance, max_distance=max_distance)
            shape = _shape_of_sensor(camera, lidar)
        else:
            if origins is None:
                raise TypeError("raycast needs origins, a camera or a lidar")
            if directions is None and targets is None and np.shape(origins)[-1:] != (6,):
                raise ValueError("origins need directions or targets, or six columns")
            columns = {}
            for name, limit in [("min_distance", min_distance), ("max_distance", max_distance)]:
                if limit is not None and np.ndim(limit) > 0:
                    columns[name] = Column(limit, 1)
                else:
                    options[name] = limit
            batch = Batch("rays", {**_ray_columns(origins, directions, targets, bool(columns)),
                                   **columns})
            shape = batch.shape
        if poses is not None:
            listed, leading = _listed_poses(poses)
            table = self._cast_from(listed, options, batch, math.prod(shape))
            shape = leading + shape
        else:
            table = (self._run("/raycast", options, batch) if batch
                     else self._ask("/raycast", options))
        return table if mode == "all" else table.reshape(shape)

    def scatter(
        self, count: int | None = None, *, density: float | None = None,
        min_distance: float | None = None, seed: int | None = None,
        distribution: Literal["random", "even"] | None = None, up: ArrayLike | None = None,
        slope: Interval | None = None, height: Interval | None = None,
        groups: Sequence[str] | None = None, weights: Weights | Sequence[Weights] | None = None,
        avoid: Sequence[Obstacle] | None = None, exposed: bool | None = None,
        tolerance: float | None = None, region: Box | None = None, orient: Orient | None = None,
        anchor: Anchor | None = None, layers: Sequence[Layer] | None = None,
        alpha: bool | None = None, fields: Fields | None = None,
        transform: Transform | None = None, exclude: Exclude | None = None,
        precision: Precision | None = None,
    ) -> Table:
        """Places points on the surface: a `count`, a `density`, or all that `min_distance` fits.

        With `layers`, the other options are their defaults, and rows have the field `layer`.
        Issues a ServerWarning if fewer points come back than were asked for.
        """
        listed = None if layers is None else [
            dict(layer, avoid=_obstacles(layer.get("avoid"))) for layer in layers]
        return self._ask("/scatter", dict(
            count=count, density=density, min_distance=min_distance, seed=seed,
            distribution=distribution, up=up, slope=slope, height=height, groups=groups,
            weights=weights, avoid=_obstacles(avoid), exposed=exposed, tolerance=tolerance,
            region=region, orient=orient, anchor=anchor, layers=listed, alpha=alpha,
            **_common(fields, transform, exclude, precision)))

    def occlusion(
        self, points: ArrayLike | None = None, normals: ArrayLike | None = None, *,
        samples: int | None = None, max_distance: float | None = None, seed: int | None = None,
        directions: ArrayLike | None = None, weights: ArrayLike | None = None,
        cosine: bool | None = None, tolerance: float | None = None, alpha: bool | None = None,
        transmittance: Mapping[str, float | Literal["alpha"]] | None = None,
        up: ArrayLike | None = None,
        range: tuple[int, int] | None = None, fields: Fields | None = None,
        transform: Transform | None = None, exclude: Exclude | None = None,
        precision: Precision | None = None,
    ) -> Table:
        """The blocked share of the sky at `points` with `normals`, or else at each vertex.

        With `directions` toward light sources, it is blocked weight over total weight. `range`
        is the first vertex and the count of those wanted. The field "visible" has a boolean for
        each direction.
        """
        options = dict(samples=samples, max_distance=max_distance, seed=seed, cosine=cosine,
                       directions=_wire.part(directions), weights=weights, tolerance=tolerance,
                       alpha=alpha, transmittance=transmittance, up=up,
                       **_common(fields, transform, exclude, precision))
        if (points is None) != (normals is None):
            raise TypeError("occlusion needs both points and normals, or neither")
        rays = int(samples or (DEFAULT_SAMPLES if directions is None else np.size(directions) // 3))
        if points is None:
            table = self._ask_in_ranges("/occlusion", options, range or (0, self._count_vertices()),
                                        max(RAYS_PER_REQUEST // max(rays, 1), 1))
        else:
            batch = Batch("points", {"point": Column(points), "normal": Column(normals)})
            table = self._run("/occlusion", dict(options, range=range), batch, rays)
            table = table.reshape(batch.shape)
        return _wire.with_flags(table, "visible", rays)

    def nearest(
        self, points: ArrayLike | None = None, *, grid: Grid | None = None,
        max_distance: float | None = None, truncate: float | None = None,
        fields: Fields | None = None, transform: Transform | None = None,
        exclude: Exclude | None = None, precision: Precision | None = None,
    ) -> Table:
        """The nearest spot on the surface to each point, or a miss beyond `max_distance`.

        The result for a `grid` has its shape. `truncate` clamps the field "signed_distance".
        """
        options = dict(max_distance=max_distance, truncate=truncate,
                       **_common(fields, transform, exclude, precision))
        if (points is None) == (grid is None):
            raise TypeError("nearest needs either points or a grid")
        if grid is None:
            batch = Batch("points", {"point": Column(points)})
            return self._run("/nearest", options, batch).reshape(batch.shape)
        shape = tuple(map(int, grid["shape"]))
        step, slab = rows_per_request(1), max(math.prod(shape[1:]), 1)
        return self._ask_in_ranges("/nearest", dict(options, grid=grid), (0, math.prod(shape)),
                                   step // slab * slab or step).reshape(shape)

    def interpolate(
        self, triangles: ArrayLike, barycentrics: ArrayLike, *, instances: ArrayLike | None = None,
        fields: Fields | None = None, transform: Transform | None = None,
        exclude: Exclude | None = None, precision: Precision | None = None,
    ) -> Table:
        """The surface at given weights within triangles; on a scene, of given `instances`."""
        batch = Batch("points", {"triangle": Column(triangles, 1),
                                 "barycentric": Column(barycentrics),
                                 "instance": Column(instances, 1)})
        options = _common(fields, transform, exclude, precision)
        return self._run("/interpolate", options, batch).reshape(batch.shape)

    def _count_vertices(self) -> int:
        """A scene's summary does not say, so this asks for the least that a row can be."""
        return len(self._ask("/occlusion", dict(samples=1, max_distance=0, fields="instance")))

    def _ask_in_ranges(self, path: str, options: Mapping[str, Any], chosen: tuple[int, int],
                       step: int) -> Table:
        start, count = chosen

        with _passing_on_warnings() as notes:
            def ask(first: int, size: int, allocate: _wire.Allocator) -> Table:
                target, parts = self._as_parts(path, dict(options, range=[start + first, size]))
                return self._post(target, _wire.to_body(parts), notes, allocate)

            return run_in_slices(ask, max(count, 0), step, path.lstrip("/"), self._progress)

    def _cast_from(self, poses: Any, options: Mapping[str, Any], batch: Batch | None,
                   rays: int) -> Table:
        """`rays` counts those of one pose: the batch's, or else those that the options describe."""
        rows = {"rows": _wire.to_npy(batch.records(slice(None)))} if batch else {}

        with _passing_on_warnings() as notes:
            def ask(first: int, size: int, allocate: _wire.Allocator) -> Table:
                some = poses[first:first + size]
                target, parts = self._as_parts("/raycast", dict(
                    options, poses=some if isinstance(some, list) else _wire.Part(some)))
                try:
                    table = self._post(target, _wire.to_body({**parts, **rows}), notes, allocate)
                except Error as error:
                    raise renumbered(error, "pose", "poses", first) from None
                if "ray" in (table.dtype.names or ()):
                    table["ray"] += first * rays
                return table

            resent = _size_of(self._as_parts("/raycast", options)[1]) + _size_of(rows)
            step = max(rows_per_request(1, resent) // max(rays, 1), 1)
            return run_in_slices(ask, len(poses), step, "raycast", self._progress, rays)

    def _ask(self, path: str, options: Mapping[str, Any]) -> Table:
        target, parts = self._as_parts(path, options)
        with _passing_on_warnings() as notes:
            return self._post(target, _wire.to_body(parts), notes, np.empty)

    def _as_parts(self, path: str, options: Mapping[str, Any]) -> tuple[str, dict[str, Body]]:
        """The target and the options. An ID goes in the URL, where a proxy can route by it."""
        body = _wire.given({"format": "npy", **self._subject, **options})
        named = {key: body.pop(key) for key in ("mesh", "scene") if key in body}
        return _wire.target(path, named), _wire.to_parts(body)

    def _post(self, target: str, body: Body, notes: list[str], allocate: _wire.Allocator) -> Table:
        reply = self._transport.request("POST", target, body,
                                        reader=partial(_wire.from_npy, allocate=allocate))
        notes.extend(json.loads(reply.headers.get("X-Octray-Warnings", "[]")))
        table: Table = reply.body
        return table

    def _run(self, path: str, options: Mapping[str, Any], batch: Batch, samples: int = 1) -> Table:
        short, parts = self._as_parts(path, options)
        target = short if len(parts) > 1 or _size_of(parts) > LONGEST_URL // 3 else _wire.target(
            path, {**self._subject, "format": "npy", **options})

        with _passing_on_warnings() as notes:
            def ask(records: Table, allocate: _wire.Allocator) -> Table:
                body = _wire.to_npy(records)
                if target is short:
                    body = _wire.to_form({**parts, "rows": body})
                return self._post(target, body, notes, allocate)

            return batch.run(ask, rows_per_request(samples, _size_of(parts)), path.lstrip("/"),
                             self._progress)


def _size_of(parts: Mapping[str, Body]) -> int:
    return sum(len(piece) for body in parts.values() for piece in body)


def _shape_of_sensor(camera: Any, lidar: Any) -> tuple[int, int]:
    """The server reports what is missing or wrong."""
    if camera is not None:
        return int(camera.get("height", 0)), int(camera.get("width", 0))
    azimuths = lidar.get("azimuths", 0)
    return (np.size(lidar.get("elevations", ())),
            np.size(azimuths) if np.ndim(azimuths) else int(azimuths))


def _listed_poses(poses: Poses) -> tuple[Any, tuple[int, ...]]:
    """A flat array of matrices or a list of transforms, and the axes that they give the result."""
    if isinstance(poses, Mapping):
        return [poses], ()
    if len(poses) == 0 or any(isinstance(pose, Mapping) for pose in poses):
        return [_wire.transform_option(pose) for pose in poses], (len(poses),)
    matrices = np.asarray(poses, np.float64)
    if matrices.shape[-2:] != (4, 4):
        raise ValueError(f"each pose must be 4 by 4, but the shape is {matrices.shape}")
    return matrices.reshape(-1, 4, 4), matrices.shape[:-2]


def _ray_columns(origins: ArrayLike, directions: ArrayLike | None, targets: ArrayLike | None,
                 has_limits: bool) -> dict[str, Column]:
    if directions is None and targets is None:
        if not has_limits:
            return {"ray": Column(origins, 6)}
        origins, directions = np.split(np.asarray(origins), 2, axis=-1)
    return {"origin": Column(origins), "direction": Column(directions), "target": Column(targets)}


@contextmanager
def _passing_on_warnings() -> Iterator[list[str]]:
    """Gathers the warnings of a call's requests, and issues them on the caller's own thread."""
    notes: list[str] = []
    yield notes
    counted = [re.fullmatch(r"(\d+) rows? ha(?:s|ve) (no value.*)", note) for note in notes]
    if len(voids := [found for found in counted if found]) > 1:
        notes = [note for note, found in zip(notes, counted) if not found]
        notes.append(f"{sum(int(found[1]) for found in voids)} rows have {voids[0][2]}")
    for note in dict.fromkeys(notes):
        warnings.warn(note, ServerWarning, stacklevel=_depth_in_package())


def _depth_in_package() -> int:
    """The stack level of the user's own call, as seen from this function's caller."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
    return 1 + len(list(itertools.takewhile(
        lambda frame: frame.f_globals.get("__package__") == __package__
        or frame.f_globals.get("__name__") == "contextlib", frames)))


def _obstacles(avoid: Sequence[Obstacle] | None) -> Any:
    if not isinstance(avoid, (list, tuple)):
        return avoid
    return [{**each, "transform": _wire.transform_option(each["transform"])}
            if "transform" in each else each for each in avoid]


def _common(fields: Fields | None, transform: Transform | None, exclude: Exclude | None,
            precision: Precision | None) -> dict[str, Any]:
    return dict(fields=fields, transform=_wire.transform_option(transform), exclude=exclude,
                precision=precision)
