"""What support staff come to the page to do."""

import re
import shutil
import subprocess
from datetime import datetime

import numpy as np
import soundfile
from playwright.sync_api import expect

from sayso import examples
from sayso.audio import read_audio
from tests.needs import need
from tests.server.page.browser import REFRESH
from tests.server.page.callers import OWNER, STRANGER, actions, fail, mark_drifting, shown
from tests.server.serving import TAKES, path
from tests.talk import saved

MARKUP = "<img src=x onerror=alert(1)>/Añá"


def test_enrol_and_verify_by_microphone_and_keyboard(console):
    console.sign_in()
    console.link("New caller").press("Enter")
    expect(console.field("Name")).to_be_focused()
    console.page.keyboard.type(MARKUP + "\n")
    expect(console.heading(MARKUP)).to_be_focused()
    console.say(TAKES[0])
    expect(console.verdict).to_contain_text("2 more")
    console.give(TAKES[1], "1 more")
    console.give(TAKES[2], "Enrolled")
    console.say(OWNER)
    expect(console.verdict).to_contain_text("Accepted")
    expect(console.button("Record")).to_be_focused()
    expect(console["#desk img"]).to_have_count(0)


def test_a_recording_keeps_the_wide_band_even_on_a_narrow_headset(console, admin, tmp_path):
    need(shutil.which("espeak-ng"), "espeak-ng is not installed")
    subprocess.run(["espeak-ng", "-w", tmp_path / "wide.wav", "six sisters"], check=True)
    console.page.add_init_script("""window.AudioContext = class extends AudioContext {
        constructor(options) { super({ sampleRate: 8000, ...options }); }
    }""")
    console.open(name := admin.create())
    console.say(tmp_path / "wide.wav")
    expect(console.verdict).to_contain_text("Take added")
    assert shown(admin, name)["takes"][0]["rate"] == 16000


def test_find_a_caller(console, server, admin, clock):
    for name in ["Zoë Núñez", *(f"caller {number:02}" for number in range(60))]:
        server.verifier.create(name)
    fail(admin, admin.enrol("locked out"), 5)
    mark_drifting(server.verifier, admin.enrol("adrift"))
    console.sign_in()
    expect(console["#found"]).to_have_text("The first 50 callers")
    console.button("Show more").click()
    expect(console.callers).to_have_count(63)
    expect(console.callers.nth(50)).to_be_focused()

    search, show = console.field("Find a caller"), console["#filter"]
    with console.slow("*search=caller*") as replies:
        search.fill("caller")
        replies.wait()
        search.fill("ZOE nun")
        expect(console.callers).to_have_text(["Zoë Núñez Enrolling"])
    expect(console.callers).to_have_count(1)
    show.select_option("Locked")
    expect(console["#found"]).to_have_text("No caller matches.")
    search.fill("")
    expect(console.callers).to_have_text(["locked out Locked"])
    show.select_option("Drifting")
    expect(console.callers).to_have_text(["adrift Drifting"])
    with console.diverted("**/profiles?*"):
        show.select_option("Unfinished")
        expect(console["#found"]).to_have_text("The server cannot be reached.")
        expect(console.callers).to_have_count(0)
    console.button("Search again").click()
    console.button("Show more").click()
    expect(console.callers).to_have_count(61)


def test_help_a_locked_out_caller(console, admin, ana, clock):
    fail(admin, ana, 5, caller_id="+34 600 000 001")
    until = datetime.fromisoformat(shown(admin, ana)["locked_until"])
    console.open(ana)
    expect(console["#failures"]).to_have_text(f"5 failures in a row. Locked until {until:%X}.")
    expect(console.history.first).to_contain_text("Rejected: another voice+34 600 000 001")

    clock.now += 31
    console.come_back()
    expect(console["#badges"]).to_have_text("5 failuresEnrolled")
    console["#filter"].select_option("With failures")
    expect(console.callers).to_have_text([f"{ana} 5 failures"])
    with console.diverted("**/unlock?*"):
        console.button("Unlock").click()
        expect(console.problem).to_have_text("The server cannot be reached.")
    console.button("Unlock").press("Enter")
    expect(console.button("Unlock")).to_be_hidden()
    expect(console.heading(ana)).to_be_focused()
    expect(console.history.first).to_contain_text("Unlocked")
    assert shown(admin, ana)["failures"] == 0


def test_history_pages_back_and_follows_a_caller_who_is_on_the_line(console, server, ana):
    for _ in range(41):
        server.verifier.unlock(ana)
    console.retime(REFRESH, 300)
    console.open(ana)
    for rows in (20, 40):
        expect(console.history).to_have_count(rows)
        console.button("Show older").press("Enter")
    expect(console.history).to_have_count(45)
    expect(console.history.last).to_contain_text("Enrolment started")
    expect(console.heading("History")).to_be_focused()

    server.door.verify(ana, STRANGER)
    expect(console.history).to_have_count(46)
    expect(console["#failures"]).to_contain_text("1 failure.")


def test_start_over_with_digits_and_abandon_it(console, admin, ana):
    console.open(ana)
    console.link("Start over").click()
    console.field("Digits, new on each call").check()
    console.button("Start enrolment").click()
    expect(console["#badges"]).to_contain_text("Re-enrolling")
    digits = "".join(console["#prompt"].inner_text().split())
    console.give(examples.digits("ana", digits), "2 more")
    expect(console["#replacement"]).to_contain_text("has 1 take")
    console.button("Abandon").click()
    console.confirm("Abandon")
    expect(console["#badges"]).to_have_text("Enrolled")
    expect(console["#prompt"]).to_be_empty()
    assert shown(admin, ana)["replacement"] is None


def test_change_a_phrase_while_the_old_voiceprint_serves(console, ana):
    console.open(ana)
    console.link("Start over").click()
    console["[name=phrase]"].fill(examples.PHRASE)
    console.button("Start enrolment").click()
    expect(console["#prompt"]).to_have_text(examples.PHRASE)
    console.give(examples.phrase("ben", 2), "2 more")
    console.page.reload()
    console.give(examples.phrase("ben", 3), "1 more")

    console.button("Verify").click()
    console.give(OWNER, "Accepted")
    console.button("Enrol").click()
    expect(console.verdict).to_be_empty()
    console.give(examples.phrase("ben", 4), "Enrolled")
    expect(console["#badges"]).to_have_text("Enrolled")
    console.give(examples.phrase("ben", 5), "Accepted")


def test_add_a_take_for_a_changed_phone_and_undo_it(console, admin, ana):
    console.open(ana)
    console.button("Changed phone").click()
    console.give(examples.wrong_phrase("ana"), "Not used The words do not match.")
    console.give(OWNER, "Take added")
    expect(console["#takes"]).to_have_text("3 enrolled, 1 added")
    console.give(STRANGER, "Rejected")  # the next voice is not added too
    console.button("Undo the last").click()
    console.confirm("Undo")
    expect(console["#takes"]).to_have_text("3 enrolled")
    expect(console.heading("Details")).to_be_focused()


def test_a_changed_phone_asks_a_digits_caller_for_every_digit(console, admin):
    name = admin.enrol_digits()
    console.open(name)
    console.button("Changed phone").click()
    digits = "".join(console["#prompt"].inner_text().split())
    assert sorted(digits) == list("0123456789")
    with console.page.expect_request(f"**/vouch?digits={digits}"):
        console.give(OWNER, "Not used")
    assert "challenge" not in actions(admin, name)


def test_set_a_phrase_a_language_and_consent(console, admin, ana):
    console.sign_in("#/new")
    console.field("Name").fill(ana)
    console["[name=phrase]"].fill("ábrete sésamo")
    console.field("Language").fill("Spanish, please")
    console.field("Consent").fill("form 17")
    console.button("Start enrolment").click()
    expect(console.problem).to_contain_text("Expected a language code")
    console.field("Language").fill("es")
    console.button("Start enrolment").click()
    expect(console.problem).to_have_text(f"'{ana}' is enrolled already.")

    console.field("Name").fill("Inés")
    console.button("Start enrolment").click()
    expect(console["#consent"]).to_have_text("form 17")
    profile = shown(admin, "Inés")
    assert (profile["phrase"], profile["language"]) == ("ábrete sésamo", "es")


def test_choose_the_side_of_a_stereo_call_and_the_encoding_of_a_raw_file(console, ana, tmp_path):
    agent, caller = (read_audio(each).samples for each in (examples.wrong_phrase("ben"), OWNER))
    sides = np.column_stack([np.resize(agent, len(caller)), caller])
    soundfile.write(tmp_path / "stereo.wav", sides, 8000)
    read_audio(examples.phrase("ana", 5)).samples.tofile(tmp_path / "call.raw")
    (tmp_path / "notes.txt").write_text("not audio")
    console.open(ana)

    console.give(tmp_path / "notes.txt", re.compile(r"^Not used notes.txt: [^`;]*$"))
    for file, advice, label, option in [
        ("stereo.wav", "Choose the caller's side.", "Caller's side", "Right"),
        ("call.raw", "Choose its encoding.", "Encoding", "16-bit, 8 kHz"),
    ]:
        console.give(tmp_path / file, advice)
        expect(console.field(label)).to_be_focused()
        console.field(label).select_option(option)
        console.button("Send again").click()
        expect(console.verdict).to_contain_text("Accepted")


def test_enrol_and_verify_in_free_speech(console, add_encoder, readers, tmp_path):
    first, second, call = (saved(talk, tmp_path / f"{n}.wav") for n, talk in enumerate(readers[0]))
    console.sign_in("#/new")
    console.field("Name").fill("Ada")
    console.field("Anything at all").check()
    console.button("Start enrolment").click()
    expect(console.problem).to_contain_text("This needs an encoder")
    add_encoder()
    console.button("Start enrolment").click()
    console.give(first, re.compile(r"Take added \d+ seconds of speech to go"))
    console.give(second, "Enrolled")
    console.give(call, "Accepted")
    expect(console[".gauge"]).to_have_text([re.compile("^Voice")])


def test_watch_a_voice_and_see_it_flagged(console, server, add_encoder, readers, tmp_path):
    add_encoder()
    for voice in range(1, 11):  # a cohort
        server.verifier.enroll(f"caller {voice}", readers[voice][:2], free=True)
    first, _, call = (saved(talk, tmp_path / f"{n}.wav") for n, talk in enumerate(readers[0]))
    console.sign_in("#/watchlist")
    console.field("Label an existing one").fill(MARKUP)
    console.field("Recording").set_input_files(first)
    with console.slow("*/takes*") as replies:
        console.button("Add to the watchlist").click()
        replies.lose()
    expect(console.problem).to_have_text("The server cannot be reached.")
    console.button("Add to the watchlist").click()
    expect(console.problem).to_have_text("This recording is on the watchlist already.")
    console.field("Recording").set_input_files(tmp_path / "1.wav")
    console.button("Add to the watchlist").click()
    expect(console.field("Recording")).to_be_empty()
    expect(console["#voices bdi"]).to_have_text([MARKUP])

    console.pick("caller 3")
    console.give(call, f"This voice matches “{MARKUP}” on the watchlist.")
    expect(console["#events"]).to_contain_text(f"Matched the watchlist: {MARKUP}")
    console.link("Overview").click()
    expect(console["#matches li"]).to_have_text([f"{MARKUP}on 1 name1"])
    console.link("Watchlist").click()
    console.button(f"Remove {MARKUP}").click()
    console.confirm("Remove")
    expect(console["#watched"]).to_have_text("No voices yet.")
    assert not server.verifier.watchlist()

    server.verifier.enroll("alias", readers[3][:2], free=True)
    console.visit("#/callers/alias")
    expect(console["#likeness"]).to_have_text("This recording is also enrolled as “caller 3”.")
    console.link("Open that caller").click()
    expect(console.heading("caller 3")).to_be_focused()


def test_see_the_site_at_a_glance(console, admin, ana, clock):
    admin.verify(ana, OWNER)
    fail(admin, ana, 5, caller_id=MARKUP)
    admin.post(path("nobody", "verify"), content=OWNER.read_bytes())
    stats = admin.get("/v1/stats").json()
    console.sign_in()

    expect(console[".figure"].nth(1)).to_have_text("1")  # locked
    expect(console[".legend b"]).to_have_text([str(n) for n in stats["decisions"].values()])
    expect(console[".stack"]).to_have_count(30)
    rejected = stats["days"][-1]["decisions"]["reject"]
    expect(console[".stack"].last).to_have_accessible_name(re.compile(f", {rejected} rejected"))
    expect(console["#reasons li"].first).to_have_text(
        f"Another voice{stats['reasons']['wrong_speaker']}"
    )
    expect(console["#reasons"]).to_contain_text("Unknown name1")
    expect(console["#lines li"]).to_have_text([f"{MARKUP}on 1 name5"])
    expect(console["#encoder"]).to_contain_text("No encoder is in use.")

    with console.diverted("**/stats?*"):
        console.field("Period").select_option("Last 7 days")
        expect(console.problem).to_have_text("The server cannot be reached.")
        expect(console.field("Period")).to_have_value("30")
    with console.diverted("**/stats?*", json=stats | {"encoder": {"source": "voices.onnx"}}):
        console.field("Period").select_option("Last 7 days")
        expect(console[".stack"]).to_have_count(7)
        expect(console["#encoder"]).to_contain_text("with the encoder voices.onnx")
    console.link(ana).click()
    expect(console.button("Unlock")).to_be_visible()
