"""The desk in a Jupyter server that is not ours, with a hub's kind of users."""

import json
import shutil
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from tests.marker import WHY
from tests.servers import jupyter_server

HUB = """
from jupyter_server.auth import Authorizer, IdentityProvider, User

class Hub(IdentityProvider):
    def get_user(self, handler):
        name = handler.request.headers.get("User")
        return User(name) if name else None

    def is_token_authenticated(self, handler):
        return True

class Roles(Authorizer):
    def is_authorized(self, handler, user, action, resource):
        return user.username == "ta" or action == "read"

c.ServerApp.identity_provider_class, c.ServerApp.authorizer_class = Hub, Roles
"""


def test_it_serves_only_staff_and_outlives_a_missing_or_broken_course(new_class, tmp_path):
    (home := tmp_path / "home").mkdir()
    (tmp_path / "hub.py").write_text(HUB)
    (tmp_path / "CONFIG").mkdir()
    course = new_class().root
    (tmp_path / "CONFIG/nbgrader_config.py").write_text(f"c.CourseDirectory.root = '{course}'")
    options = [f"--config={tmp_path / 'hub.py'}", "--ServerApp.base_url=/user/ta/"]
    with jupyter_server("jupyter-server", home, tmp_path, options) as origin:

        def ask(user, path, **body):
            data = json.dumps(body).encode() if body else None
            request = Request(f"{origin}/user/ta/{path}", data, {"User": user})
            try:
                with build_opener(ProxyHandler({})).open(request) as reply:
                    return reply.status, reply.read().decode()
            except HTTPError as error:
                return error.status, error.read().decode()

        status, page = ask("ta", "desk")
        assert (status, list(home.iterdir())) == (404, []) and "no nbgrader_config.py" in page

        (tmp_path / "CONFIG/nbgrader_config.py").unlink()  # it named a course outside the home
        (home / "nbgrader_config.py").write_text("raise SystemExit('A setting is mistyped.')")
        assert "A setting is mistyped." in ask("ta", "desk/toy/overview", sitting="1")[1]

        shutil.copytree(course, home, dirs_exist_ok=True)
        assert 'href="/user/ta/desk/toy"' in ask("ta", "desk")[1]
        assert "Marking as ta" in ask("ta", "desk/toy")[1]
        assert "no lab called" in ask("ta", "desk/other")[1]
        for user, status in ("ta", 200), ("viewer", 403), ("", 403):
            reply = ask(user, "desk/toy/next_answer", question=WHY)
            assert (reply[0], "breakdown" in reply[1]) == (status, status == 200)
        assert ask("viewer", "desk/toy")[0] == 403
        ask("ta", "desk/toy/answer", question=WHY, student="s05", sitting="1", marker="Another")
        assert (
            "ta has this answer open"
            in ask("ta", "desk/toy/answer", question=WHY, student="s05")[1]
        )


def test_loading_it_imports_nothing_heavy():
    code = "import sys, course_utils.classroom.extensions.server; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert not {"nbgrader", "numpy", "sqlalchemy", "matplotlib"} & set(loaded.split())
