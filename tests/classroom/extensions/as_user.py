"""Runs nbgrader's commands as other Unix users. Each line in is `[user, folder, arguments]`.

Python itself may be where only root can read it, so all that is needed is imported first.
"""

import json
import os
import pwd
import sys

sys.modules["rfc3987_syntax"] = None  # slow to import, and of no use here
import encodings.utf_8_sig  # noqa: E402, F401

import dateutil.tz  # noqa: E402, F401
import sqlalchemy.dialects.sqlite  # noqa: E402, F401
from nbgrader.apps.nbgraderapp import NbGraderApp  # noqa: E402

for module in sys.argv[1:]:
    __import__(module)

for line in sys.stdin:
    name, folder, arguments = json.loads(line)
    if not (child := os.fork()):
        user = pwd.getpwnam(name)
        os.chdir(folder)
        os.setgroups([]), os.setgid(user.pw_gid), os.setuid(user.pw_uid)
        os.environ.update(HOME=folder, USER=name, LOGNAME=name, JUPYTER_DATA_DIR=f"{folder}/.data")
        os.dup2(os.open("said.txt", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
        if arguments[0] == "read":
            os._exit(not os.access(arguments[1], os.R_OK))
        try:
            NbGraderApp.launch_instance(arguments)
        except SystemExit as stop:
            os._exit(bool(stop.code))
        os._exit(0)
    print(os.waitpid(child, 0)[1], flush=True)
