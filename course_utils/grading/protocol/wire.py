"""Plain data as bytes: JSON, with arrays in a block behind it. Reading it runs no code."""

import json
import math
import re
import struct
import sys
from collections import Counter, OrderedDict, deque, namedtuple
from collections.abc import Callable, ItemsView, Iterable, KeysView, Mapping, ValuesView
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from course_utils.grading.protocol.limits import MB
from course_utils.labkit.core import tables

HEADER = struct.Struct("!II")  # the lengths of the JSON and of the block
MAX_JSON, MAX_BLOCK, MAX_DEPTH = 8 * MB, 64 * MB, 40
MAX_SIZE = HEADER.size + MAX_JSON + MAX_BLOCK
MAX_TABLE = 200_000  # entries
ATOMS = {type(None), bool, int, float, str}  # JSON has these as they are
PLAIN_TYPE = re.compile(r"[<>|][biufcU]\d{1,8}")  # NumPy crashes on some other names of types
NUMPY = np.ndarray, np.generic
COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque)}
MAPPINGS = {kind.__name__: kind for kind in (Counter, OrderedDict, dict)}

Export = Callable[[Any], Any]
Adopt = Callable[[Any, str], Any]
_as_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode


class Opaque:
    """Stands for an object that is not plain data. Its class has that object's class's name."""


def pack(value: Any, export: Export) -> bytes:
    """`export` turns a function into a handle. Raises ValueError past a limit."""
    writer = _Writer(export, bytearray())
    text = _as_json(writer.encode(value, 0)).encode()
    if len(text) > MAX_JSON or len(writer.block) > MAX_BLOCK:
        raise ValueError("the value is too large to be checked")
    return HEADER.pack(len(text), len(writer.block)) + text + writer.block


def unpack(message: bytes, adopt: Adopt | None) -> Any:
    """`adopt` turns a handle and a name into a function; without it, there must be none.

    Raises ValueError, and nothing else.
    """
    try:
        if (end := HEADER.size + HEADER.unpack_from(message)[0]) > HEADER.size + MAX_JSON:
            raise ValueError("too large")
        reader = _Reader(adopt, memoryview(message)[end:])
        return reader.decode(json.loads(message[HEADER.size : end].decode()), 0)
    except Exception as error:
        raise ValueError(f"malformed message: {str(error)[:100]}") from None


@dataclass(slots=True)
class _Writer:
    export: Export
    block: bytearray

    def each(self, items: Iterable[Any], depth: int) -> list[Any]:
        if depth >= MAX_DEPTH:
            raise ValueError("the value is nested too deeply to be checked")
        return [item if type(item) in ATOMS else self.encode(item, depth + 1) for item in items]

    def encode(self, value: Any, depth: int) -> Any:
        if type(value) in (tuple, list):  # the commonest come first
            return [type(value).__name__, self.each(value, depth)]
        if isinstance(value, NUMPY) and value.dtype.kind in "biufcU":
            start = len(self.block)
            self.block.extend(np.asarray(value).tobytes())
            return ["array", value.dtype.str, value.shape, start, isinstance(value, np.generic)]
        if type(value) is dict or isinstance(value, Mapping):
            name = type(value).__name__ if type(value) in MAPPINGS.values() else "dict"
            return [name, self.each(chain.from_iterable(value.items()), depth)]
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, bytes):
            self.block.extend(value)
            return ["bytes", len(self.block) - len(value), len(self.block)]
        if isinstance(value, complex):
            return ["complex", value.real, value.imag]
        if tables.is_table(value) and (plain := _faithful(value)):
            return ["table", *self.each([plain], depth)]
        if isinstance(value, tuple) and (fields := getattr(value, "_fields", None)):
            return ["named", " ".join(fields), self.each(value, depth)]
        if isinstance(value, np.ndarray):
            return self.each([value.tolist()], depth)[0]
        if isinstance(value, range | KeysView | ValuesView | ItemsView):
            value = list(value)
        for name, kind in COLLECTIONS.items():
            if isinstance(value, kind):
                return [name, self.each(value, depth)]
        if callable(value) and not isinstance(value, type):
            return ["function", self.export(value), str(getattr(value, "__name__", "function"))]
        return ["opaque", type(value).__name__]


@dataclass(slots=True)
class _Reader:
    adopt: Adopt | None
    block: memoryview
    room: int = MAX_BLOCK  # a hostile message could name the same bytes many times

    def take(self, start: int, size: int) -> memoryview:
        self.room -= max(size, 0)
        if self.room < 0 or not 0 <= start <= start + size <= len(self.block):
            raise ValueError("bytes outside the message")
        return self.block[start : start + size]

    def each(self, items: list[Any], depth: int) -> list[Any]:
        if depth >= MAX_DEPTH or type(items) is not list:
            raise ValueError("nested too deeply, or not a list")
        return [item if type(item) in ATOMS else self.decode(item, depth + 1) for item in items]

    def decode(self, data: Any, depth: int) -> Any:
        match data:
            case [name, items] if name in COLLECTIONS:
                return COLLECTIONS[name](self.each(items, depth))
            case [name, items] if name in MAPPINGS:
                flat = iter(self.each(items, depth))
                return MAPPINGS[name](dict(zip(flat, flat, strict=True)))
            case ["array", code, shape, start, is_scalar]:
                if not (PLAIN_TYPE.fullmatch(code) and _is_modest(shape, dtype := np.dtype(code))):
                    raise ValueError("not an array of plain data")
                raw = self.take(start, math.prod(shape) * dtype.itemsize)
                if dtype.kind == "U" and _is_beyond_unicode(raw, dtype):
                    raise ValueError("not an array of text")
                array = np.ndarray(shape, dtype, raw).copy()
                return array[()] if is_scalar else array
            case None | str() | int() | float():
                return data
            case ["bytes", int(start), int(stop)]:
                return bytes(self.take(start, stop - start))
            case ["complex", float(real), float(imaginary)]:
                return complex(real, imaginary)
            case ["table", plain]:
                return tables.from_plain(*self.each([plain], depth))
            case ["named", str(fields), items] if len(fields) < 10_000:
                return _named_tuple(fields)(*self.each(items, depth))
            case ["function", handle, str(name)] if self.adopt:
                return self.adopt(handle, name[:100])
            case ["opaque", str(name)]:
                return _opaque(name[:100])()
        raise ValueError("an unknown kind of value")


def _faithful(table: Any) -> list[Any] | None:
    """A table as plain data, if it is small enough and can be built again just as it is."""
    if table.size <= MAX_TABLE:
        with suppress(Exception):  # pandas has many types of column, and no one error for them
            plain = tables.to_plain(table)
            return plain if tables.from_plain(plain).equals(table) else None
    return None


def _is_modest(shape: list[int], dtype: np.dtype) -> bool:
    """Whether it is a shape, and a small one even if an empty axis or string takes no bytes."""
    if len(shape) > 64 or not all(type(length) is int and length >= 0 for length in shape):
        return False
    return math.prod(filter(None, shape)) <= (MAX_BLOCK if dtype.itemsize else 1)


def _is_beyond_unicode(raw: memoryview, dtype: np.dtype) -> bool:
    """NumPy takes any number for a character, and fails only when the string is used."""
    return bool(np.frombuffer(raw, f"{dtype.byteorder}u4").max(initial=0) > sys.maxunicode)


@lru_cache(maxsize=64)
def _opaque(name: str) -> type:
    return type(name, (Opaque,), {})


@lru_cache(maxsize=64)
def _named_tuple(fields: str) -> type:
    """`namedtuple` renames any field that is not a plain identifier, so none of them is run."""
    return namedtuple("tuple", fields, rename=True)
