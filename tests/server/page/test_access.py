"""Every state of the page suits a keyboard, a screen reader and a phone, in light and in dark.

With SAYSO_TEST_SCREENSHOTS set to a folder, a picture of each state is left there.
"""

import os

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from sayso import examples
from tests.server.page.browser import DESKTOP, PHONE
from tests.server.page.callers import OWNER, STRANGER, fail, mark_drifting, shown

SCREENSHOTS = os.environ.get("SAYSO_TEST_SCREENSHOTS")
LONG_NAME = "Maximiliana" * 12

FINDINGS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.target)}`)"""
SMALL_TARGETS = """() => [...document.querySelectorAll("a, button, select, input")]
    .filter((control) => control.checkVisibility())
    .map((control) => (control.type === "radio" ? control.closest("label") : control))
    .filter((target) => Math.min(target.offsetWidth, target.offsetHeight) < 44)
    .map((target) => target.outerHTML)"""


def states(console, server):
    """Brings the page to each state in turn, and names it."""
    admin = server.admin
    console.sign_in(key="wrong")
    expect(console.problem).not_to_be_empty()
    yield "signing in"
    console.sign_in()
    expect(console.heading("Overview")).to_be_visible()
    yield "no callers"
    console.link("New caller").click()
    console.field("Name").fill("Zoë")
    console["[name=phrase]"].fill(examples.PHRASE)
    yield "new caller"
    console.button("Start enrolment").click()
    console.give(examples.phrase("ben", 2), "2 more")
    console.start_saying(STRANGER)
    yield "recording"

    digits = admin.enrol_digits()
    fail(admin, admin.enrol(LONG_NAME), 5, caller_id="+34 600 000 001")
    mark_drifting(server.verifier, LONG_NAME)
    admin.create(LONG_NAME, replace=True)
    console.page.reload()
    console.pick(LONG_NAME)
    console.button("Changed phone").click()
    console.button("File options").click()
    yield "in trouble"
    console.button("Erase").click()
    yield "asking"
    console.confirm("Cancel")

    console.pick(digits)
    console.button("Draw digits").click()
    with console.slow("*/verify*") as replies:
        console.give(examples.digits("ana", "1864"), "Working")
        yield "working"
        replies.lose()
    expect(console.verdict).to_contain_text("No answer")
    yield "no answer"
    console.button("Send again").click()
    expect(console[".word"]).to_have_count(4)
    yield "accepted"
    console.button("Draw digits").click()
    console.give(examples.digits("ben", "1864"), "Rejected")
    expect(console[".waveform"]).to_be_visible()
    yield "rejected"

    admin.verify(LONG_NAME, OWNER)
    console.link("Overview").click()
    expect(console[".plot"]).to_be_visible()
    yield "overview"
    voice = {"label": LONG_NAME, "added_at": "2027-01-02T10:00:00Z", "seconds": 20}
    with console.diverted("**/watchlist?", json=[voice, voice | {"label": "case 114"}]):
        console.link("Watchlist").click()
        expect(console["#voices li"]).to_have_count(2)
    yield "watchlist"
    flags = {"watchlist": "case 114", "duplicate": {"name": "Zoë", "same_recording": False}}
    with console.diverted(f"**/{digits}?", json=shown(admin, digits) | flags):
        console.pick(digits)
    yield "flagged"
    console.visit("#/callers/nobody")
    expect(console.heading("This cannot be shown")).to_be_visible()
    yield "not found"
    console.visit("#/callers")
    expect(console.heading("Overview")).to_be_visible()
    yield "callers"


def test_every_state(console, server, draws, clock):
    page, findings = console.page, {}

    def look(state, scheme, size):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        if SCREENSHOTS:
            path = f"{SCREENSHOTS}/{state}-{scheme}-{size['width']}.png"
            page.screenshot(path=path, full_page=True)

    for state in states(console, server):
        assert page.evaluate("document.activeElement !== document.body"), state
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE_SCRIPT)
        look(state, "dark", PHONE)
        found = page.evaluate(FINDINGS) + page.evaluate(SMALL_TARGETS)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], state
        if SCREENSHOTS:
            look(state, "dark", DESKTOP)
        look(state, "light", DESKTOP)
        if found := found + page.evaluate(FINDINGS):
            findings[state] = found
    assert not findings


def test_the_list_is_one_tab_stop(console, server):
    for name in ("ana", "ben", "cy"):
        server.verifier.create(name)
    console.sign_in()
    search, keyboard = console.field("Find a caller"), console.page.keyboard
    expect(console.callers).to_have_count(3)
    expect(console.heading("Overview")).to_be_visible()
    expect(search).to_be_focused()
    ana, ben, cy = console.callers.all()
    for key, reached in [
        ("ArrowDown", ana),
        ("ArrowUp", search),
        ("Tab", console["#filter"]),
        ("Tab", ana),
        ("End", cy),
        ("ArrowUp", ben),
        ("Tab", console.field("Period")),
        ("Shift+Tab", ben),
        ("Enter", console.heading("ben")),
        ("Tab", console.button("Record")),
        ("Tab", console.button("Choose a file")),
        ("Tab", console.button("File options")),
        ("Tab", console.link("Start over")),
        ("Tab", console.button("Erase")),
        ("Enter", console.button("Cancel")),
        ("Escape", console.button("Erase")),
    ]:
        keyboard.press(key)
        expect(reached).to_be_focused()


def test_on_a_phone_the_list_is_one_tap_away(console, server, ana):
    for _ in range(20):
        server.verifier.unlock(ana)
    console.page.set_viewport_size(PHONE)
    console.sign_in()
    expect(console.callers).to_be_in_viewport()
    console.pick(ana)
    console.history.last.scroll_into_view_if_needed()
    expect(console.link("Callers")).to_be_in_viewport()
    console.link("Callers").click()
    expect(console.callers).to_be_in_viewport()
