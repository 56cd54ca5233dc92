"""What an instructor does first: the demo from a wheel, and the manual's own examples."""

import json
import re
import subprocess
import tomllib

import yaml

from course_utils.classroom.demo import release
from course_utils.files import write_whole
from tests.marker import Marker
from tests.toy import ROOT, Classroom, cell


def test_the_demo_works_from_a_wheel_in_any_folder(wheel_python, tmp_path):
    command = [wheel_python, "-c", "from course_utils.cli import main; main()"]
    said = subprocess.check_output([*command, "demo", "d", "--students=4"], cwd=tmp_path, text=True)
    pages = re.findall(r"Open .*: (.*)", said)
    assert [(tmp_path / page).exists() for page in pages] == [True] * 4
    assert re.fullmatch("Mark the rest .*: cd d && .*course mark huber", said.splitlines()[-1])
    assert Marker(Classroom(tmp_path / "d", "huber")).next(question="written_convexity")
    assert said.count("unreadable") == 2


def test_the_manual_s_new_lab_is_released_self_checked_and_graded(room):
    manual = (ROOT / "docs/instructors.md").read_text().partition("## Add a question")[2]
    setup, stub, plain, named = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[:4]
    third = Classroom(room.root, "third")
    third.write_source(
        [
            cell(setup, "setup"),
            cell(stub, "mad", solution=True),
            cell(plain, "check_plain", points=1),
            cell(named, "check_mad", points=4),
        ]
    )
    release(third.course, "third")
    assert list(json.loads((room.root / "release/third/labkit/examples.json").read_text())) == [
        "mad"
    ]
    third.hand_in("right", third.solved())
    third.hand_in(
        "slip", third.solved(mad="def mad(v):\n    return np.mean(abs(v - np.median(v)))")
    )
    third.grade()
    right, slip = third.results().values()
    assert (right.score, slip.score) == (5, 2)
    assert slip.marks["check_mad"].mistake == "mean of the deviations"


def test_the_grader_has_every_package_that_a_student_has():
    ours = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    theirs = yaml.safe_load((ROOT / "course_utils/template/student/environment.yml").read_text())
    names = [
        {re.split("[><=]", line)[0] for line in lines} for lines in (ours, theirs["dependencies"])
    ]
    assert names[1] - names[0] == {"python"}


def test_marks_on_notebooks_from_before_cell_ids_are_kept(term):
    """nbgrader's own examples are such, as is any course that was begun before 2021."""
    work = term.solved()
    work["cells"].append(cell("Thank you.", kind="markdown"))
    path = term.hand_in("kim", work)
    write_whole(term.root / "autograded/kim/toy/toy.ipynb", path.read_bytes())
    with term.gradebook() as book:
        book.add_student("kim")
        book.add_submission("toy", "kim")
    term.mark("kim", 5)
    term.grade()
    assert term.results()["kim"].score == 9
