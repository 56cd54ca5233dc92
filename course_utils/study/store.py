"""A study's folder: its settings, and a CSV for each experiment that grows as trials finish."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.files import read_versioned, write_versioned, write_whole

from .experiments import Experiment
from .trial import Row

FORMAT = 1


def claim(folder: Path, experiments: Sequence[Experiment]) -> None:
    """Record these settings in the folder, unless it holds results that other settings made."""
    path = folder / "settings.json"
    stored = _stored_settings(path) if path.exists() else {}
    advice = "Choose another folder, or delete it to start again."
    for experiment in experiments:
        wanted, results = json.loads(json.dumps(asdict(experiment))), _csv(folder, experiment)
        if results.exists() and experiment.name not in stored:
            raise CourseError(f"{results} has no settings in {path.name}. {advice}")
        for key, value in wanted.items():
            if results.exists() and (old := stored[experiment.name].get(key)) != value:
                key = experiment.level_name if key == "levels" else key
                raise CourseError(
                    f"{folder} holds a study with {key} = {old}, not {value}. {advice}"
                )
        stored[experiment.name] = wanted
    write_versioned(path, FORMAT, {"experiments": stored}, key="format")


def load(folder: Path, experiment: Experiment) -> list[Row]:
    """The finished rows. A last line with no newline was torn by a kill, and is ignored."""
    path = _csv(folder, experiment)
    lines = path.read_text("utf-8", "replace").split("\n")[1:-1] if path.exists() else []
    rows = {}
    for number, line in enumerate(lines, start=2):
        try:
            attack, level, seed, method, error, mse, seconds = line.split(",")
            row = Row(attack, float(level), int(seed), method, *map(float, (error, mse, seconds)))
        except ValueError:
            raise CourseError(f"Line {number} of {path} is damaged: delete that line.") from None
        rows[row[:4]] = row
    return list(rows.values())


def save(folder: Path, experiment: Experiment, rows: Iterable[Row]) -> None:
    """Rewrite the CSV, in an order that does not depend on which trial finished first."""
    header = [experiment.level_name if name == "level" else name for name in Row._fields]
    write_whole(_csv(folder, experiment), csv_lines([header, *sorted(rows)]))


def append(folder: Path, experiment: Experiment, rows: Iterable[Row]) -> None:
    """Add finished rows to the experiment's CSV, which `save` must have started."""
    with _csv(folder, experiment).open("a", encoding="utf-8") as file:
        file.write(csv_lines(rows))


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    """Our fields are numbers and identifiers, so none needs quoting."""
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def _stored_settings(path: Path) -> dict[str, dict[str, object]]:
    try:
        stored = read_versioned(path, FORMAT, key="format")
        return {name: dict(settings) for name, settings in stored["experiments"].items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise CourseError(f"{path} is not a study's settings. Choose another folder.") from None


def _csv(folder: Path, experiment: Experiment) -> Path:
    return folder / f"{experiment.name}.csv"
