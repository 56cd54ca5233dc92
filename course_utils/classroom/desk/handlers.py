"""The desk's addresses in a Jupyter server, which does the sign-in and the cross-site checks.

Every server with this package loads this module, so the rest is imported only when it is asked for.
"""

import asyncio
import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler, FileFindHandler, JupyterHandler
from tornado import web

from course_utils.errors import CourseError

if TYPE_CHECKING:
    from course_utils.classroom.course import Course

# Students' HTML is sanitised. Were that ever to fail, it could still run nothing and fetch nothing.
POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src data:; font-src data:; "
    "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'"
)
# Even to read: the desk shows model answers, and the whole class's work.
staff_only: Any = authorized(action="write", resource="contents")


class DeskHandler(JupyterHandler):
    """What the page and its requests share."""

    def course(self) -> "Course":
        """The course that the formgrader has open, or else the one in the server's folder.

        It must lie within that folder: a hub's shared config may name it to students' servers too.
        """
        from course_utils.classroom.desk.context import open_course

        root = Path(self.settings["server_root_dir"]).expanduser().resolve()
        folders = [root]
        if formgrader := self.settings.get("nbgrader_formgrader"):
            folders.insert(0, Path(formgrader.coursedir.root).resolve())
        return open_course([folder for folder in folders if folder.is_relative_to(root)])

    @property
    def is_named(self) -> bool:
        """Whether the sign-in says who this is, as on a hub. A token names no one."""
        return not self.current_user.name.startswith("Anonymous ")

    def marker(self, typed: str = "") -> str:
        """Who has signed in; or else the name that they have typed, or whoever runs the server."""
        if self.is_named:
            return self.current_user.username[:128]
        try:
            return typed.strip()[:128] or getpass.getuser()
        except (KeyError, OSError):  # a container's user may have a number and no name
            return self.current_user.name


class Page(DeskHandler):
    """A lab's desk; with no lab, a list of them."""

    @property
    def content_security_policy(self) -> str:
        """The server's own, and ours."""
        return f"{super().content_security_policy}; {POLICY}"

    @web.authenticated
    @staff_only
    def get(self, lab: str | None) -> None:
        """The page is a frame, which its script fills."""
        from course_utils.classroom.pages import render

        labs, problem = [], ""
        try:
            labs = self.course().labs()
            if lab and lab not in labs:
                problem = f"There is no lab called {lab!r}."
        except CourseError as error:
            problem = str(error)
        self.set_header("Cache-Control", "no-store")
        if lab and not problem:
            values = {"marker": self.marker(), "is_named": self.is_named, "base": self.base_url}
            self.finish(render("desk/frame.html", lab=lab, xsrf=self.xsrf_token.decode(), **values))
        else:
            self.set_status(404 if problem else 200)
            self.finish(render("desk/labs.html", base=self.base_url, labs=labs, problem=problem))


class Action(DeskHandler, APIHandler):
    """One of `actions.ACTIONS`. An error is a "message", with 409 if the marker must look again."""

    @web.authenticated
    @staff_only
    async def post(self, lab: str, name: str) -> None:
        """The work is done in a thread, so that a busy gradebook holds up no one's kernel."""
        from course_utils.classroom.desk.actions import ACTIONS
        from course_utils.classroom.desk.context import Desk, open_source
        from course_utils.classroom.desk.fields import Fields
        from course_utils.classroom.gradebook.claims import Sitting
        from course_utils.classroom.gradebook.marking import Overtaken

        if name not in ACTIONS:
            raise web.HTTPError(404)
        try:
            sent, course = Fields({"body": self.get_json_body()}).part("body"), self.course()
            sitting = Sitting(sent.text("sitting")[:128], self.marker(sent.text("marker")))
            # Not in the thread: reading a lab changes the working directory for a moment.
            desk = Desk(course, open_source(course, lab), sitting)
            reply = await asyncio.to_thread(ACTIONS[name], desk, sent)
        except (CourseError, OSError) as error:
            self.set_status(409 if isinstance(error, Overtaken) else 400)
            reply = {"message": str(error)}
        self.finish(reply)


ROUTES: list[tuple[Any, ...]] = [
    (r"desk-static/(.*)", FileFindHandler, {"path": str(Path(__file__).with_name("static"))}),
    (r"desk(?:/([^/]+))?/?", Page),
    (r"desk/([^/]+)/(\w+)", Action),
]
