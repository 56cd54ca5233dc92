"""Transactions on the database that nbgrader's `db_url` names, whatever state it is in."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from sqlalchemy import Connection, Engine, NullPool, create_engine, make_url, select
from sqlalchemy.exc import DatabaseError

from course_utils.classroom.gradebook.schema import NBGRADER
from course_utils.errors import CourseError

PATIENCE = 60  # seconds that SQLite waits for another writer, unless the URL has a `timeout`


@contextmanager
def transaction(url: str, write: bool) -> Iterator[Connection]:
    """All or nothing. A reader sees one moment throughout, and writers take turns."""
    try:
        with _engine(url).connect() as db:
            if db.dialect.name == "sqlite":
                # Its driver would begin only at the first write, and leave out CREATE TABLE.
                db.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            elif write:
                db.execute(select(NBGRADER["course"]).with_for_update())
            else:
                db.execution_options(isolation_level="REPEATABLE READ")
            yield db
            if write:
                db.commit()
    except DatabaseError as error:
        cause = " ".join(str(error.orig).split())
        advice = ": close whatever has it open, and try again" if "locked" in cause else ""
        raise CourseError(f"The gradebook cannot be used ({cause}){advice}.") from None


@cache
def _engine(url: str) -> Engine:
    parts = make_url(url)
    if parts.get_backend_name() == "sqlite" and "timeout" not in parts.query:
        parts = parts.update_query_dict({"timeout": str(PATIENCE)})
    # No connection is kept, so a file that is restored from a backup is seen at once.
    return create_engine(parts, poolclass=NullPool)
