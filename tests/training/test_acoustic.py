from dataclasses import replace

import numpy as np
import pytest

from sayso.archive import pack, unpack
from sayso.audio import Utterance
from sayso.corpus import Corpus, read_corpus, read_segments
from sayso.errors import InvalidInput
from sayso.parallel import workers
from sayso.scorers.cepstral import CepstralScorer
from sayso.training.acoustic import corpus_lexicon, train_cepstral_scorer, transcribe
from sayso.training.labels import PAUSE, label_speech
from sayso.training.lines import clean_line
from sayso.training.phone_training import Example, align_example
from sayso.words.password import Password, Take
from tests.talkers import write_talkers


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return read_corpus(write_talkers(tmp_path_factory.mktemp("talkers")))


def train(corpus, kind, jobs=1):
    with workers(jobs) as pool:
        return train_cepstral_scorer([corpus], kind, pool)


def calls(scorer, corpus, speaker, word):
    rng = np.random.default_rng(0)
    said = [s for s in corpus.segments if (s.speaker, s.text) == (speaker, word)]
    heard = (clean_line(rng).carry(np.pad(a.samples, 1600), rng) for a in read_segments(said))
    return [scorer.extract(Utterance(audio)) for audio in heard]


@pytest.mark.parametrize("kind", ["classic", "picasso"])
def test_a_trained_engine_finds_phones_and_tells_talkers_apart(corpus, kind):
    scorer = unpack(CepstralScorer, pack(train(corpus, kind)))

    own, phones = calls(scorer, corpus, "s0", "yeah"), ("IY", "EH", "AA")
    places = align_example(scorer.world.phones, Example(own[0].track, (phones,)))
    frames = np.bincount(places[places >= 0] // scorer.world.phones.topology.states)
    assert frames == pytest.approx([14] * 3, abs=6)

    models = scorer.enroll(Password(phones=(phones,)), [Take(call) for call in own[:3]])
    others = [calls(scorer, corpus, f"s{n}", "yeah")[0] for n in range(1, 6)]
    scores = [[scorer.compare(models, call)["llr"] for call in side] for side in (own[3:], others)]
    assert np.median(scores[0]) > max(scores[1])


def test_phone_labels_keep_time_with_their_audio(corpus):
    with workers(1) as pool:
        samples, labels = label_speech([corpus], train(corpus, "classic").world, pool)
    loudness = np.abs(samples.reshape(len(labels), -1).astype(float)).mean(axis=1) ** 0.5
    lags = np.arange(-8, 9)
    matches = [loudness @ np.roll(labels != PAUSE, lag) for lag in lags]
    assert abs(lags[np.argmax(matches)]) <= 1


def test_the_result_does_not_depend_on_the_jobs(corpus):
    assert pack(train(corpus, "classic")) == pack(train(corpus, "classic", jobs=2))


def test_one_utterance_is_enough_not_to_crash(corpus):
    scorer = train(replace(corpus, segments=corpus.segments[:1]), "classic")
    own = calls(scorer, corpus, "s0", "ooh")
    assert np.isfinite(scorer.compare(scorer.enroll(Password(), [Take(own[0])]), own[1])["llr"])


def test_a_folder_without_transcripts_is_refused(corpus):
    untold = replace(corpus, segments=tuple(replace(s, text="") for s in corpus.segments))
    with pytest.raises(InvalidInput, match="needs a `text` file"):
        train(untold, "classic")


def test_a_folder_is_english_unless_its_name_says_spanish():
    english, spanish = (corpus_lexicon(Corpus(name, (), {}, None)) for name in ("a", "a-es"))
    assert transcribe(english, "2 no") == (("T", "UW"), ("N", "OW"))
    assert transcribe(spanish, "2")[0][0] == "D"
    assert transcribe(english, "no 你好") == ()
