"""pandas's DataFrames and Series as plain data, and back. pandas is imported only if one is met."""

import re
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
        if re.search(r"/\W*\d", dtype):  # "M8[D/0]" crashes NumPy
            raise ValueError("a column of fractions of a unit")
        if dtype == "category":
            codes, categories, is_ordered = values
            values = pd.Categorical.from_codes(codes, series(*categories), ordered=is_ordered)
            return pd.Series(values, name=name)
        if dtype.startswith("interval"):
            return pd.Series(pd.arrays.IntervalArray.from_arrays(*values), name=name)
        parsed = pd.api.types.pandas_dtype(dtype)
        if isinstance(parsed, np.dtype) and parsed.kind in "SUV" and parsed.itemsize:
            raise ValueError("a column of fixed width")  # "S999999999" would take a gigabyte
        kind = None if isinstance(values, np.ndarray) else object
        return pd.Series(values, name=name, dtype=kind).astype(str(dtype))

    def index(levels: list[Any], frequency: str | None) -> Any:
        arrays = [series(*level) for level in levels]
        if frequency:
            return pd.DatetimeIndex(arrays[0], freq=frequency)
        return pd.MultiIndex.from_arrays(arrays) if len(arrays) > 1 else pd.Index(arrays[0])

    rows, labels, columns = plain
    if labels is None:
        return series(*columns[0]).set_axis(index(*rows))
    data = {place: series(*column) for place, column in enumerate(columns)}
    axis = index(*rows)
    if any(len(column) != len(axis) for column in data.values()):  # pandas would fill them out
        raise ValueError("a column of another length")
    frame = pd.DataFrame(data, index=range(len(axis)))
    return frame.set_axis(axis).set_axis(index(*labels), axis=1)


def _levels(index: Any) -> list[Any]:
    levels = [_column(index.get_level_values(level)) for level in range(index.nlevels)]
    return [levels, index.freqstr if index.dtype.kind == "M" else None]


def _column(column: Any) -> list[Any]:
    """Its name, its type's name, and its values. Dates and times become text."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biufc":
        return [column.name, str(dtype), column.to_numpy()]
    if dtype == "category":
        parts = [column.array.codes, _column(dtype.categories), dtype.ordered]
        return [column.name, "category", parts]
    if str(dtype).startswith("interval"):
        ends = [column.array.left.to_numpy(), column.array.right.to_numpy(), dtype.closed]
        return [column.name, str(dtype), ends]
    values = column.astype(str) if dtype.kind in "mM" else column
    pairs = zip(values.tolist(), column.isna(), strict=True)
    kept = [None if absent and dtype != "object" else value for value, absent in pairs]
    return [column.name, str(dtype), kept]
