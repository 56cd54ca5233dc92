"""An experiment's rows, looked up across seeds."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from .experiments import Experiment
from .trial import Row


class Summary:
    """An experiment's rows, grouped over seeds."""

    def __init__(self, experiment: Experiment, rows: Iterable[Row]) -> None:
        self.experiment = experiment
        self._cells: dict[tuple[str, float, str], list[Row]] = defaultdict(list)
        for row in sorted(rows):
            self._cells[row.attack, row.level, row.method].append(row)

    def values(
        self, attack: str, level: float, method: str, metric: str = "param_error"
    ) -> np.ndarray:
        """One value for each seed, in order."""
        return np.array([getattr(row, metric) for row in self._cells[attack, level, method]])

    def median(self, attack: str, level: float, method: str, metric: str = "param_error") -> float:
        """The median over seeds."""
        return float(np.median(self.values(attack, level, method, metric)))

    def over_oracle(self, attack: str, level: float, method: str) -> np.ndarray:
        """Each seed's parameter error, as a multiple of the oracle's on the same data."""
        return self.values(attack, level, method) / self.values(attack, level, "oracle")
