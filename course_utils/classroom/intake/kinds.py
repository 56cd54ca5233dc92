"""The LMSs that we know, and which of them a download or a class list is from."""

from collections.abc import Callable

from course_utils.classroom.gradebook.people import LOGIN
from course_utils.classroom.intake import blackboard, brightspace, canvas, moodle, plain
from course_utils.classroom.intake.archive import Files, may_hold_notebook
from course_utils.classroom.intake.lms import Lms, Match
from course_utils.classroom.intake.sheet import Sheet
from course_utils.errors import CourseError
from course_utils.grading.notebook.lab import Lab

LMSS: dict[str, Lms] = {
    "Canvas": canvas,
    "Brightspace": brightspace,
    "Moodle": moodle,
    "Blackboard": blackboard,  # last, as its headings are the least distinctive
}
PLAIN = "plain"
FIRST_UPLOAD = 100  # Canvas numbers all of a school's files in turn, so a real one is no lower


def recognise(
    files: Files,
    lab: Lab,
    is_known: Callable[[str], bool],
    said: str | None = None,
    is_zip: bool = True,
) -> tuple[str, dict[str, Match]]:
    """The kind of a download, unless it is `said`, and whose each of its files is.

    It is the LMS whose way of naming fits most of the files. Raises `CourseError` if that is
    unclear.
    """
    if said and (lms := LMSS.get(said.title())):
        return lms.NAME, lms.match(files, lab.name)
    readings = {} if said else {name: lms.match(files, lab.name) for name, lms in LMSS.items()}
    work = list(filter(may_hold_notebook, files))
    work = work or list(files)
    fits = {name: sum(path in found for path in work) for name, found in readings.items()}
    best = [name for name in fits if fits[name] == max(fits.values()) > len(work) / 2]
    rivals = [readings[name] for name in best if name != canvas.NAME]
    if canvas.NAME in best and all(
        _is_chance(path, found, rivals, is_known) for path, found in readings[canvas.NAME].items()
    ):
        best.remove(canvas.NAME)
    if not best:
        return PLAIN, plain.match(list(files), lab, is_known, bool(said))
    if best == [canvas.NAME] and not is_zip and _is_lone(readings[canvas.NAME]):
        raise CourseError(
            f"{min(readings[canvas.NAME])} may have the numbers in its name by chance. Say whose "
            "it is with --student; or, if Canvas named it, say --from canvas."
        )
    if len(best) == 1 and _has_one_name_each(readings[best[0]]):
        return best[0], readings[best[0]]
    choices = " or ".join(f"--from {name.lower()}" for name in [*best, PLAIN])
    raise CourseError(f"The names in this download can be read in several ways: say {choices}.")


def author_of(sheet: Sheet) -> Lms | None:
    """The LMS that exported a class list or a gradebook, if any did."""
    return next((lms for lms in LMSS.values() if lms.wrote(sheet)), None)


def _is_chance(
    path: str, as_canvas: Match, rivals: list[dict[str, Match]], is_known: Callable[[str], bool]
) -> bool:
    """Any name may hold two numbers, as Canvas's do. Whether a better sign says whose this is.

    That is one that comes earlier in the path, or a receipt of Blackboard's.
    """
    for other in (rival[path] for rival in rivals if path in rival):
        has_receipt = other.who.id_of(LOGIN) and other.who.name
        if has_receipt or len(other.file) > len(as_canvas.file):
            return True
    return "/" in path and is_known(path.partition("/")[0])


def _is_lone(as_canvas: dict[str, Match]) -> bool:
    """Whether one person's two small numbers are the only sign of Canvas, as in `ann_1_2_final`."""
    found = as_canvas.values()
    is_telling = any(one.receipt.late or one.receipt.serial >= FIRST_UPLOAD for one in found)
    return len({one.who for one in found}) == 1 and not is_telling


def _has_one_name_each(matches: dict[str, Match]) -> bool:
    """`ann_15_12_2027` and `bo_15_12_2027` are not both user 15 of Canvas's."""
    people = {found.who for found in matches.values() if found.who.id_of(canvas.NAME)}
    return len(people) == len({person.id for person in people})
