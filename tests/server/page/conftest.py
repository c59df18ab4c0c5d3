"""One server and one browser for a file of tests. Each test has a new tab, and no callers."""

import time

import pytest
from playwright.sync_api import sync_playwright

from sayso.verifier.site import Site
from tests.needs import need
from tests.server.page.browser import CHROMIUM, DESKTOP, OFFLINE, Console, fake_microphone, watched
from tests.server.serving import serve_in_thread
from tests.talk import hearing_model
from tests.voices import Clock


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with serve_in_thread(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def server(running):
    yield running
    for profile in running.verifier.profiles():
        running.verifier.delete(profile.name)
    for voice in running.verifier.watchlist():
        running.verifier.unwatch(voice.label)


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    return tmp_path_factory.mktemp("microphone") / "speech.wav"


@pytest.fixture(scope="module")
def chromium(playwright, microphone):
    need(CHROMIUM, "Chromium is not installed")
    arguments = OFFLINE + fake_microphone(microphone)
    with (
        playwright.chromium.launch(executable_path=CHROMIUM, args=arguments) as browser,
        browser.new_context(viewport=DESKTOP, locale="en-GB", timezone_id="UTC") as context,
    ):
        yield context


@pytest.fixture
def console(chromium, server, microphone):
    with chromium.new_page() as page, watched(page):
        yield Console(page, server.admin, microphone)


@pytest.fixture
def draws(monkeypatch):
    """Challenges are digits that the example calls say."""
    digits = iter(["1864", "7302", "5957"])
    monkeypatch.setattr("sayso.policy.challenge.draw", lambda *_: next(digits))


@pytest.fixture
def add_encoder(server, monkeypatch):
    verifier = server.verifier
    return lambda: monkeypatch.setattr(verifier, "site", Site(verifier.store, hearing_model()))


@pytest.fixture
def clock(server, monkeypatch):
    """The server's clock stands still until `now` is changed, so that no lock ends by itself."""
    clock = Clock()
    clock.now = time.time()
    monkeypatch.setattr(server.verifier.store, "clock", clock)
    return clock
