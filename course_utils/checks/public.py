"""What a student can be shown of a function's inputs: good examples, and small ones."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations, product
from typing import Any

import numpy as np

from course_utils.labkit.core.ladder import Case, Contract, Inputs
from course_utils.labkit.core.tables import is_table
from course_utils.labkit.core.values import TYPEABLE, size
from course_utils.labkit.core.verdict import Stop, Verdict

SMALL_SHAPES = [(4, 2), (7, 2), (9, 3), (12, 4), (16, 3), (24, 2)]  # rows and columns


def flaws(contract: Contract, verdicts: Sequence[Verdict], cases: Sequence[Case]) -> list[str]:
    """What is wrong with these public examples, a sentence each. Their results must be at hand."""

    def alike(a: Any, b: Any, case: Case) -> bool:
        with suppress(Stop):
            return a is not None and b is not None and contract.matches(a, b, case.inputs)
        return False

    found = []
    if any(size(value) > TYPEABLE for case in cases for value in case.inputs.values()):
        found.append(f"An input has more than {TYPEABLE} entries, too many to show a student.")
    for i, verdict in enumerate(verdicts):
        if all(any(alike(c.mistakes[i], right, c) for right in c.readings) for c in cases):
            found.append(f"The mistake {verdict.mistake!r} gives the right result.")
    for (i, a), (j, b) in combinations(enumerate(verdicts), 2):
        differ = (a.mistake, a.reason) != (b.mistake, b.reason)
        if differ and all(alike(c.mistakes[i], c.mistakes[j], c) for c in cases):
            found.append(f"The mistakes {a.mistake!r} and {b.mistake!r} give the same result.")
    return list(dict.fromkeys(found))


def cut_down(inputs: Inputs) -> Iterator[Inputs]:
    """Versions with fewer rows, columns and digits, the smallest first.

    Axes of one length are cut alike, so shapes that fitted together still do.
    """
    lengths = [length for value in inputs.values() for length in _shape(value)]
    for (rows, columns), start in product(SMALL_SHAPES if lengths else (), range(0, 20, 4)):
        kept = {length: slice(columns) for length in lengths}
        kept[max(lengths)] = slice(start, start + rows)
        if start + rows < max(lengths) or not start:
            yield {name: _cut(value, kept) for name, value in inputs.items()}


def _shape(value: Any) -> tuple[int, ...]:
    if is_table(value) or isinstance(value, list):
        return (len(value),)
    return value.shape if isinstance(value, np.ndarray) else ()


def _cut(value: Any, kept: dict[int, slice]) -> Any:
    if is_table(value):
        return value.iloc[kept[len(value)]]
    if isinstance(value, list):
        return value[kept[len(value)]]
    if not isinstance(value, np.ndarray):
        return value
    corner = value[tuple(kept[length] for length in value.shape)]
    if corner.dtype.kind != "f":
        return corner
    return np.reshape([float(f"{entry:.3g}") for entry in corner.flat], corner.shape)
