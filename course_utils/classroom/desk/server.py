"""`course mark`: a Jupyter server with nothing but the desk, for this machine alone."""

import secrets
from urllib.parse import quote

from jupyter_server.serverapp import ServerApp

from course_utils.classroom.course import Course
from course_utils.classroom.extensions import server as extension
from course_utils.classroom.terminal import say
from course_utils.grading.notebook.lab import Lab


def serve(course: Course, lab: Lab, port: int, open_browser: bool) -> None:
    """Print the desk's address, and serve it until interrupted. The port is the first to try."""
    token, path = secrets.token_hex(24), f"/desk/{quote(lab.name)}"
    settings = {
        "ip": "127.0.0.1",
        "port": port,
        "base_url": "/",
        "default_url": path,
        "root_dir": course.root,
        "open_browser": open_browser,
        "allow_root": True,
        "answer_yes": True,  # every mark is saved already, so Ctrl-C need not ask
        "log_level": "ERROR",
    }
    app = ServerApp.instance()
    arguments = [f"--ServerApp.{name}={value}" for name, value in settings.items()]
    app.initialize([*arguments, f"--IdentityProvider.token={token}"], find_extensions=False)
    extension.add_desk(app)
    say(f"The desk is at {app.connection_url.rstrip('/')}{path}?token={token}", "bold")
    say("Marks are saved as you give them. Ctrl-C closes the desk.")
    app.start()
