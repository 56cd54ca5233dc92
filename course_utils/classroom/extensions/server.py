"""The Jupyter Server extension, which installing the package enables. It opens no course."""

import re
from typing import Any

from jupyter_server.serverapp import ServerApp
from tornado.httputil import HTTPServerRequest
from tornado.web import OutputTransform

from course_utils.classroom.desk.handlers import ROUTES


def add_desk(app: ServerApp) -> None:
    """Serve the marking desk at `desk/` under the server's base URL."""
    routes: Any = [(re.escape(app.base_url) + path, *rest) for path, *rest in ROUTES]
    app.web_app.add_handlers(".*$", routes)


def keep_formgrader_current(app: ServerApp) -> None:
    """Have the formgrader read the gradebook afresh for each request.

    It keeps one session for good, and so would show rows that another process has since changed.
    """

    class Refresh(OutputTransform):
        """Tornado makes one of these before each request is handled. It transforms nothing."""

        def __init__(self, request: HTTPServerRequest) -> None:
            gradebook = app.web_app.settings.get("nbgrader_gradebook")
            if gradebook and request.path.startswith(f"{app.base_url}formgrader"):
                gradebook.db.rollback()  # which also mends a session whose last save failed
                gradebook.db.expire_all()

    app.web_app.add_transform(Refresh)


def guard_formgrader(app: ServerApp) -> None:
    """Put our versions of the formgrader's handlers ahead of its own, if it is enabled."""
    stock = app.extension_manager.extensions.get("nbgrader.server_extensions.formgrader")
    if stock and stock.enabled:
        from course_utils.classroom.extensions.formgrader import routes

        rules = app.web_app.default_router.rules
        app.web_app.add_handlers(".*$", routes(app.base_url))
        rules.insert(0, rules.pop(-2))  # whichever extension was loaded first


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(app: ServerApp) -> None:
    add_desk(app)
    keep_formgrader_current(app)
    guard_formgrader(app)
