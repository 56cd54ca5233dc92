"""Which handed-in file holds a student's work on each of a lab's notebooks."""

from collections import defaultdict
from pathlib import PurePosixPath

from rapidfuzz import fuzz

from course_utils.grading.notebook.lab import Lab, Notebook
from course_utils.grading.notebook.read import SubmittedCell, Unreadable, read_cells
from course_utils.grading.notebook.repair import OtherLab, Repaired, repair


def choose(lab: Lab, candidates: dict[str, bytes]) -> dict[str, tuple[str, Repaired]]:
    """For each notebook that was handed in, by its name: the file's name, and the repaired work.

    Raises `Unreadable` if a person must look first: nothing was handed in, two versions were, or
    a file that cannot be read may be the notebook that is missing.
    """
    found: dict[Notebook, dict[str, Repaired]] = defaultdict(dict)
    refused, is_in_doubt = [], False
    expected = [notebook.file for notebook in lab.notebooks]
    for name in sorted(candidates, key=lambda name: (name not in expected, name)):
        try:
            cells = read_cells(candidates[name])
            notebook = likeliest(lab, name, cells)
            found[notebook].update({name: repair(notebook, cells, lab.name)})
        except Unreadable as error:
            refused.append(f"{name} {error}.")
            is_in_doubt |= name in expected or not isinstance(error, OtherLab)
    chosen = {nb: _final(versions) for nb, versions in found.items() if versions}
    missing = [nb for nb in lab.notebooks if nb.questions and nb not in chosen]
    if not chosen or (missing and is_in_doubt):
        raise Unreadable(" ".join(refused) or "No notebook was handed in.")
    for notebook, (name, repaired) in chosen.items():
        if refused or list(found[notebook]) != [notebook.file]:
            repaired.notes[:0] = [f"Graded {name}.", *refused]
    return {notebook.name: choice for notebook, choice in chosen.items()}


def likeliest(lab: Lab, name: str, cells: list[SubmittedCell]) -> Notebook:
    """The notebook that a file is most like: by its cells, and on a tie by its name."""
    if len(lab.notebooks) == 1:
        return lab.notebooks[0]
    texts = {"".join(cell.text.split()) for cell in cells if not cell.was_answer}
    ids = {name for cell in cells for name in cell.ids}

    def likeness(notebook: Notebook) -> tuple[int, float]:
        fixed = {"".join(cell.text.split()) for cell in notebook.cells if cell.role != "answer"}
        ours = {cell.id for cell in notebook.cells}
        shared = len(fixed & texts) + len(ours & ids)
        return shared, fuzz.ratio(PurePosixPath(name).name, notebook.file)

    return max(lab.notebooks, key=likeness)


def _final(versions: dict[str, Repaired]) -> tuple[str, Repaired]:
    """The first of the files that have work in them, so long as it is the same work.

    A few loose cells are no rival to a whole notebook.
    """
    if any(repaired.is_whole and repaired.work for repaired in versions.values()):
        versions = {name: repaired for name, repaired in versions.items() if repaired.is_whole}
    distinct = {repaired.work: name for name, repaired in reversed(versions.items())}
    names = [name for work, name in distinct.items() if work] or [distinct[()]]
    if len(names) > 1:
        raise Unreadable(
            f"There are {len(names)} different notebooks: {', '.join(sorted(names))}. "
            "Ask which is final, and move the others away."
        )
    return names[0], versions[names[0]]
