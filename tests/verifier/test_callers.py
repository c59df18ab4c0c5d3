"""Callers as they really speak, and the guards around them, with the default model."""

import numpy as np
import pytest
import soxr

from sayso import Audio, examples
from sayso.audio import read_audio
from sayso.audio.fingerprint import read_codes
from sayso.errors import SaysoError
from sayso.evaluation.scoring import score
from sayso.evaluation.tables import write_table
from sayso.verifier import Verifier, new_key
from sayso.verifier.caller import Caller
from tests.audio.sounds import saved

RATE = 8000
ORDERS = examples.ENROLMENT_DIGITS


def sound(path):
    return read_audio(path).samples / 32768


def phrase(voice, take):
    return sound(examples.phrase(voice, take))


def digits(said, voice="ana"):
    return sound(examples.digits(voice, said))


def hiss(seconds):
    return np.random.default_rng(0).normal(0, 3e-4, round(seconds * RATE))


def tone(seconds, level, *pitches):
    time = np.arange(round(seconds * RATE)) / RATE
    return sum(level * np.sin(2 * np.pi * pitch * time) for pitch in pitches)


def call(*parts):
    return Audio(np.concatenate(parts), RATE)


PLEASE = sound(examples.wrong_phrase("ana"))[:3600]
PROMPT = np.r_[sound(examples.wrong_phrase("ben")), hiss(0.2)] / 7
ANSWERS = {"ana": (phrase("ana", 4), None), "dee": (digits("1864"), "1864")}
AGAIN = {"ana": phrase("ana", 5), "dee": digits("1864")}
ECHOED = {"ana": phrase("ben", 4) / 7, "dee": digits("1864", "ben") / 7}
MANNERS = {
    "hello and a pause": lambda x, name: [PLEASE, hiss(1), x],
    "a filler": lambda x, name: [PLEASE, x],
    "a word after": lambda x, name: [x, PLEASE],
    "twice": lambda x, name: [x, AGAIN[name]],
    "an echo of the very words": lambda x, name: [PROMPT, ECHOED[name], hiss(0.3), x],
    "a beep": lambda x, name: [tone(0.5, 0.6, 1000), np.zeros(2400), x],
    "over a beep": lambda x, name: [
        np.pad(x, (2000, 0)) + np.pad(tone(0.5, 0.3, 1400), (0, len(x) - 2000))
    ],
    "busy tones": lambda x, name: [x, *[tone(0.5, 0.3, 480, 620), np.zeros(4000)] * 3],
    "lost packets": lambda x, name: [x * (np.arange(len(x)) // 160 % 10 != 3)],
}


@pytest.fixture
def verifier(tmp_path):
    with Verifier(tmp_path / "voices.db", key=new_key()) as opened:
        yield opened


def enrol(verifier, name):
    if name == "ana":
        return verifier.enroll(name, [examples.phrase("ana", take) for take in (1, 2, 3)])
    return verifier.enroll(name, [examples.digits("ana", said) for said in ORDERS], digits=ORDERS)


@pytest.mark.parametrize("name", ANSWERS)
@pytest.mark.parametrize("manner", MANNERS)
def test_the_owner_is_accepted_in_any_manner(verifier, manner, name):
    enrol(verifier, name)
    answer, prompt = ANSWERS[name]
    result = verifier.verify(name, call(*MANNERS[manner](answer, name)), prompt=prompt)
    assert result.reason == "match"


def test_score_finds_the_password_in_calls_and_takes_as_verify_does(verifier, tmp_path):
    calls = {f"take-{n}": [PLEASE] * (n == 2) + [phrase("ana", n)] for n in (1, 2, 3)}
    calls |= {"hello": [PLEASE, hiss(1), phrase("ana", 4)], "half": [phrase("ana", 5)[:6500]]}
    paths = {name: tmp_path / f"{name}.wav" for name in calls}
    for name, parts in calls.items():
        paths[name].write_bytes(saved(np.concatenate(parts)))
    takes, trials = list(paths.values())[:3], list(paths.values())[3:]
    for name, files in ("enroll", takes), ("trials", trials):
        write_table(tmp_path / name, ["model", "audio"], [("ana", path) for path in files])
    score(tmp_path / "enroll", tmp_path / "trials", tmp_path / "out", jobs=1)
    hello, half = (row.split("\t") for row in (tmp_path / "out").read_text().splitlines()[1:])
    verifier.enroll("ana", takes)
    assert float(hello[2]) == pytest.approx(verifier.verify("ana", trials[0]).speaker_score, 1e-4)
    assert (hello[-1], half[-1]) == ("accept", "retry")


def test_words_are_timed_from_the_start_of_the_recording(verifier):
    enrol(verifier, "dee")
    words = verifier.verify("dee", call(PLEASE, hiss(2), digits("1864")), prompt="1864", align=True)
    assert words.words[0].start == pytest.approx(2.55, abs=0.15)


def test_a_wideband_call_stays_wideband_when_it_is_cut_and_repaired(verifier):
    enrol(verifier, "ana")
    narrow = np.r_[tone(0.4, 0.5, 1000), PLEASE, hiss(1), phrase("ana", 4)]
    wide = soxr.resample(narrow, RATE, 2 * RATE)
    level = np.convolve(np.abs(wide), np.full(160, 1 / 160), "same")
    wide += (
        np.diff(np.random.default_rng(0).normal(0, 0.03, len(wide) + 2), 2) * level * (level < 0.2)
    )
    result = verifier.verify("ana", Audio(wide, 2 * RATE))
    take = verifier.confirm("ana", result.attempt).takes[-1]
    assert take.rate == 2 * RATE and take.seconds < 2.4


@pytest.mark.parametrize("tries", [1, 9])
def test_only_the_first_of_several_voices_is_judged(verifier, tries):
    enrol(verifier, "ana")
    strangers = [phrase("ben", 1 + n % 6) for n in range(tries)]
    assert verifier.verify("ana", call(*strangers, phrase("ana", 4))).decision == "reject"


@pytest.mark.parametrize("prompt", ["5820", "0473", "3916"])
def test_many_digits_that_hold_the_prompt_fail(verifier, prompt):
    others = [digits("0123456789"), digits("9371605284"), call(*map(digits, ["1864", "7302"]))]
    takes = [Audio(take, RATE) for take in others[:2]] + others[2:]
    verifier.enroll("dee", takes, digits=["0123456789", "9371605284", "18647302"])
    assert verifier.verify("dee", call(digits("5820473916")), prompt=prompt).reason == "wrong_text"


def test_the_phrase_in_the_middle_of_long_talk_is_not_picked_out(verifier):
    enrol(verifier, "ana")
    talk = [digits(said) for said in ORDERS]
    assert not verifier.verify("ana", call(*talk[:2], phrase("ana", 4), talk[2]))


@pytest.mark.parametrize("name", ANSWERS)
@pytest.mark.parametrize("end", [0, 1])
def test_half_a_password_is_asked_for_again(verifier, name, end):
    enrol(verifier, name)
    answer, prompt = ANSWERS[name]
    half = np.array_split(answer, 2)[end]
    result = verifier.verify(name, call(hiss(0.3), half, hiss(0.3)), prompt=prompt)
    assert (result.decision, result.reason, result.speaker_score) == ("retry", "incomplete", None)
    assert verifier.profile(name).failures == 0


def test_a_stranger_learns_nothing_of_the_phrase(verifier):
    enrol(verifier, "ana")
    guesses = phrase("ben", 4), phrase("ben", 5)[:7000], sound(examples.wrong_phrase("ben"))
    results = [verifier.verify("ana", call(guess)) for guess in guesses]
    assert len({(result.decision, result.message) for result in results}) == 1
    assert (results[0].reason, results[2].reason) == ("wrong_speaker", "wrong_text")


def test_the_same_echo_makes_no_copies_of_takes_and_no_replays_of_calls(verifier):
    verifier.enroll("ana", [call(PROMPT, phrase("ana", take)) for take in (1, 2, 3)])
    assert all(verifier.verify("ana", call(PROMPT, phrase("ana", take))) for take in (4, 5))
    assert verifier.verify("ana", call(phrase("ana", 6)))


@pytest.mark.parametrize(
    "replay",
    [
        lambda x: [soxr.resample(x, RATE * 1.01, RATE)],
        lambda x: [soxr.resample(x, RATE * 0.96, RATE)],
        lambda x: [PLEASE, hiss(25), x],
    ],
    ids=["faster", "slower", "after a long wait"],
)
@pytest.mark.parametrize("take", [4, 5])
def test_either_saying_of_a_call_is_a_replay_however_it_is_played(verifier, replay, take):
    enrol(verifier, "ana")
    assert verifier.verify("ana", call(phrase("ana", 4), phrase("ana", 5)))
    assert verifier.verify("ana", call(*replay(phrase("ana", take)))).reason == "replay"


def test_takes_with_fingerprints_of_0_1_0_are_guarded_at_another_speed(verifier):
    enrol(verifier, "ana")
    with verifier.store.edit("ana") as transaction:
        caller = Caller(transaction)
        caller.remember(
            {key: read_codes(mark).tobytes() for key, mark in caller.fingerprints.items()}
        )
    faster = soxr.resample(phrase("ana", 2), RATE * 1.02, RATE)
    assert verifier.verify("ana", call(faster)).reason == "replay"


def test_an_older_backup_does_not_forget_the_calls_since(verifier, tmp_path):
    enrol(verifier, "ana")
    verifier.export_profiles(tmp_path / "backup", "a long passphrase")
    assert verifier.verify("ana", examples.phrase("ana", 4))
    verifier.import_profiles(tmp_path / "backup", "a long passphrase", replace=True)
    for take in 1, 4:
        assert verifier.verify("ana", examples.phrase("ana", take)).reason == "replay"


@pytest.mark.parametrize("name", ANSWERS)
def test_takes_are_cut_to_the_password(verifier, name):
    clean = [phrase("ana", n) for n in (1, 2, 3)] if name == "ana" else list(map(digits, ORDERS))
    takes = [call(PLEASE, hiss(1), clean[0]), call(clean[1]), call(clean[2], clean[2])]
    profile = verifier.enroll(name, takes, digits=None if name == "ana" else ORDERS)
    seconds = [len(take) / RATE for take in clean]
    assert [take.seconds for take in profile.takes] == pytest.approx(seconds, abs=0.4)
    assert verifier.verify(name, call(ANSWERS[name][0]), prompt=ANSWERS[name][1])


def test_a_take_that_was_cut_off_does_not_shorten_the_others(verifier):
    takes = [call(phrase("ana", 1)[:6500]), call(phrase("ana", 2)), call(phrase("ana", 3))]
    with pytest.raises(SaysoError, match="take 1"):
        verifier.enroll("ana", takes)


@pytest.mark.parametrize(
    ("takes", "said"),
    [
        (list(map(digits, ORDERS)), " ".join(ORDERS)),
        (list(map(digits, ORDERS)), ORDERS[0]),
        (list(map(digits, ORDERS)), [ORDERS[0], ORDERS[2], ORDERS[1]]),
        ([phrase("ana", 1)], ORDERS[0]),
        ([digits(ORDERS[0]), np.r_[phrase("ana", 1), phrase("ana", 2)]], ORDERS[:2]),
    ],
    ids=["all the digits for each", "the first's for each", "swapped", "a phrase", "a long phrase"],
)
def test_takes_that_do_not_say_their_digits_are_refused(verifier, takes, said):
    with pytest.raises(SaysoError) as refusal:
        verifier.enroll("dee", list(map(call, takes)), digits=said)
    assert refusal.value.reason in ("too_short", "takes_disagree")
    assert not verifier.profiles()


def test_a_prompt_may_have_commas(verifier):
    enrol(verifier, "dee")
    assert verifier.verify("dee", examples.digits("ana", "1864"), prompt="1, 8, 6, 4")
