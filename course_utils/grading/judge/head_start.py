"""A head start for judges: what each would otherwise do for itself, at its first submission."""

from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from course_utils.grading.judge import servers

if TYPE_CHECKING:
    from course_utils.grading.notebook.lab import Lab


def for_any_lab() -> None:
    """Start the first fork server, and then import the judge."""
    servers.first()
    import_module("course_utils.grading.judge.grade")


def for_lab(lab: "Lab", secrets: tuple[str, ...]) -> None:
    """Start the lab's fork server, survey the files, and import the checks that it uses."""
    from course_utils.grading.judge.survey import survey

    servers.for_lab(lab)
    survey(lab, secrets)
    for name in sorted(name for name in lab.modules if name.startswith("course_utils.")):
        with suppress(ImportError):  # it is a name in a module
            import_module(name)
