"""Self-checks as JSON: plain data, and the names of labkit's own functions. No other code fits."""

import dataclasses
import importlib
import json
from collections import namedtuple
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from . import tables

LABKIT = __name__.removesuffix(".core.frozen")  # students have it at the top level


@cache
def examples() -> dict[str, Any]:
    """Each question's frozen self-check. Only a release has them."""
    path = Path(__file__).parents[1] / "examples.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def freeze(value: Any) -> Any:
    """Raises TypeError for code from outside labkit, which a student does not have."""
    if isinstance(value, np.ndarray | np.generic):
        if not value.ndim:
            return freeze(value.item())
        return {
            "array": freeze(value.ravel().tolist()),
            "shape": list(value.shape),
            "is": str(value.dtype),
        }
    if isinstance(value, float):  # rounded, so that a release is the same on every machine
        return float(f"{round(value, 12):.10g}") + 0.0
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list):
        return [freeze(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": freeze(list(value)), "fields": list(getattr(value, "_fields", ()))}
    if isinstance(value, set | frozenset):
        return {"set": sorted(map(freeze, value), key=repr)}
    if tables.is_table(value):
        return {"table": freeze(tables.to_plain(value))}
    if isinstance(value, dict):
        return {"dict": [[freeze(key), freeze(item)] for key, item in value.items()]}
    if isinstance(value, partial):
        return {"partial": freeze([value.func, value.args, value.keywords])}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {"new": freeze([type(value), vars(value)])}
    if is_labkits(value):
        return {"labkit": [value.__module__.removeprefix(f"{LABKIT}."), value.__qualname__]}
    raise TypeError(f"{value!r} is not plain data, and not part of labkit")


def is_labkits(code: Any) -> bool:
    """Whether it is a function or a class that a student's labkit has, by name."""
    module = getattr(code, "__module__", "")
    return module.startswith(f"{LABKIT}.") and code.__qualname__.isidentifier()


def thaw(data: Any) -> Any:
    """The value that `freeze` turned into this data."""
    match data:
        case list():
            return [thaw(item) for item in data]
        case {"array": items, "shape": shape, "is": dtype}:
            return np.array(thaw(items), dtype).reshape(shape)
        case {"tuple": items, "fields": fields}:
            return namedtuple("Row", fields)(*thaw(items)) if fields else tuple(thaw(items))
        case {"set": items}:
            return set(thaw(items))
        case {"table": plain}:
            return tables.from_plain(thaw(plain))
        case {"dict": pairs}:
            return {thaw(key): thaw(item) for key, item in pairs}
        case {"partial": [function, arguments, keywords]}:
            return partial(thaw(function), *thaw(arguments), **thaw(keywords))
        case {"new": [kind, fields]}:
            return thaw(kind)(**thaw(fields))
        case {"labkit": [module, name]}:
            return getattr(importlib.import_module(f".{module}", LABKIT), name)
    return data
