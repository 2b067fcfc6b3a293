"""Fixtures for the live view: a page in headless Chromium, and an engine for it to show."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from browsing import Engine
from replaying import WAIT_S

# Chromium otherwise calls home, and fails noisily where there is no network.
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

# The page rests for seconds between its questions. Its time runs ten times as fast here.
HURRY = """{
    const [later, now] = [setTimeout, performance.now.bind(performance)];
    window.setTimeout = (action, delay) => later(action, delay / 10);
    performance.now = () => 10 * now();
}"""


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    assert path, "chromium is not on PATH: run tools/install check"
    expect.set_options(timeout=WAIT_S * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def complaints():
    """What the page logged or threw. A test removes the ones that it provokes, and any other fails it."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def page(browser, complaints):
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(WAIT_S * 1000)
        context.add_init_script(HURRY)
        page = context.new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        yield page


@pytest.fixture
def engine(accrete, tmp_path):
    return Engine(accrete, tmp_path / "store")
