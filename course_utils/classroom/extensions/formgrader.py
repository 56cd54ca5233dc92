"""The formgrader's lists and buttons, for a course that is under this grader.

Each request reads the config afresh, and nothing is done while it has an error. For any other
course the handlers are nbgrader's own. The rest of the package is imported only when it is needed.
"""

import json
import os
import re
from copy import deepcopy
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, FileSystemLoader, PrefixLoader
from nbgrader.apps.api import NbGraderAPI
from nbgrader.server_extensions.formgrader import apihandlers, handlers
from nbgrader.server_extensions.formgrader.base import BaseHandler, check_xsrf
from tornado import web

from course_utils.errors import CourseError

TEMPLATES = Path(__file__).parents[1] / "pages" / "formgrader"


class Guarded(BaseHandler):
    """What is mixed into each of nbgrader's handlers."""

    ours: Any = None  # a `CourseAPI`, for a course of ours whose config can be read
    problem = ""  # why it cannot

    async def prepare(self) -> None:
        """Read the config. While it is broken, each button's answer is the cause."""
        await super().prepare()
        from course_utils.classroom.course import Course
        from course_utils.classroom.extensions.api import CourseAPI
        from course_utils.classroom.scaffold import is_wired

        if not (self.current_user and is_wired(root := Path(self.coursedir.root))):
            return
        try:
            # The formgrader adds to its config and never forgets, so a setting could not be undone.
            config = deepcopy(self.settings["serverapp"].config)
            config.merge(Course.open(root).config)
            self.ours = CourseAPI(None, self.authenticator, config=config)
        except CourseError as error:
            self.problem = f"{error} Nothing is released or graded until that is mended."
            if self.request.method == "POST":
                self.finish(json.dumps({"success": False, "log": self.problem}))

    @property
    def api(self) -> Any:
        """What does the work of every button and list."""
        if self.problem:  # nbgrader's own would read the broken config again
            return NbGraderAPI(self.coursedir, self.authenticator, parent=self.coursedir.parent)
        return self.ours or super().api

    @property
    def url_prefix(self) -> str:
        """The course's folder, from the server's."""
        if self.problem:
            return os.path.relpath(
                self.coursedir.root, self.settings["nbgrader_formgrader"].root_dir
            )
        return super().url_prefix

    def render(self, name: str, **values: Any) -> str:
        """A page, under any problem and a note on what its scores are."""
        if not (self.ours or self.problem):
            return super().render(name, **values)
        stock = self.settings["nbgrader_jinja2_env"]
        loaders = [FileSystemLoader(TEMPLATES), stock.loader, PrefixLoader({"stock": stock.loader})]
        if self.ours and "default_timezone" in values:
            values["default_timezone"] = self.ours.timezone
        template = stock.overlay(loader=ChoiceLoader(loaders)).get_template(name)
        return template.render(values, problem=self.problem, page=name)


class Assignment(Guarded, apihandlers.AssignmentHandler):
    """nbgrader would read the zone `EST` as UTC, and `UTC+2` as two hours behind."""

    @web.authenticated
    @check_xsrf
    def put(self, assignment_id: str) -> None:
        """Save the due date if it is an exact time, and otherwise say why not."""
        sent = self.get_json_body()
        try:
            if self.problem:
                raise CourseError(self.problem)
            if self.ours and (time := sent.get("duedate_notimezone")):
                due = self.ours.read_due(f"{time} {sent.get('duedate_timezone') or ''}")
                exact = {"duedate_notimezone": due.isoformat(), "duedate_timezone": None}
                self.request.body = json.dumps(exact).encode()
        except CourseError as error:
            self.set_status(400)
            self.finish({"message": str(error)})
            return
        super().put(assignment_id)


def routes(base_url: str) -> list[tuple[Any, ...]]:
    """The addresses of the formgrader's lists and buttons, each with its guarded handler."""
    found = []
    for pattern, stock, *_ in *handlers.default_handlers, *apihandlers.default_handlers:
        if re.match(r"/formgrader/(manage_|gradebook|api/(?!status|grade|comment))", pattern):
            is_due_date = stock is apihandlers.AssignmentHandler
            guarded = Assignment if is_due_date else type(stock.__name__, (Guarded, stock), {})
            found.append((re.escape(base_url) + pattern.lstrip("/"), guarded))
    return found
