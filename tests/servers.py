"""Servers on this machine's loopback interface, which last as long as a `with` block."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.toy import QUICK_IMPORTS


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(command, port, folder, home, **options):
    """Runs a console script in `folder`, with Jupyter's own files in `home`, until it listens."""
    env = (
        QUICK_IMPORTS
        | os.environ
        | {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "DATA")}
    )
    program = Path(sys.executable).with_name(command[0])
    with subprocess.Popen([program, *command[1:]], cwd=folder, env=env, **options) as server:
        try:
            while not _listens(port):
                if server.poll() is not None:
                    pytest.fail(f"{command[0]} did not start")
                time.sleep(0.05)
            yield server
        finally:
            server.terminate()


@contextmanager
def jupyter_server(program, folder, home, options):
    """Yields its origin."""
    port = free_port()
    command = [program, "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    with serving([*command, *options], port, folder, home):
        yield f"http://127.0.0.1:{port}"


def _listens(port):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False
