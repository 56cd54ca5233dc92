"""Pack a lab as a Gradescope autograder: two scripts, the vetted lab, and this package's code."""

import io
import json
import pickle
import re
import sys
import zipfile
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from traitlets import Enum, Int
from traitlets.config import Configurable

from course_utils.classroom import autotests, pages
from course_utils.classroom.course import Course
from course_utils.classroom.grade import vetted_job
from course_utils.classroom.leaks import holds_this_package
from course_utils.classroom.outputs import gradescope_run
from course_utils.classroom.settings import check_section
from course_utils.errors import CourseError
from course_utils.files import require_replaceable
from course_utils.grading.judge.libraries import locations
from course_utils.grading.judge.survey import OURS
from course_utils.grading.notebook.lab import Lab
from course_utils.imports import PACKAGE
from course_utils.version import library_versions
from course_utils.workers import ONE_THREAD

PROJECT = "robust-regression-labs"
GRADER_MB = 320  # of the container's memory, for the judge and the libraries that students share
MARGIN_SECONDS = 30  # of Gradescope's timeout, for its own work
VISIBILITIES = ("after_published", "after_due_date", "visible", "hidden")


class Gradescope(Configurable):
    """What an instructor can set as `c.Gradescope.…`. The limits must be the assignment's own."""

    visibility = Enum(VISIBILITIES, VISIBILITIES[0], config=True, help="of scores and reasons")
    memory_mb = Int(768, min=GRADER_MB + 64, config=True, help="of the container")
    minutes = Int(10, min=1, config=True, help="the autograder's timeout")


def package(course: Course, lab: Lab, output: Path | None) -> str:
    """Write the zip, and return what the instructor needs in order to set the assignment up."""
    output = output or course.root / "reports" / f"{lab.name}-gradescope.zip"
    require_replaceable(output, ".zip")
    course.require_private(output)
    if output.exists() and output.stat().st_size and not holds_this_package(output.read_bytes()):
        raise CourseError(f"{output} is not an autograder of ours: choose another --output.")
    check_section(course.config, Gradescope)
    settings, requirements = Gradescope(config=course.config), _requirements(lab)
    with course.lock(lab.name):
        lab = autotests.with_kept_tests(course, lab)
        job, notices = vetted_job(course, lab)

    memory = min(job.limits.memory_mb, settings.memory_mb - GRADER_MB)
    limits = replace(job.limits, memory_mb=memory, allow_unconfined=False)
    work = replace(course.submission(lab, ""), folder=Path())
    packed = gradescope_run.Packed(
        replace(job, limits=limits, secrets=()), work, settings.visibility
    )
    files = {
        gradescope_run.PACKED: pickle.dumps(packed),
        "unfinished.json": json.dumps(
            gradescope_run.not_graded(gradescope_run.UNFINISHED)
        ).encode(),
        "requirements.txt": "\n".join([*requirements, ""]).encode(),
        "constraints.txt": "\n".join([*_pins(), ""]).encode(),
    }
    course.write(output, _zipped(_scripts(settings), files | _our_code()))

    automatic = sum(gradescope_run.automatic(lab).values())
    by_hand = (key for key in lab.questions if key not in gradescope_run.automatic(lab))
    lines = [
        *notices,
        f"Wrote {output}. It holds the model answers: keep it from students.",
        f"Upload it to a programming assignment whose autograder is worth {automatic:g} points.",
    ]
    if written := [f"  {lab.questions[key]:g}\t{lab.titles[key]}" for key in by_hand]:
        lines += ["Enable manual grading there, and add these points to the outline:", *written]
    return "\n".join(lines)


def _scripts(settings: Gradescope) -> dict[str, bytes]:
    values = {
        "python": "{}.{}".format(*sys.version_info),
        "seconds": 60 * settings.minutes - MARGIN_SECONDS,
        "one_thread": " ".join(map("=".join, ONE_THREAD.items())),
    }
    names = "setup.sh", "run_autograder"
    return {name: f"{pages.render(f'gradescope/{name}', **values)}\n".encode() for name in names}


def _our_code() -> dict[str, bytes]:
    """This package is on no index, so it travels in the zip, without the labs that it ships."""
    paths = [PACKAGE.with_name("labkit.py"), *filter(Path.is_file, sorted(PACKAGE.rglob("*")))]
    named = {path.relative_to(PACKAGE.parent).as_posix(): path for path in paths}
    unused = re.compile(r"^course_utils/template/|/__pycache__/")
    return {name: path.read_bytes() for name, path in named.items() if not unused.search(name)}


def _requirements(lab: Lab) -> list[str]:
    """What this package needs, and what the lab imports. Raises if an index cannot supply that."""
    ours = [line for line in metadata.requires(PROJECT) or () if "extra ==" not in line]
    imported = {module.partition(".")[0] for module in lab.modules}
    imported -= {*lab.own_modules, *OURS, *sys.stdlib_module_names}
    owners, theirs = metadata.packages_distributions(), set(library_versions())
    for name in filter(locations, sorted(imported)):
        if name not in owners or not all(map(_is_from_an_index, owners[name])):
            raise CourseError(
                f"{lab.name} imports {name}, which Gradescope cannot install, as it came from no "
                f"package index. Put it beside the notebook, where students get it too, or its "
                "code in the test that uses it."
            )
        theirs.update(owners[name])
    return ours + sorted(theirs)


def _is_from_an_index(name: str) -> bool:
    """conda's packages name the folder that they were built in, and are on PyPI all the same."""
    installed = metadata.distribution(name)
    by_conda = (installed.read_text("INSTALLER") or "").strip() == "conda"
    return by_conda or installed.read_text("direct_url.json") is None


def _pins() -> list[str]:
    """Every version installed here, so that whatever is installed there grades alike."""
    installed = {str(found.name): found.version for found in [*metadata.distributions()][::-1]}
    public = {name: str(version).partition("+")[0] for name, version in installed.items()}
    is_release = re.compile(r"[\d.]+(post\d+)?").fullmatch
    return sorted(f"{name}=={version}" for name, version in public.items() if is_release(version))


def _zipped(scripts: dict[str, bytes], files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in (scripts | files).items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in scripts else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
