import secrets
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from tests.servers import jupyter_server

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
# Playwright's own routing would pass each of JupyterLab's files through Python, and cache none.
LOCAL = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@pytest.fixture(scope="module")
def browser(unavailable):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        unavailable("the browser tests need Chromium on the PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=QUIET + LOCAL)
        yield launched
        launched.close()


@pytest.fixture
def new_page(browser):
    """Opens a tab, with cookies of its own, that can reach this machine and nothing else."""

    def open_tab():
        tab = browser.new_page(viewport={"width": 1280, "height": 800})
        tab.set_default_timeout(90_000)
        return tab

    yield open_tab
    for context in browser.contexts:
        context.close()


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def jupyter(tmp_path, page):
    """Starts JupyterLab in a folder, as a hub would, logs the tab in, and returns the address."""

    def start(folder):
        token = secrets.token_hex()
        options = [
            f"--IdentityProvider.token={token}",
            "--ServerApp.base_url=/user/someone/",
            "--expose-app-in-browser",
            "--LabApp.news_url=",
            "--LabApp.extension_manager=readonly",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        ]
        origin = servers.enter_context(jupyter_server("jupyter-lab", folder, tmp_path, options))
        page.goto(f"{origin}/user/someone/api/status?token={token}")
        return f"{origin}/user/someone"

    with ExitStack() as servers:
        yield start
