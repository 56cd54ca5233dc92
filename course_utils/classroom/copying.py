"""Signs of copying, for a person to weigh: what only staff had, and near copies of long answers.

Code that is alike is no sign. Right answers to short exercises are all much the same.
"""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from course_utils.classroom.desk.criteria import HEADING
from course_utils.classroom.gradebook.evidence import Evidence
from course_utils.classroom.leaks import STANDARD_MARKERS, hidden_lines
from course_utils.grading.notebook.lab import Lab
from course_utils.grading.notebook.read import SubmittedCell, Unreadable, read_cells

LONG = 40  # words. Two people may well put a shorter answer in the same way
LONGEST = 20_000  # characters of an answer that are compared
RUN = 3  # words in a phrase
NEAR = 0.5  # of the phrases of the longer answer, or of the model's
FEWEST = 15  # phrases of a model answer that show anything
WITHIN = 0.75  # of those of the shorter, which may have been copied and added to
TELLING = 80  # characters of hidden test, spaces aside. A student may hit on less
COMMON = 50  # different answers with one phrase, after which it shows nothing
MARKER = re.compile(rf"(#|==)[^\w\n]*{STANDARD_MARKERS}")
FORMULA_OR_WORD = re.compile(r"\$\$[^$]*\$\$|\$[^$\n]*\$|[^\W_]+")
ADDED = "added cells"  # in place of a question's key
Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Likeness:
    """Answers to one question that are near copies of the first of them."""

    key: str
    versions: list[tuple[list[str], str]]  # each different text, after those who gave it

    @property
    def students(self) -> list[str]:
        """Everyone who gave one of them."""
        return sorted(student for students, _ in self.versions for student in students)

    def marked(self, text: str) -> list[tuple[str, bool]]:
        """One of the texts in pieces, each with whether someone else has its words too."""
        others = [t for students, t in self.versions if t != text or len(students) > 1]
        elsewhere, words = set().union(*map(_phrases, others[:COMMON])), _words(text)
        shared = set[int]()
        for start in range(len(words) - RUN + 1):
            if tuple(word[0].casefold() for word in words[start : start + RUN]) in elsewhere:
                shared.update(range(start, start + RUN))
        starts = [0, *(word.start() for word in words[1:]), len(text)]
        runs = [
            (list(run), is_shared)
            for is_shared, run in groupby(range(len(words)), shared.__contains__)
        ]
        return [(text[starts[run[0]] : starts[run[-1] + 1]], is_shared) for run, is_shared in runs]


def examine(lab: Lab, notebooks: list[bytes]) -> Evidence:
    """What the notebooks that one student handed in show. One that cannot be read shows nothing."""
    cells: list[SubmittedCell] = []
    for content in notebooks:
        with suppress(Unreadable):
            cells += read_cells(content)
    ours = _Ours.of(lab)
    text, found = "\n".join(cell.text for cell in cells), Evidence()
    if ours.hides_markers and (marker := MARKER.search(text)):
        found.ours.append(f"Possibly copied from the source: it has our marker `{marker[0]}`.")
    squeezed = "".join(text.split())
    held = [line for line in ours.hidden if line in squeezed]
    if sum(map(len, held)) >= TELLING or any(".grade(" in line for line in held):
        found.ours.append("Possibly copied from the source: it has lines of our hidden tests.")

    own = set[Phrase]()
    for key, answer in _writing(cells, ours).items():
        own |= (phrases := _phrases(answer) - ours.given)
        if len(phrases) > LONG - RUN:
            found.writing[key] = answer[:LONGEST]
    copied = [key for key, model in ours.models.items() if len(own & model) >= _enough(model)]
    if copied:
        found.ours.append(
            f"Possibly copied: it has the words of our answer to {', '.join(copied)}."
        )
    return found


def near_copies(lab: Lab, writing: dict[str, dict[str, str]]) -> list[Likeness]:
    """The long answers that are nearly the same, given each student's `Evidence.writing`."""
    found = []
    for key in *lab.questions, ADDED:
        authors = defaultdict(list)
        for student, answers in sorted(writing.items()):
            if key in answers:
                authors[answers[key]].append(student)
        for texts in _clusters(list(authors), _Ours.of(lab).given):
            likeness = Likeness(key, [(authors[text], text) for text in texts])
            if len(likeness.students) > 1:
                found.append(likeness)
    return found


@dataclass(frozen=True)
class _Ours:
    """What a lab gives to students, and what it keeps from them."""

    texts: frozenset[str]  # of the cells as released
    given: frozenset[Phrase]  # which anyone may quote
    written: dict[str, str]  # the key of each written question, by its cell's id
    models: dict[str, set[Phrase]]  # of the model answers to those, by key
    hidden: frozenset[str]  # lines of hidden tests, without their spaces
    hides_markers: bool

    @staticmethod
    @lru_cache(maxsize=4)
    def of(lab: Lab) -> "_Ours":
        cells = [(lab.key(nb.name, cell.id), cell) for nb in lab.notebooks for cell in nb.cells]
        released = "\n".join(cell.text for _, cell in cells)
        given = frozenset(_phrases(released))
        questions = [(key, c) for key, c in cells if c.points is not None and not c.is_code]
        # What is in a model answer, a student may have come to by themselves.
        answers = (cell.source for _, cell in cells if cell.role == "answer")
        innocent = "".join("".join([released, *answers]).split())
        tests = (line for _, cell in cells if cell.role == "test" for line in hidden_lines(cell))
        return _Ours(
            frozenset(cell.text.strip() for _, cell in cells),
            given,
            {cell.id: key for key, cell in questions},
            {key: _phrases(HEADING.split(cell.source)[0]) - given for key, cell in questions},
            frozenset(line for line in tests if line not in innocent),
            not MARKER.search(released),
        )


def _writing(cells: list[SubmittedCell], ours: _Ours) -> dict[str, str]:
    """A student's prose, by the question whose cell it is in or follows; or else as `ADDED`."""
    found, key = defaultdict(list), ADDED
    for cell in cells:
        is_given = cell.text.strip() in ours.texts or cell.untouched
        questions = [ours.written[name] for name in cell.ids if name in ours.written]
        if questions or is_given or cell.is_code:
            key = questions[0] if questions else ADDED
        if not is_given and (questions or not cell.is_code):
            found[key].append(re.sub(r"data:[\w/+.-]+;base64,[\w+/=]+", "", cell.text).strip())
    return {key: "\n\n".join(texts) for key, texts in found.items()}


def _enough(model: set[Phrase]) -> float:
    return max(FEWEST, min(NEAR * len(model), LONG))


def _clusters(texts: list[str], given: frozenset[Phrase]) -> list[list[str]]:
    """Each text joins the first of a cluster that it is near, or starts a cluster of its own."""
    clusters: list[list[str]] = []
    sizes: list[int] = []
    having: dict[Phrase, list[int]] = defaultdict(list)
    for text in texts:
        phrases, shared = _phrases(text) - given, Counter[int]()
        for phrase in phrases & having.keys():
            shared.update(having[phrase][:COMMON])
        nearest, count = shared.most_common(1)[0] if shared else (0, 0)
        pair = (len(phrases), sizes[nearest]) if count else (1, 1)
        if count >= min(NEAR * max(pair), WITHIN * min(pair)):
            clusters[nearest].append(text)
            continue
        for phrase in phrases:
            having[phrase].append(len(clusters))
        clusters.append([text])
        sizes.append(len(phrases))
    return clusters


def _phrases(text: str) -> set[Phrase]:
    words = [word[0].casefold() for word in _words(text)]
    return set(zip(*(words[start:] for start in range(RUN)), strict=False))


def _words(text: str) -> list[re.Match[str]]:
    """Formulas are left out, as right ones are all alike."""
    return [found for found in FORMULA_OR_WORD.finditer(text) if not found[0].startswith("$")]
