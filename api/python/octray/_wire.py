"""Options to JSON and query strings, and arrays to and from NPY without copying them."""
import io
import json
import math
import secrets
import urllib.parse
from dataclasses import dataclass
from typing import Any, Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._transport import Body, Download
from ._types import Table

Allocator = Callable[[int, Any], Table]  # of so many rows of a dtype

npy: Any = np.lib.format  # which has no annotations

MOST_ARRAY_PARTS = 10  # the server takes twelve, with the options and the rows


@dataclass
class Part:
    """An option's numbers, which go as a form's binary part where they can."""
    values: ArrayLike


def part(values: ArrayLike | None) -> Part | None:
    return None if values is None else Part(values)


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}


def transform_option(transform: Any) -> Any:
    return transform if transform is None or isinstance(transform, Mapping) else {
        "matrix": transform}


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Part):
        value = value.values
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    if isinstance(getattr(value, "id", None), str):  # a stored mesh, scene or image
        return value.id
    array = np.asarray(value)
    if array.dtype.kind not in "biufU":
        raise TypeError(f"a {type(value).__name__} cannot be sent as an option")
    return (array.astype(int) if array.dtype == bool and array.ndim else array).tolist()


def to_json(value: Any) -> str:
    return json.dumps(value, default=_plain, separators=(",", ":"))


def to_parts(options: Mapping[str, Any]) -> dict[str, Body]:
    """The part "options", and one for each array that it names."""
    parts: dict[str, Body] = {}

    def name_part(value: Any) -> Any:
        array = np.asarray(value.values) if isinstance(value, Part) else np.empty(0)
        if array.dtype.kind not in "iuf" or array.ndim < 2 or len(parts) == MOST_ARRAY_PARTS:
            return _plain(value)
        parts[name := f"array{len(parts)}"] = to_npy(array)
        return {"part": name}

    text = json.dumps(options, default=name_part, separators=(",", ":"))
    return {"options": [text.encode()], **parts}


def to_body(parts: Mapping[str, Body]) -> Body:
    return parts["options"] if len(parts) == 1 else to_form(parts)


def target(path: str, options: Mapping[str, Any]) -> str:
    """The path with `options` as its query string."""
    words = {key: value if isinstance(value, str) else to_json(value)
             for key, value in given(options).items()}
    query = urllib.parse.urlencode(words, safe=",:", quote_via=urllib.parse.quote)
    return f"{path}?{query}" if query else path


def to_npy(array: NDArray[Any]) -> Body:
    array = np.ascontiguousarray(array)
    header = io.BytesIO()
    npy.write_array_header_1_0(header, npy.header_data_from_array_1_0(array))
    return [header.getvalue(), array.reshape(-1).view(np.uint8).data]


def to_form(parts: Mapping[str, Body]) -> Body:
    boundary = f"--{secrets.token_hex(30)}"
    body: list[bytes | memoryview] = []
    for name, content in parts.items():
        head = f'{boundary}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n'
        body += [head.encode(), *content, b"\r\n"]
    return [*body, f"{boundary}--\r\n".encode()]


def from_npy(download: Download, allocate: Allocator) -> Table:
    npy.read_magic(download)
    shape, _, dtype = npy.read_array_header_1_0(download)
    table = allocate(math.prod(shape), dtype)
    unread = table.view(np.uint8).data
    while unread:
        piece = download.read(len(unread))
        unread[:len(piece)] = piece
        unread = unread[len(piece):]
    return table


def with_flags(table: Table, field: str, count: int) -> Table:
    """The table with a field's packed bits as `count` booleans."""
    names = table.dtype.names or ()
    if field not in names:
        return table
    flags = np.unpackbits(table[field], axis=-1, count=count).view(bool)
    dtype = np.dtype([(name, (bool, (count,)) if name == field else table.dtype[name])
                      for name in names])
    if len(names) == 1:
        return flags.view(dtype)[..., 0]
    whole = np.empty(table.shape, dtype)
    for name in names:
        whole[name] = flags if name == field else table[name]
    return whole


def joined(tables: list[Table]) -> Table:
    """As `numpy.concatenate`, which is several times slower because it copies field by field."""
    if len(tables) == 1:
        return tables[0]
    return np.concatenate([table.view(np.uint8) for table in tables]).view(tables[0].dtype)
