"""Writing files so that no kill, and no slip of the keyboard, loses anything."""

import json
from pathlib import Path
from typing import Any

from course_utils.errors import CourseError


def write_whole(path: Path, content: str | bytes) -> None:
    """A reader, or a rerun after a kill, finds the old file or the new one and never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{path.name}.part")
    part.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
    part.replace(path)


def write_versioned(path: Path, version: int, data: dict[str, Any], key: str = "version") -> None:
    """Write `data` as JSON, with the version of its format under `key`."""
    write_whole(path, json.dumps({key: version} | data, indent=1) + "\n")


def read_versioned(path: Path, version: int, key: str = "version") -> dict[str, Any]:
    """What `write_versioned` wrote; empty if it is missing or damaged. Refuses a later version."""
    try:
        data = json.loads(path.read_bytes())
        if (found := data.pop(key)) > version:
            raise CourseError(f"{path} has format {found}, from a newer course_utils: upgrade.")
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return {}
    return data


def require_replaceable(path: Path, suffix: str) -> None:
    """An `--output` may replace an earlier one, but never the gradebook or a notebook."""
    empty = path.is_file() and not path.stat().st_size
    if path.is_dir() or (path.exists() and path.suffix.lower() != suffix and not empty):
        raise CourseError(f"{path} exists, and is not a {suffix} file: choose another --output.")
