"""Put our stages in nbgrader's commands. nbgrader_config.py calls this."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from traitlets.config import Config

from course_utils.classroom import scaffold
from course_utils.classroom.course import Course
from course_utils.classroom.extensions import exchange, export, stages
from course_utils.classroom.names import require_findable, require_usable
from course_utils.classroom.settings import LatePolicy


def wire(c: Config, root: Path) -> None:
    """Have nbgrader release, grade and give feedback with this package, in the course at `root`.

    Raises if nbgrader would misread a folder's name. A mistyped setting stops each stage instead.
    """
    c.CourseDirectory.setdefault("root", str(root.resolve()))
    require_usable(Path(c.CourseDirectory.root), c.CourseDirectory.get("db_url", ""))
    # nbgrader gives up on such a lab before it reaches any stage, and does not say why.
    for lab in set(Course(c).labs()) & {Path(argument).name for argument in sys.argv[1:]}:
        require_findable(lab, "lab")
    c.AssignLatePenalties.setdefault("plugin_class", _dotted(LatePolicy))

    c.GenerateAssignment.force = True  # or a fresh clone's gradebook would stay empty
    c.GenerateAssignment.exporter_class = _dotted(stages.Release)
    c.Autograde.sanitize_preprocessors = c.Autograde.autograde_preprocessors = []
    c.Autograde.exporter_class = _dotted(stages.Grade)
    c.HTMLExporter.preprocessors = [_dotted(stages.PrepareForMarking)]  # the formgrader's
    c.HTMLExporter.template_file = str(Path(__file__).with_name("pages") / "formgrader.html.j2")
    c.GenerateFeedback.force = True  # or marks given since the last run would not show
    c.GenerateFeedback.preprocessors = []
    c.GenerateFeedback.exporter_class = _dotted(stages.Feedback)
    c.GenerateSolution.setdefault("exporter_class", "nbconvert.exporters.NotebookExporter")
    c.ExportApp.setdefault("plugin_class", _dotted(export.FinalGrades))
    if not set(c.ExchangeFactory) & {"exchange", "submit", "collect", "release_feedback"}:
        c.ExchangeFactory.collect = _dotted(exchange.Collect)
        c.ExchangeFactory.release_feedback = _dotted(exchange.ReleaseFeedback)
    with suppress(OSError):  # so a course from before there was a guard gets one
        scaffold.guard(root)

    # nbgrader runs `alembic` to make a gradebook, and the environment may not be activated.
    programs = str(Path(sys.executable).parent)
    if programs not in (path := os.environ.get("PATH", os.defpath)).split(os.pathsep):
        os.environ["PATH"] = path + os.pathsep + programs


def _dotted(kind: type) -> str:
    """The formgrader shows the config as JSON, so it holds names and not classes."""
    return f"{kind.__module__}.{kind.__name__}"
