"""nbgrader's commands, each as one stage over the same functions that `course` uses.

The three exporters are made before nbgrader deletes anything, and never parse a student's file.
"""

import html
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import Exporter
from nbformat import NotebookNode
from nbgrader.apps.api import NbGraderAPI
from nbgrader.preprocessors import NbGraderPreprocessor

from course_utils.classroom import autotests
from course_utils.classroom.course import CONFIG, Course
from course_utils.classroom.extensions import exchange, guides
from course_utils.classroom.grade import vetted_job
from course_utils.classroom.gradebook import store
from course_utils.classroom.gradebook.standing import Standing, standings
from course_utils.classroom.jobs import job_for
from course_utils.classroom.outputs import feedback, release
from course_utils.classroom.scaffold import GUARD
from course_utils.classroom.settings import check_settings
from course_utils.classroom.source import read_lab
from course_utils.errors import CourseError
from course_utils.grading.job import Graded, Job
from course_utils.grading.judge.grade import grade
from course_utils.grading.notebook.lab import Lab
from course_utils.grading.notebook.read import Unreadable
from course_utils.grading.notebook.write import as_file
from course_utils.workers import run_one


class Stage(Exporter):
    """Stands in for a whole pipeline. Its parent is nbgrader's converter for the command."""

    parent: Any
    suffix = ".ipynb"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.course, self.file_extension = Course(self.config), self.suffix
        with stopping():
            check_settings(self.config)
        self.folders: dict[str, dict[str, str]] = {}  # the command's input, by lab and by student
        for folder, notebooks in list(self.parent.assignments.items()):
            about = self.parent.init_single_notebook_resources(notebooks[0])["nbgrader"]
            if about["student"] in self.course.excluded:  # nbgrader misses "a, b" for its space
                del self.parent.assignments[folder]
            else:
                self.folders.setdefault(about["assignment"], {})[about["student"]] = folder
        with stopping():
            self.labs = {name: self.begin(name) for name in self.folders}
            is_a_button = isinstance(self.parent.parent, NbGraderAPI)
            if is_a_button and not self.parent.assignments:  # which it would report as a success
                why = "for the reason below" if self.folders else "as student_id_exclude says"
                raise CourseError(f"Nothing was done, {why}.")

    def begin(self, name: str) -> Lab:
        """Read a lab that the command names, and do what is needed once for it."""
        return read_lab(self.course, name)

    def convert(self, lab: Lab, student: str, notebook: str) -> str:
        """The text of the file that nbgrader is to write for this notebook."""
        raise NotImplementedError

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> Any:
        """What nbgrader calls for each notebook."""
        about = resources["nbgrader"]
        with stopping():
            text = self.convert(self.labs[about["assignment"]], about["student"], about["notebook"])
        return text, resources | {"output_extension": self.suffix}

    def warn(self, lines: list[str]) -> None:
        """Show these in the command's log, which the formgrader's buttons show too."""
        for line in lines:
            self.parent.log.warning("%s", line)


class Unwired(Exporter):
    """What `scaffold.guard` puts in the place of every stage, until the config has been read."""

    def __init__(self, **options: Any) -> None:
        with stopping():
            Course.open(Path(options["parent"].coursedir.root))  # which names any error in it
            raise CourseError(
                f"{CONFIG} no longer sets up the course's grader: run `course adopt`. "
                f"To go back to nbgrader's own, delete {GUARD}."
            )


class Release(Stage):
    """`nbgrader generate_assignment`."""

    def __init__(self, **options: Any) -> None:
        self._files: dict[str, dict[str, bytes]] = {}
        super().__init__(**options)

    def begin(self, name: str) -> Lab:
        course = self.course
        try:
            vetted = release.vet_release(course, super().begin(name))
        except CourseError as error:
            folder, outcome = course.folder("release", name), f"{name} was not released"
            if folder.exists():
                shutil.rmtree(folder)
                outcome += ", and its earlier release is removed"
            if exchange.has_released(course, name):
                outcome = (
                    f"{name} was not released. Students can still fetch its earlier release from "
                    "the exchange, until you unrelease it"
                )
            raise CourseError(f"{error}\n{outcome}.") from None
        self.warn(vetted.notices)
        if not self.parent.no_database:
            if self.parent.create_assignment:
                release.enter(course, name)
            self.warn(release.record(course, vetted))
        self._files[name] = release.student_files(vetted)
        return vetted.lab

    def convert(self, lab: Lab, student: str, notebook: str) -> str:
        for name, content in self._files.pop(lab.name, {}).items():
            self.course.write(self.course.folder("release", lab.name) / name, content)
        source = lab.notebook(notebook)
        text = as_file(release.released_cells(source), source.metadata)
        return nbformat.writes(nbformat.reads(text, 4)) + "\n"


class Grade(Stage):
    """`nbgrader autograde`, which asks for each of a student's notebooks twice."""

    def __init__(self, **options: Any) -> None:
        self._jobs: dict[str, Job] = {}
        self._latest: dict[tuple[str, str], Graded] = {}
        super().__init__(**options)

    def begin(self, name: str) -> Lab:
        with self.course.lock(name):
            lab = autotests.with_kept_tests(self.course, super().begin(name))
            self.warn(store.prepare(self.course, lab))
        # nbgrader would delete the copies of either of these students, and then give up.
        for student, folder in self.folders[name].items():
            if self.parent.coursedir.notebook_id == "*":  # they may have renamed a notebook
                self.parent.assignments[folder] = [f"{folder}/{nb.file}" for nb in lab.notebooks]
            try:
                self.parent.coursedir.get_existing_timestamp(folder)
            except (ValueError, OverflowError, AttributeError):
                del self.parent.assignments[folder]
                self.warn([f"{student}: nbgrader cannot read timestamp.txt: run `course grade`."])
        self._jobs[name], findings = vetted_job(self.course, lab)
        self.warn(findings)
        return lab

    def convert(self, lab: Lab, student: str, notebook: str) -> str:
        if (lab.name, student) not in self._latest:
            self._latest = {(lab.name, student): self._grade(lab, student)}
        graded = self._latest[lab.name, student]
        if graded.cause:
            raise Unreadable(graded.cause)  # nbgrader lists it, and goes on to the next
        return graded.copies[notebook]

    def _grade(self, lab: Lab, student: str) -> Graded:
        course, work = self.course, self.course.submission(lab, student)
        try:
            graded = run_one(grade, job_for(self._jobs[lab.name], work))
        except Unreadable as error:
            graded = Graded(cause=str(error))
        except CourseError:
            shutil.rmtree(course.folder("autograded", lab.name, student))  # or it counts as done
            raise
        with course.lock(lab.name):
            store.store(course, lab, work, graded)
        found = standings(course, lab, student)
        store.show_lateness(course, lab, found)
        self.warn([f"{student}: {line}" for standing in found for line in standing.attention])
        return graded


class Feedback(Stage):
    """`nbgrader generate_feedback`."""

    suffix = ".html"

    def __init__(self, **options: Any) -> None:
        self._standings: dict[tuple[str, str], Standing] = {}
        super().__init__(**options)

    def begin(self, name: str) -> Lab:
        lab, folders = super().begin(name), self.folders[name]
        only = next(iter(folders)) if len(folders) == 1 else None
        for standing in standings(self.course, lab, only):
            self._standings[name, standing.student] = standing
            if standing.student in folders and feedback.must_wait(self.course, lab, standing):
                # nbgrader would delete the student's pages before it asked us for new ones.
                del self.parent.assignments[folders[standing.student]]
                self.warn([f"{standing.student}: {feedback.WAITING.format(lab=name)}"])
        return lab

    def convert(self, lab: Lab, student: str, notebook: str) -> str:
        standing = (
            self._standings.get((lab.name, student)) or standings(self.course, lab, student)[0]
        )
        shown = [found for found in lab.notebooks if found.name == notebook]
        page = feedback.page(self.course, lab, standing, shown)
        for member in (person.id for person in standing.people if person.id != student):
            feedback.write_pages(self.course, lab, member, {f"{notebook}.html": page})
        return page


class PrepareForMarking(NbGraderPreprocessor):
    """The formgrader's page of one notebook."""

    def preprocess(self, nb: NotebookNode, resources: dict[str, Any]) -> Any:
        if "submission_id" in resources:  # only the formgrader's page, which only staff can open
            for key in "student", "first_name", "last_name":  # its template does not escape them
                resources[key] = resources[key] and html.escape(resources[key])
            lab = read_lab(Course(self.config), resources["assignment_id"])
            guides.add_guides(
                nb, lab, lab.notebook(resources["notebook_id"]), resources["base_url"]
            )
        return nb, resources


@contextmanager
def stopping() -> Iterator[None]:
    """Stop with a sentence. nbgrader would bury any other error in a traceback, and carry on."""
    try:
        yield
    except CourseError as error:
        raise SystemExit(str(error)) from None
