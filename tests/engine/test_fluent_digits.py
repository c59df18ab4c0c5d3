"""Digits said without pauses, which need a language. Run with -s to see the figures."""

import shutil
import subprocess
from collections import defaultdict
from itertools import groupby

import numpy as np
import pytest

from sayso.audio import Audio, Utterance, read_utterance
from sayso.corpus import read_corpus, read_segments
from sayso.engine.catalog import load_model
from sayso.lexicon import english, spanish
from sayso.metrics import eer
from sayso.training.lines import clean_line
from sayso.training.voices import is_held_out
from sayso.words.password import Take
from sayso.words.pronounce import make_password
from tests.needs import need
from tests.scoring import judged


def digit_strings(corpus):
    """Each held-out speaker's utterances that are all digits, as they arrive by telephone."""
    rng = np.random.default_rng(0)
    chosen = [
        segment
        for segment in corpus.segments
        if is_held_out(segment.speaker) and set(segment.text.split()) <= set(english.DIGIT_NAMES)
    ]
    strings = defaultdict(list)
    for segment, audio in zip(chosen, read_segments(chosen), strict=True):
        digits = "".join(str(english.DIGIT_NAMES.index(word)) for word in segment.text.split())
        call = clean_line(rng).carry(np.pad(audio.samples, 1600), rng)
        strings[segment.speaker].append((call, digits))
    return strings


def runs_of_known_digits(world, password, audio, digits, known):
    """The stretches of two or more `known` digits, cut from a string by the phone models."""
    track = world.extract(Utterance(audio)).track
    words = [world.phones.states(password.phones[int(digit)]) for digit in digits]
    spans = np.array(world.phones.align(track, words)[0].spans(track))
    quiet = audio.samples[:1200]
    for is_known, run in groupby(range(len(digits)), lambda n: digits[n] in known):
        if is_known and len(run := list(run)) > 1:
            start, end = np.rint(spans[run].ravel()[[0, -1]] * 8000 + 88).astype(int)
            cut = np.concatenate([quiet, audio.samples[start:end], quiet])
            yield Utterance(Audio(cut, 8000)), digits[run[0] : run[-1] + 1]


@pytest.mark.parametrize("name", ["classic", "default"])
def test_english_speakers_kept_out_of_training(shared, name):
    """A speaker has two or three strings, so each in turn is left out of the enrolment."""
    corpus, model = read_corpus(shared / "speech/train-an4"), load_model(name)
    password, strings = make_password("digits", language="en"), digit_strings(corpus)
    cutter, scores = load_model("classic").scorers["cepstral"].world, defaultdict(list)
    for speaker, own in strings.items():
        for left_out in own if len(own) > 1 else ():
            rest = [string for string in own if string is not left_out]
            takes = [Take(model.extract(Utterance(audio)), digits) for audio, digits in rest]
            voiceprint, known = model.enroll(password, takes), {d for t in takes for d in t.digits}
            others = [
                s for s in strings if s != speaker and corpus.gender[s] == corpus.gender[speaker]
            ]
            calls = [("own", left_out), *(("other", strings[s][0]) for s in others)]
            for whose, string in calls:
                for heard, prompt in runs_of_known_digits(cutter, password, *string, known):
                    call = model.extract(heard)
                    scores[whose].append(judged(model, voiceprint, call, prompt).scores)
                    for digit in sorted(known - {prompt[0]}) if whose == "own" else ():
                        scores["wrong"].append(
                            judged(model, voiceprint, call, digit + prompt[1:]).scores
                        )

    voice = eer(*([each["speaker"] for each in scores[kind]] for kind in ("own", "other")))
    words = eer(*([each["text"] for each in scores[kind]] for kind in ("own", "wrong")))
    print(name, len(strings), {kind: len(found) for kind, found in scores.items()}, voice, words)
    assert len(scores["own"]) >= 10
    assert voice < 0.3  # on two or three digits, most of them enrolled once
    assert words < 0.2


def synthetic_spanish(digits, voice, speed):
    text = " ".join(spanish.DIGIT_NAMES[int(digit)] for digit in digits)
    command = ["espeak-ng", "-v", f"es+{voice}", "-s", str(speed), "--stdout", text]
    return read_utterance(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.mark.parametrize("name", ["classic", "default"])
@pytest.mark.parametrize(("prompt", "wrong"), [("1864", "1834"), ("7302", "7602"), ("5957", "595")])
def test_synthetic_spanish(name, prompt, wrong):
    """There are no real Spanish speakers to test on: espeak-ng shows only that the path works."""
    need(shutil.which("espeak-ng"), "espeak-ng is not installed")
    model, orders = load_model(name), {"0123456789": 160, "5820473916": 175, "9371605284": 190}
    takes = [Take(model.extract(synthetic_spanish(d, "m3", s)), d) for d, s in orders.items()]
    voiceprint = model.enroll(make_password("digits", language="es"), takes)
    own, other = (model.extract(synthetic_spanish(prompt, v, 170)) for v in ("m3", "f2"))
    right, misprompted = (
        judged(model, voiceprint, own, digits).scores for digits in (prompt, wrong)
    )
    assert right["speaker"] > judged(model, voiceprint, other, prompt).scores["speaker"]
    assert right["text"] > max(model.backend.thresholds["text"].standard, misprompted["text"])
    if (name, wrong) == ("default", "7602") and misprompted["text"] >= model.backend.thresholds[
        "text"
    ].standard:
        pytest.xfail("a known miss: the default model lets espeak-ng's tres pass for seis")
    assert misprompted["text"] < model.backend.thresholds["text"].standard
