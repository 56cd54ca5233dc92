"""Our tables, which stand beside nbgrader's in the same database and never alter them.

They name labs, students and cells by name, with no foreign key: nbgrader deletes its own rows when
a question or a notebook goes, and marks must outlast that.
"""

from nbgrader.api import Base
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Double,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    Text,
)

VERSION = 4  # version 1 had no tables of ours: see `version1`
NBGRADER = Base.metadata.tables
OURS = MetaData()


def _name(column: str, key: bool = False) -> Column:
    return Column(column, String(128), nullable=False, primary_key=key)


version = Table("course_version", OURS, Column("version", Integer, nullable=False))

# No row of these four is ever deleted. `Grade`, `HandMark` and `Rubric` explain the columns.
grade = Table(
    "course_grade",
    OURS,
    Column("id", Integer, primary_key=True),
    *map(_name, ["lab", "student", "work", "source", "grader", "stamp"]),
    Column("time", DateTime),
    Column("cause", Text, nullable=False),
    Column("notebooks", JSON, nullable=False),
    Column("unverified", Boolean, nullable=False),
    Index("course_grade_by_student", "lab", "student"),
)
hand_mark = Table(
    "course_hand_mark",
    OURS,
    Column("id", Integer, primary_key=True),
    *map(_name, ["lab", "student", "notebook", "cell", "answer", "marker"]),
    Column("time", DateTime),
    Column("score", Double),
    Column("out_of", Double, nullable=False),
    Column("extra_credit", Double),
    Column("comment", Text),
    Column("rubric_items", JSON, nullable=False),
    Column("overrode", Double),
    Column("adjustment", Double),  # since version 3
    Index("course_hand_mark_by_student", "lab", "student"),
)
rubric = Table(
    "course_rubric",
    OURS,
    Column("id", Integer, primary_key=True),
    *map(_name, ["lab", "notebook", "cell", "origin", "marker"]),
    Column("time", DateTime),
    Column("out_of", Double, nullable=False),
    Column("items", JSON, nullable=False),
)
earlier_answer = Table(
    "course_earlier_answer",
    OURS,
    *(_name(column, key=True) for column in ["lab", "student", "notebook", "cell", "answer"]),
    Column("cells", JSON, nullable=False),  # as in the graded copy
)

# The answers that markers have open. Any row can be deleted.
claim = Table(
    "course_claim",
    OURS,
    *map(_name, ["lab", "notebook", "cell", "student", "sitting", "marker"]),
    Column("until", DateTime, nullable=False),
)

# An extension waits here until there is a submission for nbgrader to hold it on.
extension = Table(
    "course_extension",
    OURS,
    _name("lab", key=True),
    _name("student", key=True),
    Column("seconds", Double, nullable=False),
)

# Whose each id is: an LMS's, a login, and the other kinds in `people`. One person may have many.
lms_id = Table(
    "course_lms_id", OURS, _name("lms", key=True), _name("id", key=True), _name("student")
)

# Since version 4. The rows whose lab is empty are for every lab that has none of its own.
group = Table(
    "course_group", OURS, _name("lab", key=True), _name("student", key=True), _name("name")
)

# Since version 4. What `copying` found in the work that was last graded. Any row can be deleted.
evidence = Table(
    "course_evidence",
    OURS,
    _name("lab", key=True),
    _name("student", key=True),
    Column("ours", JSON, nullable=False),
    Column("writing", JSON, nullable=False),
)

# What takes seconds to work out from a lab's source. Any row can be deleted.
memo = Table(
    "course_memo",
    OURS,
    _name("lab", key=True),
    _name("kind", key=True),
    Column("made_from", Text, nullable=False),
    Column("value", JSON, nullable=False),
)
