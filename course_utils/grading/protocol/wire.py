"""Plain data as bytes: JSON, with arrays in a block behind it. Reading it runs no code."""

import json
import math
import struct
from collections import Counter, OrderedDict, deque, namedtuple
from collections.abc import Callable, ItemsView, KeysView, Mapping, ValuesView
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from course_utils.grading.protocol.limits import MB
from course_utils.labkit.core import tables

HEADER = struct.Struct("!II")  # the lengths of the JSON and of the block
MAX_JSON, MAX_BLOCK, MAX_DEPTH = 8 * MB, 64 * MB, 40
MAX_TABLE = 200_000  # entries
COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque)}
MAPPINGS = {kind.__name__: kind for kind in (Counter, OrderedDict, dict)}


class Opaque:
    """Stands for an object that is not plain data. Its class has that object's class's name."""


def pack(value: Any, export: Callable[[Any], Any]) -> bytes:
    """`export` turns a function into a handle. Raises ValueError past a limit."""
    block = bytearray()

    def encode(value: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise ValueError("the value is nested too deeply to be checked")
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufcU":
            start = len(block)
            block.extend(np.asarray(value).tobytes())
            return ["array", value.dtype.str, value.shape, start, isinstance(value, np.generic)]
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, bytes):
            block.extend(value)
            return ["bytes", len(block) - len(value), len(block)]
        if isinstance(value, complex):
            return ["complex", value.real, value.imag]
        if tables.is_table(value) and (plain := _faithful(value)):
            return ["table", encode(plain, depth + 1)]
        if isinstance(value, Mapping):
            name = type(value).__name__ if type(value) in MAPPINGS.values() else "dict"
            return [name, [encode(x, depth + 1) for item in value.items() for x in item]]
        if isinstance(value, tuple) and (fields := getattr(value, "_fields", None)):
            return ["named", " ".join(fields), [encode(item, depth + 1) for item in value]]
        if isinstance(value, np.ndarray):
            return encode(value.tolist(), depth + 1)
        if isinstance(value, range | KeysView | ValuesView | ItemsView):
            value = list(value)
        for name, kind in COLLECTIONS.items():
            if isinstance(value, kind):
                return [name, [encode(item, depth + 1) for item in value]]
        if callable(value) and not isinstance(value, type):
            return ["function", export(value), str(getattr(value, "__name__", "function"))]
        return ["opaque", type(value).__name__]

    text = json.dumps(encode(value, 0)).encode()
    header = HEADER.pack(min(len(text), 2**31), min(len(block), 2**31))
    body_size(header)
    return header + text + block


def body_size(header: bytes) -> int:
    """How many bytes follow this header. Raises ValueError past a limit."""
    text, block = HEADER.unpack(header)
    if text > MAX_JSON or block > MAX_BLOCK:
        raise ValueError("the value is too large to be checked")
    return text + block


def unpack(message: bytes, adopt: Callable[[Any, str], Any]) -> Any:
    """`adopt` turns a handle and a name into a function. Raises ValueError, and nothing else."""
    room = MAX_BLOCK  # a hostile message could name the same bytes many times

    def take(start: int, size: int) -> memoryview:
        nonlocal room
        room -= max(size, 0)
        if room < 0 or not 0 <= start <= start + size <= len(block):
            raise ValueError("bytes outside the message")
        return block[start : start + size]

    def decode(data: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise ValueError("nested too deeply")
        match data:
            case None | str() | int() | float():
                return data
            case ["array", str(code), list(shape), int(start), bool(scalar)]:
                dtype = np.dtype(code[:12])
                if dtype.kind not in "biufcU" or len(shape) > 64 or max([0, *shape]) > MAX_BLOCK:
                    raise ValueError("not an array of plain data")
                raw = take(start, math.prod(map(int, shape)) * dtype.itemsize)
                array = np.ndarray(shape, dtype, raw).copy()
                return array[()] if scalar else array
            case ["bytes", int(start), int(stop)]:
                return bytes(take(start, stop - start))
            case ["complex", float(real), float(imaginary)]:
                return complex(real, imaginary)
            case [str(name), list(items)] if name in MAPPINGS:
                flat = (decode(item, depth + 1) for item in items)
                return MAPPINGS[name]({key: next(flat) for key in flat})
            case ["table", plain]:
                return tables.from_plain(decode(plain, depth + 1))
            case ["named", str(fields), list(items)] if len(fields) < 10_000:
                return _named_tuple(fields)(*(decode(item, depth + 1) for item in items))
            case [str(name), list(items)]:
                return COLLECTIONS[name](decode(item, depth + 1) for item in items)
            case ["function", handle, str(name)]:
                return adopt(handle, name[:100])
            case ["opaque", str(name)]:
                return type(name[:100], (Opaque,), {})()
        raise ValueError("an unknown kind of value")

    try:
        end = HEADER.size + HEADER.unpack_from(message)[0]
        block = memoryview(message)[end:]
        return decode(json.loads(message[HEADER.size : end]), 0)
    except Exception as error:
        raise ValueError(f"malformed message: {str(error)[:100]}") from None


def _faithful(table: Any) -> list[Any] | None:
    """A table as plain data, if it is small enough and can be built again just as it is."""
    if table.size <= MAX_TABLE:
        with suppress(Exception):  # pandas has many types of column, and no one error for them
            plain = tables.to_plain(table)
            return plain if tables.from_plain(plain).equals(table) else None
    return None


@lru_cache(maxsize=64)
def _named_tuple(fields: str) -> type:
    """`namedtuple` renames any field that is not a plain identifier, so none of them is run."""
    return namedtuple("tuple", fields, rename=True)
