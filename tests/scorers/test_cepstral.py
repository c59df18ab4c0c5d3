from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from sayso import examples
from sayso.archive import pack, unpack
from sayso.audio import Audio, Utterance, read_utterance
from sayso.engine.catalog import load_model
from sayso.errors import UnusableAudio
from sayso.scorers.cepstral import LOWEST_SCORE, WordModels
from sayso.words.password import Password, Take
from sayso.words.phone_models import UNKNOWN, Topology, word_states
from sayso.words.pronounce import make_password

read = cache(read_utterance)
SPELLED = make_password("phrase", examples.PHRASE, "en")
PASSWORDS = {
    "no lexicon": Password(),
    "english": SPELLED,
    "one unknown phone": Password(phones=(("ʘ", *SPELLED.phones[0][1:]),)),
    "another phone set": Password(phones=(tuple(map(str.lower, SPELLED.phones[0])),)),
}


@pytest.fixture(params=["classic", "picasso"])
def scorer(request):
    return load_model(request.param).scorers["cepstral"]


@pytest.fixture
def classic():
    return load_model("classic").scorers["cepstral"]


def word_score(measures):
    return max((measures["fit"] + measures["worst"]) / 2 - 0.08 * measures["rival"] ** 2, -1)


def call(scorer, voice, take):
    return scorer.extract(read(examples.phrase(voice, take)))


def ana(scorer, password=PASSWORDS["no lexicon"]):
    return scorer.enroll(password, [Take(call(scorer, "ana", take)) for take in (1, 2, 3)])


@pytest.mark.parametrize("password", PASSWORDS)
def test_voice_and_words_are_told_apart(scorer, password):
    models = unpack(WordModels, pack(ana(scorer, PASSWORDS[password])))
    own, other = (scorer.compare(models, call(scorer, voice, 4)) for voice in ("ana", "ben"))
    wrong = scorer.compare(models, scorer.extract(read(examples.wrong_phrase("ana"))))

    assert own["llr"] > other["llr"] + 2
    assert word_score(own) > word_score(wrong) + 0.2


@pytest.mark.parametrize("language", [None, "en"])
def test_digits_are_verified_in_any_order(scorer, language):
    def said(voice, digits):
        return scorer.extract(read(examples.digits(voice, digits)))

    takes = [Take(said("ana", digits), digits) for digits in examples.ENROLMENT_DIGITS]
    models = scorer.enroll(make_password("digits", language=language), takes)
    own = scorer.compare(models, said("ana", "1864"), "1864")

    assert own["llr"] > scorer.compare(models, said("ben", "1864"), "1864")["llr"] + 2
    for prompt in "1863", "186", "18642":
        assert (
            word_score(own) > word_score(scorer.compare(models, said("ana", "1864"), prompt)) + 0.2
        )
    assert scorer.compare(models, said("ana", "1864"), "7" * 40)["llr"] == LOWEST_SCORE


def test_states_come_from_the_phones(scorer):
    assert ana(scorer, SPELLED).words.sizes == (
        len(SPELLED.phones[0]) * scorer.world.phones.topology.states,
    )


def test_triphones_back_off_to_monophones():
    states = word_states(
        Topology("triphone", 2, 1), {"N": 0, "OW": 1, "# N OW": 2}, ["N", "OW", "?"]
    )
    assert states.tolist() == [4, 5, 2, 3, UNKNOWN, UNKNOWN]


def test_a_phrase_far_longer_than_its_takes_is_refused(classic):
    with pytest.raises(UnusableAudio, match="too short"):
        ana(classic, Password(phones=(SPELLED.phones[0] * 20,)))


@pytest.mark.parametrize("length", [1, 8000])
def test_silence_gets_finite_low_scores(scorer, length):
    match = scorer.compare(
        ana(scorer), scorer.extract(Utterance(Audio(np.zeros(length, np.int16), 8000)))
    )
    assert LOWEST_SCORE <= match["llr"] < 0
    assert -1 <= word_score(match) < 0.1


def test_a_radius_of_zero_is_exactly_the_baseline(classic):
    models, frames = ana(classic), call(classic, "ana", 4)
    baseline, zero, wide = (
        replace(classic, isvc=isvc).compare(models, frames)["llr"]
        for isvc in (None, replace(classic.isvc, radius=0), replace(classic.isvc, radius=100))
    )
    assert zero == baseline < wide


def test_isvc_changes_neither_the_voiceprint_nor_the_call(classic):
    models, frames = ana(classic), call(classic, "ana", 4)
    before = pack((models, frames))
    replace(classic, isvc=replace(classic.isvc, radius=100)).compare(models, frames)
    assert pack((models, frames)) == before


def test_bias_removal_undoes_a_line(classic):
    track = call(classic, "ana", 4).track
    tilted = replace(track, features=track.features + np.float32(np.arange(33) < 11))
    assert classic.world.frames(tilted).track.features == pytest.approx(
        classic.world.frames(track).track.features, abs=1e-3
    )


def test_adaptation_moves_towards_a_call(scorer):
    models, frames = ana(scorer), call(scorer, "ana", 4)
    adapted = scorer.adapt(models, [scorer.summarise(models, Take(frames))])
    assert scorer.compare(adapted, frames)["llr"] > scorer.compare(models, frames)["llr"]
    assert pack(scorer.adapt(models, [])) == pack(models)


def test_only_the_window_of_latest_calls_counts(classic):
    classic = replace(classic, adaptation=replace(classic.adaptation, window=2))
    models = ana(classic)
    calls = [classic.summarise(models, Take(call(classic, "ana", take))) for take in (4, 5, 6)]
    assert pack(classic.adapt(models, calls)) == pack(classic.adapt(models, calls[1:]))
    assert pack(classic.adapt(models, calls)) != pack(classic.adapt(models, calls[2:]))
