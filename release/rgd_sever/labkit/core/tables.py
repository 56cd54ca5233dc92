"""pandas's DataFrames and Series as plain data, and back. pandas is imported only if one is met."""

import sys
from typing import Any

import numpy as np


def is_table(value: Any) -> bool:
    """Whether it is a DataFrame or a Series."""
    pandas = sys.modules.get("pandas")
    return bool(pandas) and isinstance(value, (pandas.DataFrame, pandas.Series))  # type: ignore[union-attr]


def to_plain(table: Any) -> list[Any]:
    """Its index, its column labels (None for a Series) and its columns, as lists and arrays."""
    if table.ndim == 1:
        return [_levels(table.index), None, [_column(table)]]
    columns = [_column(column) for _, column in table.items()]
    return [_levels(table.index), _levels(table.columns), columns]


def from_plain(plain: list[Any]) -> Any:
    """The table that `to_plain` turned into this."""
    import pandas as pd

    def series(name: Any, dtype: str, values: Any) -> Any:
        kind = None if isinstance(values, np.ndarray) else object
        return pd.Series(values, name=name, dtype=kind).astype(str(dtype))

    def index(levels: list[Any]) -> Any:
        arrays = [series(*level) for level in levels]
        return pd.MultiIndex.from_arrays(arrays) if len(arrays) > 1 else pd.Index(arrays[0])

    rows, labels, columns = plain
    if labels is None:
        return series(*columns[0]).set_axis(index(rows))
    data = {place: series(*column) for place, column in enumerate(columns)}
    frame = pd.DataFrame(data, index=range(len(rows[0][2])))
    return frame.set_axis(index(rows)).set_axis(index(labels), axis=1)


def _levels(index: Any) -> list[Any]:
    return [_column(index.get_level_values(level)) for level in range(index.nlevels)]


def _column(column: Any) -> list[Any]:
    """Its name, its type's name, and its values. Dates and times become text."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biufc":
        return [column.name, str(dtype), column.to_numpy()]
    values = column.astype(str) if dtype.kind in "mM" else column
    pairs = zip(values.tolist(), column.isna(), strict=True)
    kept = [None if absent and dtype != "object" else value for value, absent in pairs]
    return [column.name, str(dtype), kept]
