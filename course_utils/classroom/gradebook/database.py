"""The way in to a course's gradebook. One that is older than this version is migrated first."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

from nbgrader.api import Base, Gradebook
from sqlalchemy import Column, Connection, MetaData, Table, delete, insert, inspect, select

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import schema
from course_utils.classroom.gradebook.connection import transaction
from course_utils.classroom.terminal import say
from course_utils.errors import CourseError


class NotReleased(CourseError):
    """The gradebook has never heard of this lab."""

    def __init__(self, lab: str) -> None:
        command = f"nbgrader generate_assignment {lab}"
        super().__init__(f"{lab} has not been released yet: run `{command}`.")


@contextmanager
def open_lab(course: Course, lab: str, write: bool = False) -> Iterator[Connection]:
    """A transaction on the gradebook, which must know the lab. Nothing is kept unless `write`."""
    if course.database_file and not course.database_file.exists():
        raise NotReleased(lab)
    url, assignment = course.directory.db_url, schema.NBGRADER["assignment"]
    with transaction(url, write=False) as db:
        known = inspect(db).has_table(assignment.name)
        if not (known and db.scalar(select(assignment.c.id).filter_by(name=lab))):
            raise NotReleased(lab)
        version = _version(db)
    if version < schema.VERSION:
        _migrate(course, version)
    with transaction(url, write) as db:
        yield db


@contextmanager
def open_gradebook(course: Course, write: bool = False) -> Iterator[Connection]:
    """As `open_lab`, for what is about no one lab. A course that has no gradebook gets one."""
    url = course.directory.db_url
    with transaction(url, write=False) as db:
        is_new, version = not inspect(db).has_table("student"), _version(db)
    if is_new:
        Gradebook(url, course.directory.course_id).close()
        if course.database_file:
            course.share(course.database_file)
    if version < schema.VERSION:
        _migrate(course, version)
    with transaction(url, write) as db:
        yield db


def _version(db: Connection) -> int:
    has_ours = inspect(db).has_table(schema.version.name)
    version = (db.scalar(select(schema.version.c.version)) if has_ours else None) or 1
    if version > schema.VERSION:
        raise CourseError("The gradebook was written by a newer course_utils: upgrade this one.")
    return version


def _migrate(course: Course, version: int) -> None:
    """One transaction, so that a kill at any point leaves the gradebook as it was."""
    from course_utils.classroom.gradebook import version1

    # It takes a while, so no marker is kept waiting for it.
    records = version1.read(course) if version == 1 else []
    with transaction(course.directory.db_url, write=True) as db:
        if (version := _version(db)) == schema.VERSION:  # another command got there first
            return
        if db.scalar(select(schema.NBGRADER["student"].c.id).limit(1)):
            say(
                f"Upgrading the gradebook. It is copied first, to {_back_up(course, db)}",
                error=True,
            )
        schema.OURS.create_all(db)
        if version == 1:
            version1.take_in(db, records)
        elif version == 2:
            double = schema.hand_mark.c.adjustment.type.compile(db.dialect)
            db.exec_driver_sql(f"ALTER TABLE course_hand_mark ADD COLUMN adjustment {double}")
        db.execute(delete(schema.version))
        db.execute(insert(schema.version).values(version=schema.VERSION))


def _back_up(course: Course, db: Connection) -> Path:
    """Copy the gradebook to a new SQLite file, and return its path."""
    original = course.database_file or course.root / "gradebook.db"
    part = original.with_name(f".{original.name}.part")
    part.unlink(missing_ok=True)
    if course.database_file:
        with closing(sqlite3.connect(original)) as old, closing(sqlite3.connect(part)) as copy:
            old.backup(copy)
        part.chmod(original.stat().st_mode)
    else:
        with transaction(f"sqlite:///{part}", write=True) as other:
            Base.metadata.create_all(other)
            (ours := _ours_as_found(db)).create_all(other)
            for table in [*Base.metadata.sorted_tables, *ours.sorted_tables]:
                if rows := [row._asdict() for row in db.execute(select(table))]:
                    other.execute(insert(table), rows)
    names = (original.with_name(f"{original.name}.backup-{number}") for number in count(1))
    course.keep_out_of_git(f"{original.name}.backup-*")
    return part.rename(next(name for name in names if not name.exists()))


def _ours_as_found(db: Connection) -> MetaData:
    """Our tables, with only the columns that this database has."""
    found, inspector = MetaData(), inspect(db)
    for table in schema.OURS.sorted_tables:
        if inspector.has_table(table.name):
            columns = (table.c[column["name"]] for column in inspector.get_columns(table.name))
            copies = (Column(c.name, c.type, primary_key=c.primary_key) for c in columns)
            Table(table.name, found, *copies)
    return found
