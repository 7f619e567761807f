import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from harness.daemon import Daemon
from viewer.page import Page


@pytest.fixture(scope="session")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 "disable-dev-shm-usage", *(["no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service("chromedriver"), options=options) as driver:
        yield driver


@pytest.fixture
def visit(browser):
    """Opens the viewer of a new daemon that has the given flags."""
    daemons = []

    def open_page(*flags):
        daemons.append(Daemon(*flags))
        return Page(browser, daemons[-1])

    yield open_page
    browser.get("about:blank")
    for daemon in daemons:
        daemon.__exit__()
    # Chromium logs a refused request too; anything else is a script's error or a policy's.
    assert [entry for entry in browser.get_log("browser") if entry["source"] != "network"] == []
