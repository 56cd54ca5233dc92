"""Plain data of any kind: whether two values agree, and how to put one into words."""

from collections import deque
from collections.abc import Mapping, Set
from itertools import zip_longest
from typing import Any

import numpy as np

from .tables import is_table

TYPEABLE = 48  # entries in one value that a student can be expected to type in
ABSENT = object()  # stands for an entry that is not there
SEQUENCES = (list, tuple, deque, np.ndarray)


def numbers(value: Any) -> np.ndarray | None:
    """`value` as an array of real numbers, or None if it is something else."""
    array = _array(value)
    return array.astype(float) if array is not None and array.dtype.kind in "iuf" else None


def agree(got: Any, expected: Any, rtol: float = 0, atol: float = 0) -> bool:
    """Whether they are equal: real numbers within a tolerance, and all else exactly.

    `rtol` is relative to the largest expected entry of an array, a column or an item. Lists, tuples
    and arrays stand for each other. A dict's keys and a table's columns may come in any order.
    """
    if not is_same_kind(got, expected):
        return False
    if is_table(expected) and got.index.tolist() != expected.index.tolist():
        return False
    if (parts := _parts(expected)) is not None:
        own = _parts_like(got, expected)
        floor = atol + 1e-6 * rtol * max(map(_scale, parts.values()), default=0)  # for a part of 0
        return own.keys() == parts.keys() and all(agree(own[k], parts[k], rtol, floor) for k in own)
    if (target := numbers(expected)) is not None:
        array = np.real(np.asarray(got))
        if array.dtype.kind in "iu" and np.asarray(expected).dtype.kind in "iu":
            return bool(np.all(abs(array - np.asarray(expected)) <= atol))
        return _are_close(array, target, atol + rtol * _scale(target))
    if _array(expected) is not None:
        return np.array_equal(got, expected)
    if isinstance(expected, SEQUENCES):
        pairs = zip(got, expected, strict=False)
        return len(got) == len(expected) and all(agree(*pair, rtol, atol) for pair in pairs)
    return bool(got == expected)


def first_difference(got: Any, expected: Any, rtol: float, atol: float) -> tuple[str, Any, Any]:
    """Where two values that do not agree first differ, such as "[2]['a']", and what is there."""
    if isinstance(expected, str) and isinstance(got, str):
        differing = (i for i, (a, b) in enumerate(zip_longest(got, expected)) if a != b)
        start = max(next(differing, 0) - 20, 0)
        return f"[{start}:{start + 60}]", got[start : start + 60], expected[start : start + 60]
    own, parts = (
        dict(enumerate(v)) if isinstance(v, list | np.ndarray) and np.iterable(v) else _parts(v)
        for v in (got, expected)
    )
    if own is None or parts is None:
        return "", got, expected
    for key in [*parts, *own]:
        if key not in own or key not in parts:
            return f"[{key!r}]", own.get(key, ABSENT), parts.get(key, ABSENT)
        if not agree(own[key], parts[key], rtol, atol):
            if size(parts[key]) <= 12:
                return f"[{key!r}]", own[key], parts[key]
            place, got, expected = first_difference(own[key], parts[key], rtol, atol)
            return f"[{key!r}]{place}", got, expected
    return "", got, expected


def is_same_kind(got: Any, expected: Any) -> bool:
    """Whether the two can be compared: they are of one type, and arrays are of one shape."""
    if is_table(expected):
        return is_table(got) and got.ndim == expected.ndim
    if hasattr(expected, "_fields"):
        return isinstance(got, tuple | list) and len(got) == len(expected)
    if (target := _array(expected)) is not None:
        array = _array(got)
        if array is None or array.shape != target.shape:
            return False
        return not array.size or (array.dtype.kind == "b") == (target.dtype.kind == "b")
    for kind in str, Mapping, Set, SEQUENCES:
        if isinstance(expected, kind):
            return isinstance(got, kind) and np.iterable(got)
    return _array(got) is None or isinstance(expected, int | complex)


def describe(value: Any) -> str:
    """A few words on a value's type and shape, to follow "it is"."""
    if is_table(value):
        return f"a {type(value).__name__} of shape {value.shape}"
    if fields := getattr(value, "_fields", None):
        return f"a named tuple with the fields {', '.join(fields)}"
    if isinstance(value, list) and (array := _array(value)) is not None and array.ndim == 1:
        return f"a list of {len(value)} {'Booleans' if array.dtype.kind == 'b' else 'numbers'}"
    if (array := _array(value)) is not None and array.dtype.kind == "b":
        return f"an array of Booleans of shape {array.shape}" if array.ndim else "a Boolean"
    if array is not None:
        return f"an array of shape {array.shape}" if array.ndim else "a single number"
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype.name} values"
    if isinstance(value, tuple | list | dict | set):
        return f"a {type(value).__name__} of {len(value)} items"
    if isinstance(value, str):
        return "a string"
    return "None" if value is None else f"of type {type(value).__name__}"


def size(value: Any) -> int:
    """How many entries there are to type. Ten characters of text count as one."""
    if is_table(value) or isinstance(value, np.ndarray):
        return value.size
    if isinstance(value, str):
        return 1 + len(value) // 10
    if isinstance(value, Mapping):
        return sum(map(size, value.values()))
    return sum(map(size, value)) if isinstance(value, (*SEQUENCES, Set)) else 1


def show(value: Any) -> str:
    """The value as one would type it; or its description, if that would be too long."""
    if value is ABSENT:
        return "nothing"
    if callable(value):
        return getattr(value, "__name__", "a function")
    if size(value) > TYPEABLE:
        return describe(value)
    if is_table(value):
        data = show(value.to_dict("list") if value.ndim == 2 else value.tolist())
        labels = value.index.tolist()
        index = "" if labels == list(range(len(value))) else f", index={show(labels)}"
        return f"{type(value).__name__}({data}{index})"
    if hasattr(value, "_fields"):
        return "(" + ", ".join(f"{k}={show(v)}" for k, v in value._asdict().items()) + ")"
    if isinstance(value, np.ndarray | np.generic):
        return show(value.tolist())
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{show(k)}: {show(v)}" for k, v in value.items()) + "}"
    if isinstance(value, SEQUENCES):
        items = ", ".join(map(show, value))
        return f"({items})" if isinstance(value, tuple) else f"[{items}]"
    if isinstance(value, Set):
        return "{" + ", ".join(sorted(map(show, value))) + "}"
    if isinstance(value, float):
        return f"{value:.7g}"
    is_entry = type(value).__module__.startswith("pandas")  # such as a date, or an interval
    is_plain = isinstance(value, str | int | bytes | complex | None)
    return repr(value) if is_plain or is_entry else describe(value)


def _are_close(got: np.ndarray, expected: np.ndarray, margin: float) -> bool:
    """As `np.allclose`, which takes longer than most of the answers that it would check."""
    with np.errstate(all="ignore"):
        is_same = (got == expected) | (np.isnan(got) & np.isnan(expected))
        return bool((is_same | (abs(got - expected) <= margin)).all())


def _array(value: Any) -> np.ndarray | None:
    """`value` as an array of real numbers or of Booleans, if it is one."""
    try:
        array = np.real_if_close(np.asarray(value), tol=1e6)
    except (TypeError, ValueError):
        return None
    return array if array.dtype.kind in "biuf" else None


def _parts(value: Any) -> Mapping[Any, Any] | None:
    """The separate quantities in a table, a dict or a tuple, by name or by place."""
    if is_table(value) and value.ndim == 2:
        return dict(value.items())
    if is_table(value):  # whatever marks a missing value, it counts as nan
        return {"values": value.astype(object).where(value.notna(), np.nan).tolist()}
    if hasattr(value, "_fields"):
        return value._asdict()
    if isinstance(value, tuple):
        return dict(enumerate(value))
    return value if isinstance(value, Mapping) else None


def _parts_like(got: Any, expected: Any) -> Mapping[Any, Any]:
    """The parts of `got`. Unless both have fields, a tuple's items go by their places."""
    if isinstance(expected, tuple) and not all(hasattr(v, "_fields") for v in (got, expected)):
        return dict(zip_longest(_parts(expected) or (), got))
    return _parts(got) or {}


def _scale(value: Any) -> float:
    array = numbers(value)
    return 0 if array is None else np.max(np.abs(array), initial=0, where=np.isfinite(array))
