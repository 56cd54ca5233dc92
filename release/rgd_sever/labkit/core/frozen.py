"""Self-checks as JSON: numbers, and the names of labkit's own functions. No other code fits."""

import dataclasses
import importlib
from functools import partial
from typing import Any

import numpy as np

LABKIT = __name__.removesuffix(".core.frozen")  # students have it at the top level


def freeze(value: Any) -> Any:
    """Raises TypeError for code from outside labkit, which a student does not have."""
    if isinstance(value, np.ndarray | np.generic):
        return {"array": freeze(value.tolist())} if value.ndim else freeze(value.item())
    if isinstance(value, float):  # rounded, so that a release is the same on every machine
        return float(f"{round(value, 12):.10g}") + 0.0
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list | tuple):
        return [freeze(item) for item in value]
    if isinstance(value, dict):
        return {"dict": [[key, freeze(item)] for key, item in value.items()]}
    if isinstance(value, partial):
        return {"partial": freeze([value.func, value.args, value.keywords])}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {"new": freeze([type(value), vars(value)])}
    module = getattr(value, "__module__", "")
    if module.startswith(f"{LABKIT}.") and value.__qualname__.isidentifier():
        return {"labkit": [module.removeprefix(f"{LABKIT}."), value.__qualname__]}
    raise TypeError(f"{value!r} is not part of labkit")


def thaw(data: Any) -> Any:
    """The value that `freeze` turned into this data, with lists in place of tuples."""
    match data:
        case list():
            return [thaw(item) for item in data]
        case {"array": items}:
            return np.array(items)
        case {"dict": pairs}:
            return {key: thaw(item) for key, item in pairs}
        case {"partial": [function, arguments, keywords]}:
            return partial(thaw(function), *thaw(arguments), **thaw(keywords))
        case {"new": [kind, fields]}:
            return thaw(kind)(**thaw(fields))
        case {"labkit": [module, name]}:
            return getattr(importlib.import_module(f".{module}", LABKIT), name)
    return data
