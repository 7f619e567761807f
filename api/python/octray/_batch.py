"""A query's input rows, and how they are sent in as many requests as the server needs."""
import math
import re
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Callable, Iterator, Mapping, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Error
from ._progress import Meter, Progress
from ._types import Table
from ._wire import Allocator, joined

# Enough rays that a request's overhead is nothing, and few enough that progress shows.
RAYS_PER_REQUEST = 1 << 22
# While one slice is computed, the others are sent and read. Smaller ones cost more than they gain.
ROWS_PER_REQUEST = 1 << 18
REQUESTS_AT_ONCE = 3
TOO_MUCH = (413, 504)  # past a limit or a deadline, the server's or a proxy's


class Column(NamedTuple):
    """One part of every row, such as a ray's origin. A width of 1 is a bare number."""
    values: ArrayLike | None
    width: int = 3


def _numbers(name: str, values: ArrayLike, width: int) -> NDArray[Any]:
    """The values with a last axis of `width`, as float32 if they are so, and else as float64."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be real numbers, not {array.dtype}")
    if width == 1:
        array = array[..., np.newaxis]
    elif array.shape == (0,):
        array = array.reshape(0, width)
    if array.shape[-1:] != (width,):
        raise ValueError(f"each {name} must have {width} numbers, but the shape is {array.shape}")
    return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)


def _ahead(ask: Callable[[int, int], Table], runs: list[tuple[int, int]]) -> Iterator[Table]:
    """The answer for each run in turn, with the next few already under way."""
    if len(runs) == 1:
        yield ask(*runs[0])
        return
    pool = ThreadPoolExecutor(REQUESTS_AT_ONCE)
    waiting: deque[Future[Table]] = deque()
    try:
        for run in runs:
            waiting.append(pool.submit(ask, *run))
            if len(waiting) > REQUESTS_AT_ONCE:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except Error as error:
        # Requests that will be made again must first stop writing to the result.
        pool.shutdown(wait=error.status in TOO_MUCH, cancel_futures=True)
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _in_slices(ask: Callable[[int, int], Table], count: int,
               step: int) -> Iterator[tuple[int, int, Table]]:
    """Each run's start, size and answer. Halves any run that the server refuses for its size."""
    first = 0
    while True:
        runs = [(start, min(step, count - start)) for start in range(first, count or 1, step)]
        try:
            for (_, size), table in zip(runs, _ahead(ask, runs)):
                yield first, size, table
                first += size
            return
        except Error as error:
            size = min(step, count - first)
            if error.status not in TOO_MUCH or size <= 1:
                raise
            step = (size + 1) // 2


def rows_per_request(samples: int, option_bytes: int = 0) -> int:
    """Long options are read again for each request, so they get more rows to share them."""
    return max(min(RAYS_PER_REQUEST // max(samples, 1), max(ROWS_PER_REQUEST, 4 * option_bytes)), 1)


class _Result:
    """The array that slices are read into, once the first reply has given its dtype. The caller's
    thread makes it: another would not reuse the program's freed memory, and new pages are slow."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._whole: Table | None = None
        self._tables: list[Table] = []

    def allocate(self, first: int, size: int, rows: int, dtype: Any) -> Table:
        """On any thread. In the mode "all", a slice may have any number of rows."""
        if self._whole is None or rows != size:
            return np.empty(rows, dtype)
        return self._whole[first:first + size]

    def append(self, first: int, size: int, table: Table) -> None:
        if len(table) == size and size < self._count:
            if self._whole is None:
                self._whole = np.empty(self._count, table.dtype)
            if table.base is not self._whole:
                place = self._whole[first:first + size]
                place.view(np.uint8)[:] = table.view(np.uint8)
                table = place
        self._tables.append(table)

    def joined(self) -> Table:
        if self._whole is not None and all(table.base is self._whole for table in self._tables):
            return self._whole
        return joined(self._tables)


def run_in_slices(ask: Callable[[int, int, Allocator], Table], count: int, step: int, label: str,
                  progress: Progress | bool, rows_each: int = 1) -> Table:
    """Joins the answers of `ask(first, size, allocate)` for runs of at most `step` items, which
    have `rows_each` rows. A row's answer never depends on the rows that it is sent with."""
    result = _Result(count * rows_each)

    def ask_in_place(first: int, size: int) -> Table:
        return ask(first, size, partial(result.allocate, first * rows_each, size * rows_each))

    with Meter(progress, label, count * rows_each) as meter:
        for first, size, table in _in_slices(ask_in_place, count, step):
            result.append(first * rows_each, size * rows_each, table)
            meter.advance_to((first + size) * rows_each)
    return result.joined()


def renumbered(error: Error, noun: str, key: str, first: int) -> Error:
    """The server counts from the start of a request; the user, from that of the whole list."""
    place = re.compile(rf"((?:\b{noun} |\b{key}[\[/]))(\d+)")
    problem = {name: value for name, value in error.problem.items() if name != "offset"}
    for name in problem.keys() & {"detail", "pointer"}:
        problem[name] = place.sub(lambda found: f"{found[1]}{int(found[2]) + first}",
                                  problem[name], count=1)
    return Error(problem)


class Batch:
    """Columns that are broadcast against each other, as numpy would."""

    def __init__(self, key: str, columns: Mapping[str, Column]) -> None:
        self.key = key
        arrays = {name: _numbers(name, values, width)
                  for name, (values, width) in columns.items() if values is not None}
        try:
            self.shape = np.broadcast_shapes((1,), *(array.shape[:-1] for array in arrays.values()))
        except ValueError:
            shapes = ", ".join(f"{name} {array.shape[:-1]}" for name, array in arrays.items())
            raise ValueError(f"the numbers of rows do not match: {shapes}") from None
        self.count = math.prod(self.shape)
        self._columns = {
            name: np.broadcast_to(array, self.shape + array.shape[-1:]).reshape(-1, array.shape[-1])
            for name, array in arrays.items()}

    def records(self, rows: slice) -> Table:
        """A lone column goes as the plain array that it is."""
        if len(self._columns) == 1:
            return next(iter(self._columns.values()))[rows]
        parts = {name: column[rows, 0] if column.shape[1] == 1 else column[rows]
                 for name, column in self._columns.items()}
        records = np.empty(len(range(self.count)[rows]),
                           [(name, part.dtype, part.shape[1:]) for name, part in parts.items()])
        for name, part in parts.items():
            if part.ndim == 2 and part.strides[1] == part.itemsize:
                # As one opaque item a row, numpy copies a vector several times as fast.
                vector = np.dtype(f"V{part.shape[1] * part.itemsize}")
                records[name].view(vector)[:] = part.view(vector)
            else:
                records[name] = part
        return records

    def run(self, ask: Callable[[Table, Allocator], Table], step: int, label: str,
            progress: Progress | bool) -> Table:
        def ask_for_rows(first: int, size: int, allocate: Allocator) -> Table:
            try:
                table = ask(self.records(slice(first, first + size)), allocate)
            except Error as error:
                raise renumbered(error, "row", self.key, first) from None
            if "ray" in (table.dtype.names or ()):
                table["ray"] += first
            return table

        return run_in_slices(ask_for_rows, self.count, step, label, progress)
