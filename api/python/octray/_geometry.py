"""The queries, which are the same on a mesh, on a scene and on loose instances."""
import json
import warnings
from typing import Any, Literal, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _wire
from ._batch import Batch, Column
from ._errors import ServerWarning
from ._progress import Progress
from ._transport import Reply, Transport
from ._types import (Box, Camera, Exclude, Fields, Interval, Obstacle, Orient, Precision, Table,
                     Transform, Weights)

LONGEST_URL = 4000  # characters; proxies commonly refuse twice as many
DEFAULT_SAMPLES = 256


class Geometry:
    """Something to query. Every query returns a structured array, and takes:

    fields     the columns wanted, in order
    transform  object to world; inputs and outputs are in world space
    exclude    groups or instances to leave out
    precision  one type for all real columns

    Arrays of vectors broadcast against each other, and the result has their shape.
    An option that is None takes the server's default.
    """

    def __init__(self, transport: Transport, progress: Progress | bool,
                 subject: Mapping[str, Any]) -> None:
        self._transport, self._progress, self._subject = transport, progress, subject

    def raycast(
        self, origins: ArrayLike | None = None, directions: ArrayLike | None = None, *,
        targets: ArrayLike | None = None, camera: Camera | None = None,
        mode: Literal["closest", "any", "count", "all"] | None = None,
        min_distance: ArrayLike | None = None, max_distance: ArrayLike | None = None,
        cull: Literal["none", "back", "front"] | None = None, skip_self: bool | None = None,
        max_hits: int | None = None, fields: Fields | None = None,
        transform: Transform | None = None, exclude: Exclude | None = None,
        precision: Precision | None = None,
    ) -> Table:
        """Casts rays from `origins` along `directions` or to `targets`, or a `camera`'s rays.

        `origins` alone is rows of six numbers. A miss has an infinite `distance`. The mode "all"
        gives a flat table of crossings, whose `ray` counts through the flattened input.
        """
        options = dict(mode=mode, cull=cull, skip_self=skip_self, max_hits=max_hits,
                       **_common(fields, transform, exclude, precision))
        shape: tuple[int, ...]
        if camera is not None:
            table = self._ask("/raycast", dict(
                options, camera=camera, origins=origins, directions=directions, targets=targets,
                min_distance=min_distance, max_distance=max_distance))
            shape = (-1, int(camera["width"]))
        else:
            if origins is None:
                raise TypeError("raycast needs origins or a camera")
            if directions is None and targets is None:
                if np.shape(origins)[-1:] != (6,):
                    raise ValueError("origins need directions or targets, or six columns")
                origins, directions = np.split(np.asarray(origins), 2, axis=-1)
            columns = {"origin": Column(origins), "direction": Column(directions),
                       "target": Column(targets)}
            for name, limit in [("min_distance", min_distance), ("max_distance", max_distance)]:
                if limit is not None and np.ndim(limit) > 0:
                    columns[name] = Column(limit, 1)
                else:
                    options[name] = limit
            batch = Batch("rays", columns)
            table, shape = self._run("/raycast", options, batch), batch.shape
        return table if mode == "all" else table.reshape(shape)

    def scatter(
        self, count: int | None = None, *, density: float | None = None,
        min_distance: float | None = None, seed: int | None = None,
        distribution: Literal["random", "even"] | None = None, up: ArrayLike | None = None,
        slope: Interval | None = None, height: Interval | None = None,
        groups: Sequence[str] | None = None, weights: Weights | None = None,
        avoid: Sequence[Obstacle] | None = None, exposed: bool | None = None,
        region: Box | None = None, orient: Orient | None = None, fields: Fields | None = None,
        transform: Transform | None = None, exclude: Exclude | None = None,
        precision: Precision | None = None,
    ) -> Table:
        """Places points on the surface: a `count`, a `density`, or all that `min_distance` fits.

        Issues a ServerWarning if fewer points come back than were asked for.
        """
        reply = self._post("/scatter", dict(
            count=count, density=density, min_distance=min_distance, seed=seed,
            distribution=distribution, up=up, slope=slope, height=height, groups=groups,
            weights=weights, avoid=avoid, exposed=exposed, region=region, orient=orient,
            **_common(fields, transform, exclude, precision)))
        for warning in json.loads(reply.headers.get("X-Octray-Warnings", "[]")):
            warnings.warn(warning, ServerWarning, stacklevel=2)
        return _wire.from_npy(reply.body)

    def occlusion(
        self, points: ArrayLike | None = None, normals: ArrayLike | None = None, *,
        samples: int | None = None, max_distance: float | None = None, seed: int | None = None,
        directions: ArrayLike | None = None, weights: ArrayLike | None = None,
        cosine: bool | None = None, fields: Fields | None = None,
        transform: Transform | None = None, exclude: Exclude | None = None,
        precision: Precision | None = None,
    ) -> Table:
        """The blocked share of the sky at `points` with `normals`, or else at each vertex.

        With `directions` toward light sources, it is blocked weight over total weight.
        """
        options = dict(samples=samples, max_distance=max_distance, seed=seed, cosine=cosine,
                       directions=directions, weights=weights,
                       **_common(fields, transform, exclude, precision))
        if (points is None) != (normals is None):
            raise TypeError("occlusion needs both points and normals, or neither")
        if points is None:
            return self._occlude_vertices(options)
        return self._occlude_points(options, points, normals)

    def nearest(
        self, points: ArrayLike, *, max_distance: float | None = None,
        fields: Fields | None = None, transform: Transform | None = None,
        exclude: Exclude | None = None, precision: Precision | None = None,
    ) -> Table:
        """The nearest spot on the surface to each point, or a miss beyond `max_distance`."""
        options = dict(max_distance=max_distance, **_common(fields, transform, exclude, precision))
        batch = Batch("points", {"point": Column(points)})
        return self._run("/nearest", options, batch).reshape(batch.shape)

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

    def _occlude_points(self, options: Mapping[str, Any], points: ArrayLike,
                        normals: ArrayLike | None) -> Table:
        directions = options["directions"]
        samples = options["samples"] or (
            DEFAULT_SAMPLES if directions is None else np.size(directions) // 3)
        batch = Batch("points", {"point": Column(points), "normal": Column(normals)})
        return self._run("/occlusion", options, batch, int(samples)).reshape(batch.shape)

    def _occlude_vertices(self, options: Mapping[str, Any]) -> Table:
        """Fetches the vertices and sends them back as points, so that the work can be split."""
        no_rays = dict(options, samples=1, max_distance=0, directions=None, weights=None,
                       cosine=None)
        table = self._ask("/occlusion", no_rays)
        names = table.dtype.names or ()
        traced = [name for name in names if name in ("occlusion", "bent_normal")]
        if "color" in names or not traced:  # given points have no colour of their own
            return self._ask("/occlusion", options)
        vertices = self._ask("/occlusion",
                             dict(no_rays, fields="point,normal", precision="float64"))
        facing = vertices["normal"].any(axis=1)
        answers = self._occlude_points(dict(options, fields=traced), vertices["point"][facing],
                                       vertices["normal"][facing])
        for name in traced:
            table[name][facing] = answers[name]
        return table

    def _ask(self, path: str, options: Mapping[str, Any]) -> Table:
        return _wire.from_npy(self._post(path, options).body)

    def _post(self, path: str, options: Mapping[str, Any]) -> Reply:
        """Sends the options as JSON. An ID goes in the URL, where a proxy can route by it."""
        body = _wire.given({"format": "npy", **self._subject, **options})
        named = {key: body.pop(key) for key in ("mesh", "scene") if key in body}
        return self._transport.request("POST", _wire.target(path, named),
                                       [_wire.to_json(body).encode()])

    def _run(self, path: str, options: Mapping[str, Any], batch: Batch, samples: int = 1) -> Table:
        target = _wire.target(path, {**self._subject, "format": "npy", **options})

        def ask(records: Table) -> Table:
            if len(target) <= LONGEST_URL:
                reply = self._transport.request("POST", target, _wire.to_npy(records))
                return _wire.from_npy(reply.body)
            # Options that a URL cannot hold need a JSON body, so the rows go there too.
            names = records.dtype.names or ()
            rows = [dict(zip(names, row)) for row in zip(*(records[n].tolist() for n in names))]
            return self._ask(path, {**options, batch.key: rows})

        return batch.run(ask, samples, path.lstrip("/"), self._progress)


def _common(fields: Fields | None, transform: Transform | None, exclude: Exclude | None,
            precision: Precision | None) -> dict[str, Any]:
    return dict(fields=fields, transform=_wire.transform_option(transform), exclude=exclude,
                precision=precision)
