"""The store's cohort and encoder, as every process on the store sees them."""

import numpy as np
import pytest
import soundfile
from sqlalchemy import update

import sayso
from sayso import examples
from sayso.audio import read_audio, read_utterance
from sayso.backend import cohort
from sayso.scorers.embedding import EmbeddingScorer
from sayso.scorers.phonetic import PhoneticScorer
from sayso.store.rotation import rotate
from sayso.store.schema import records, settings
from sayso.training.site_trials import read_callers
from sayso.verifier.caller import Caller
from sayso.verifier.site import REFRESH
from tests.encoders import write_encoder
from tests.voices import KEY, NONE, TAKES, wideband

CALL = examples.phrase("ana", 4)


def voice(number, take):
    """Ben, played at another speed for each number."""
    audio = read_audio(examples.phrase("ben", take))
    return sayso.Audio(audio.samples, 7000 + 150 * number)


def enrol_others(verifier, count, first=0):
    for number in range(first, first + count):
        verifier.enroll(f"other {number}", [voice(number, take) for take in (1, 2, 3)])


def members(verifier):
    return list(verifier.site.current()[1]["network.narrow"].members)


def score(verifier, call=CALL):
    """`verifier` rejects every call, so that nothing is remembered."""
    verifier.unlock("ana")
    return verifier.verify("ana", call).speaker_score


def forbid(*_):
    pytest.fail("a template was rebuilt")


@pytest.fixture
def encoder(tmp_path):
    return write_encoder(tmp_path / "encoder.onnx")


@pytest.fixture
def seeds(tmp_path):
    """A plain folder for each speaker."""
    for number in range(10):
        (folder := tmp_path / "seeds" / "speech" / str(number) / "chapter").mkdir(parents=True)
        audio = voice(number, 4)
        soundfile.write(folder / "call.wav", audio.samples, audio.rate)
    return tmp_path / "seeds"


def test_callers_join_and_leave_the_cohort_and_other_processes_follow(lenient, strict, ana, clock):
    alone = score(strict)
    enrol_others(lenient, 3)
    lenient.enroll("half", TAKES[0])
    assert (members(lenient), members(strict)) == ([ana, "other 0", "other 1", "other 2"], [ana])
    clock.now += REFRESH
    assert score(strict) != alone
    for number in range(3):
        lenient.delete(f"other {number}")
    assert members(lenient) == [ana]
    clock.now += REFRESH
    assert score(strict) == alone


def test_one_person_under_many_names_scores_as_if_alone(strict, ana):
    alone = score(strict)
    for number in range(8):
        strict.enroll(f"ana {number}", TAKES)
    assert (len(members(strict)), score(strict)) == (9, alone)


def test_the_cohort_is_bounded_and_keeps_the_oldest(lenient, monkeypatch):
    monkeypatch.setattr(cohort, "SIZE", 4)
    monkeypatch.setattr(cohort, "SENIORS", 2)
    enrol_others(lenient, 7)
    assert members(lenient) == [f"other {number - 1}" for number in cohort.choose(range(1, 8))]


def test_a_damaged_member_is_left_out(lenient, strict, ana):
    enrol_others(lenient, 2)
    with lenient.store.write() as connection:
        connection.execute(
            update(records).where(records.c.profile_id == 2).values(sealed=b"x" * 40)
        )
    assert members(strict) == [ana, "other 1"]
    assert {caller.name for caller in read_callers(strict.store, 2)} == {ana, "other 1"}


def test_a_damaged_encoder_can_be_added_again(lenient, strict, encoder):
    lenient.add_encoder(encoder)
    with lenient.store.write() as connection:
        connection.execute(update(settings).values(sealed=b"x" * 40))
    with pytest.raises(sayso.StoreError, match="add it again"):
        strict.enroll("ana", TAKES)
    strict.add_encoder(encoder)
    assert "encoder" in strict.model.scorers


def test_an_encoder_serves_every_process_and_rebuilds_nothing_else(
    lenient, strict, ana, encoder, clock, monkeypatch
):
    enrol_others(lenient, 9)
    before = score(strict)
    monkeypatch.setattr(PhoneticScorer, "enroll", forbid)
    info = lenient.add_encoder(encoder)
    assert (info.source, info.seeds, info) == ("encoder.onnx", 0, strict.encoder())
    monkeypatch.setattr(EmbeddingScorer, "enroll", forbid)  # the cohort's are made at once
    clock.now += REFRESH
    assert score(strict) != before
    assert 0 <= strict.site.impostor_rate(0.05) <= 1
    strict.remove_encoder()
    assert (score(strict), strict.encoder()) == (before, None)


def test_in_a_small_store_an_encoder_changes_no_score_unless_it_is_seeded(
    strict, ana, encoder, seeds, open_verifier, monkeypatch
):
    before = score(strict)
    strict.add_encoder(encoder)
    assert score(strict) == before
    assert strict.site.impostor_rate(0.01) is None
    assert strict.add_encoder(encoder, cohort=seeds).seeds == 10
    assert (seeded := score(strict)) != before
    monkeypatch.setattr(EmbeddingScorer, "enroll", forbid)
    assert score(open_verifier(speaker=NONE)) == seeded
    assert [profile.name for profile in strict.profiles()] == [ana]


def test_stricter_levels_rise_further_once_an_encoder_counts(lenient, open_verifier, ana, encoder):
    def marks():
        verifier, found = open_verifier(), []
        for level in "1%", "0.1%":
            verifier.unlock(ana)
            result = verifier.verify(ana, examples.phrase("ben", 4), security=level)
            found.append(result.speaker_threshold)
        return found

    standard, strict = marks()
    lenient.add_encoder(encoder)
    assert marks() == [standard, strict]
    enrol_others(lenient, 9)
    assert marks() == pytest.approx([standard, standard + 1.4 * (strict - standard)])


def test_a_bad_encoder_or_too_few_seeds_change_nothing(lenient, encoder, seeds, tmp_path):
    (tmp_path / "text.onnx").write_text("not a model")
    with pytest.raises(sayso.InvalidInput, match="not an ONNX model"):
        lenient.add_encoder(tmp_path / "text.onnx", cohort=seeds)
    with pytest.raises(sayso.InvalidInput, match="9 speakers or more, not 1"):
        lenient.add_encoder(encoder, cohort=seeds / "speech" / "0")
    assert lenient.encoder() is None


def test_a_papers_model_cannot_add_an_encoder_and_does_without_the_stores(
    lenient, open_verifier, ana, encoder
):
    lenient.add_encoder(encoder)
    classic = open_verifier(name="classic")
    assert classic.verify(ana, CALL).accepted
    with pytest.raises(sayso.InvalidInput, match="cannot use an encoder"):
        classic.add_encoder(encoder)


def test_settings_are_encrypted_and_move_to_a_new_master_key(lenient, location, encoder, seeds):
    info, new = lenient.add_encoder(encoder, cohort=seeds), sayso.new_key()
    with lenient.store.read() as connection:
        assert not any(b"ReduceMax" in row.sealed for row in connection.execute(settings.select()))
    with sayso.Registry(location, key=f"{new},{KEY}") as registry:
        rotate(registry.store)
    with sayso.Verifier(location, key=new) as verifier:
        assert verifier.encoder() == info
        assert len(verifier.site.current()[1]["encoder.narrow"]) == 10


def test_a_call_is_judged_in_the_band_that_both_sides_have(strict, encoder, seeds):
    wide, narrow = wideband(CALL), read_audio(wideband(CALL))
    strict.enroll("ana", map(wideband, TAKES))
    strict.enroll("old", [read_audio(wideband(take)) for take in TAKES])
    rates = [{take.rate for take in strict.profile(name).takes} for name in ("ana", "old")]
    assert rates == [{16000}, {8000}]
    strict.add_encoder(encoder)

    def cosine(name, call):
        model = strict.model
        with strict.store.edit(name) as transaction:
            voiceprint = Caller(transaction).voiceprint(model)
        return model.measure(voiceprint, model.extract(read_utterance(call)))["encoder.cosine"]

    telephone = cosine("old", narrow)
    assert cosine("old", wide) == cosine("ana", narrow) == telephone != cosine("ana", wide)


def test_wide_takes_survive_learning_undo_and_a_live_stream(lenient, strict):
    lenient.enroll("ana", map(wideband, TAKES))
    stream = sayso.Stream(lenient, "ana", 16000)
    stream.feed(np.pad(wideband(CALL).samples, (0, 32000)))
    assert stream.verify().learned
    before = score(strict, examples.phrase("ana", 6))
    lenient.verify("ana", examples.phrase("ana", 5))
    assert [take.rate for take in lenient.profile("ana").takes] == [16000] * 4 + [8000]
    lenient.undo("ana")
    assert score(strict, examples.phrase("ana", 6)) == before


def test_a_line_that_is_good_enough_to_verify_may_be_too_noisy_to_enrol(lenient, ana):
    def noisy(path):
        samples = read_audio(path).samples
        hiss = np.random.default_rng(len(samples)).normal(0, 0.6 * samples.std(), len(samples))
        return sayso.Audio(((samples + hiss) / 2).astype(np.int16), 8000)

    assert lenient.verify(ana, noisy(CALL)).accepted
    with pytest.raises(sayso.UnusableAudio, match="too much noise to enrol"):
        lenient.enroll("noisy", map(noisy, TAKES))
