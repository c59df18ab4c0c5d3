"""The page shows and does the right thing, however slow or broken the network is."""

import re

import pytest
from playwright.sync_api import expect

from sayso import examples
from sayso.policy.challenge import LIFETIME
from sayso.store.api_keys import Role, create_key, find_key, revoke_key
from tests.server.page.browser import UPLOAD_TIMEOUT
from tests.server.page.callers import OWNER, STRANGER, actions, learn, shown
from tests.server.serving import TAKES, path

BUSY = {"status": 503, "json": {"reason": "overloaded", "detail": "the server is busy"}}
PROXY = {"status": 502, "content_type": "text/html", "body": "<h1>Bad Gateway</h1>"}


def test_an_acceptance_goes_as_soon_as_the_next_call_begins(console, admin, ana):
    console.open(ana)
    console.give(OWNER, "Accepted")
    expect(console[".gauge.accept"]).to_have_count(2)
    with console.slow("*/verify*") as replies:
        console.give(STRANGER, "Working")
        replies.wait()
        expect(console["#outcome .accept, #outcome svg"]).to_have_count(0)
    expect(console.verdict).to_have_text("Rejected The voice does not match.")

    console.give(examples.phrase("ana", 5), "Accepted")
    console.start_saying(STRANGER)
    expect(console["#outcome .accept, #outcome svg"]).to_have_count(0)


def test_a_failed_request_says_so_and_can_be_sent_again(console, ana):
    console.open(ana)
    console.give(OWNER, "Accepted")
    for answer, words in [({}, "cannot be reached."), (BUSY, "is busy."), (PROXY, "(HTTP 502)")]:
        with console.diverted("**/verify?*", **answer):
            console.give(STRANGER, words)
            expect(console.verdict).to_contain_text("No answer")
            expect(console["#outcome .accept"]).to_have_count(0)
    console.button("Send again").click()
    expect(console.verdict).to_contain_text("Rejected")


def test_a_request_times_out(console, ana):
    console.retime(UPLOAD_TIMEOUT, 500)
    console.open(ana)
    with console.slow("*/verify*"):
        console.give(OWNER, "No answer The server took too long to answer.")


def test_a_late_acceptance_never_covers_a_newer_call(console, ana):
    console.open(ana)
    with console.slow("*/verify*") as replies:
        console.choose(OWNER)
        replies.wait()
        console.choose(STRANGER)
        replies.wait(2)
        replies.deliver(1)
        expect(console.verdict).to_contain_text("Rejected")
        with console.page.expect_response("**/history?*"):
            replies.deliver(0)
    expect(console.verdict).to_contain_text("Rejected")
    expect(console[".gauge"].first).to_have_class("gauge reject")


def test_a_reload_stays_with_its_caller_and_none_opens_unasked(console, admin):
    admin.create("adam")
    zoe = admin.create("zoë/#?%41")
    opened = console.requests("/v1/profiles/")
    console.sign_in()
    expect(console.heading("Overview")).to_be_visible()
    expect(console.callers).to_have_count(2)
    assert not opened

    console.pick(zoe)
    console.give(TAKES[0], "2 more")
    console.page.reload()
    console.give(TAKES[1], "1 more")
    assert [len(shown(admin, name)["takes"]) for name in ("adam", zoe)] == [0, 2]
    console.page.go_back()
    expect(console.heading("Overview")).to_be_visible()

    for address, words in [("nobody", "No caller has this name."), ("%E0", "nothing at this")]:
        console.visit(f"#/callers/{address}")
        expect(console[".view"]).to_contain_text(words)


def test_digits_are_drawn_only_when_asked_and_a_live_callers_stay_good(
    console, admin, door, draws, clock
):
    name = admin.enrol_digits()
    door.post(path(name, "challenge")).raise_for_status()
    clock.now += 100  # little of their time is left
    drawn = console.requests("/challenge")
    console.open(name)
    expect(console.button("Record")).to_be_hidden()
    assert not drawn

    console.button("Draw digits").press("Enter")
    expect(console["#prompt"]).to_have_text("7 3 0 2")
    expect(console.button("Record")).to_be_focused()
    console.give(examples.digits("ana", "7302"), "Accepted")
    assert door.verify(name, examples.digits("ana", "1864"))["decision"] == "accept"
    assert len(drawn) == 1

    console.button("Draw digits").press("Enter")
    expect(console["#prompt"]).to_have_text("5 9 5 7")
    clock.now += LIFETIME
    console.give(examples.digits("ana", "5957"), "Those digits have expired, or have been used.")
    expect(console.button("Draw digits")).to_be_focused()


def test_words_are_labelled_only_where_they_were_said(console, admin, draws):
    console.open(admin.enrol_digits())
    console.button("Draw digits").click()
    console.give(examples.digits("ana", "5957"), "Rejected")
    expect(console[".waveform svg"]).to_be_visible()
    expect(console[".word"]).to_have_count(0)
    expect(console["#prompt"]).to_be_empty()

    console.button("Draw digits").click()
    console.give(examples.digits("ana", "7302"), "Accepted")
    expect(console[".word"]).to_have_text(list("7302"))


def test_another_caller_opens_while_a_request_or_a_recording_is_under_way(console, admin, ana):
    admin.create("other")
    console.open(ana)
    with console.slow("*/verify*") as replies:
        console.choose(OWNER)
        replies.wait()
        console.pick("other")
    expect(console.verdict).to_be_empty()

    sent = console.requests("/takes")
    console.page.evaluate("""() => {
        const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        navigator.mediaDevices.getUserMedia = async (wish) => (window.lent = await ask(wish));
    }""")
    console.start_saying(TAKES[0])
    with console.slow(f"*/{ana}/history*") as replies:
        console.callers.filter(has_text=ana).click()
        replies.wait()
        expect(console[".view"]).to_have_text("Loading…")
        console.page.wait_for_function("() => !lent.active")
        console.pick("other")
    expect(console.heading("other")).to_be_visible()
    assert not sent


def test_signing_out_works_while_busy_and_leaves_no_name(console, ana):
    console.open(ana)
    with console.slow("*/verify*") as replies:
        console.choose(OWNER)
        replies.wait()
        console.button("Sign out").click()
        expect(console.field("API key")).to_be_focused()
    assert ana not in console.page.content() + console.page.url
    assert console.page.evaluate("sessionStorage.length") == 0
    expect(console.problem).to_be_empty()


def test_a_weak_or_revoked_key_leads_back_to_signing_in(console, server, ana):
    console.sign_in(key=server.door.key)
    expect(console.problem).to_have_text("This page needs an admin key.")
    key = create_key(server.verifier.store, "leaver", Role.ADMIN)
    console.sign_in(key=key)
    console.pick(ana)
    revoke_key(server.verifier.store, find_key(server.verifier.store, key).id)
    console.choose(OWNER)
    expect(console.problem).to_contain_text("revoked")
    assert ana not in console.page.content()


def test_undo_removes_one_take_after_a_double_click_or_a_lost_reply(console, admin, ana):
    for take in (4, 5, 6):
        learn(admin, ana, take)
    console.open(ana)
    console.button("Undo the last").dblclick()
    console.page.get_by_role("dialog").get_by_role("button", name="Undo").dblclick()
    expect(console["#takes"]).to_have_text("3 enrolled, 2 confirmed")
    expect(console.page.get_by_role("dialog")).to_have_count(0)

    with console.slow("*/undo*") as replies:
        console.button("Undo the last").click()
        console.confirm("Undo")
        replies.lose()
    expect(console.problem).to_have_text("The server cannot be reached.")
    console.button("Undo the last").click()
    console.confirm("Undo")
    expect(console["#takes"]).to_have_text("3 enrolled, 1 confirmed")
    assert actions(admin, ana).count("undo") == 2


@pytest.mark.parametrize("way", ["button", "file", "reload"])
def test_a_call_whose_reply_was_lost_is_no_replay(console, admin, ana, way):
    console.open(ana)
    with console.slow("*/verify*") as replies:
        console.choose(OWNER)
        replies.lose()
    expect(console.verdict).to_contain_text("No answer")
    if way == "reload":
        console.page.reload()
    if way == "button":
        console.button("Send again").click()
    else:
        console.choose(OWNER)
    expect(console.verdict).to_contain_text("Accepted")
    assert actions(admin, ana).count("accept") == 1
    console.give(OWNER, re.compile("Rejected .*recording"))  # once answered, it is one


def test_lost_replies_do_not_spoil_an_enrolment_or_an_erasure(console, admin):
    console.sign_in("#/new")
    console.field("Name").fill("zoe")
    with console.slow("*/profiles?") as replies:
        console.button("Start enrolment").click()
        replies.lose()
    expect(console.problem).to_have_text("The server cannot be reached.")
    console.button("Start enrolment").click()
    console.give(TAKES[0], "2 more")
    console.give(TAKES[1], "1 more")
    with console.slow("*/takes*") as replies:
        console.choose(TAKES[2])
        replies.lose()
    console.come_back()
    expect(console["#badges"]).to_have_text("Enrolled")
    console.give(TAKES[2], "Enrolled")
    assert actions(admin, "zoe") == ["create", "take", "take", "enroll"]

    console.button("Erase").click()
    with console.slow("*/zoe?") as replies:
        console.confirm("Erase")
        replies.lose()
    console.button("Erase").click()
    console.confirm("Erase")
    expect(console["#found"]).to_have_text("No callers yet.")
    expect(console.problem).to_be_empty()


def test_a_verdict_stands_when_the_rest_cannot_be_refreshed(console, ana):
    with console.diverted("**/history?*"):
        console.sign_in(f"#/callers/{ana}")
        expect(console[".view"]).to_contain_text("The server cannot be reached.")
    console.button("Try again").click()
    expect(console.heading(ana)).to_be_focused()
    with console.diverted("**/history?*"):
        console.give(OWNER, "Accepted")
        expect(console["#stale"]).to_contain_text("This may be out of date.")


def test_a_known_phrase_is_shown_only_to_enrol_or_when_asked_for(console, admin):
    name = admin.create(phrase=examples.PHRASE, language="en")
    console.open(name)
    expect(console["#prompt"]).to_have_text(examples.PHRASE)
    for take, verdict in zip(TAKES, ["2 more", "1 more", "Enrolled"], strict=True):
        console.give(take, verdict)
    console.give(OWNER, "Accepted")
    expect(console[".word"]).to_have_count(1)
    assert examples.PHRASE not in console.page.content()
    console.button("Show the words").click()
    expect(console["#password"]).to_contain_text(examples.PHRASE)


def test_a_name_made_anew_has_none_of_the_erased_callers_history(console, admin, ana):
    admin.verify(ana, STRANGER)
    console.open(ana)
    console.button("Erase").click()
    console.confirm("Erase")
    console.link("New caller").click()
    console.field("Name").fill(ana)
    console.page.keyboard.press("Enter")
    expect(console.history).to_have_text([re.compile("Enrolment started")])
