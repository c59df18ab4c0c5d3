import stat
from datetime import timedelta

import pytest
from sqlalchemy import func, select

import sayso
from sayso import examples
from sayso.audio import read_audio
from sayso.store import export, schema
from tests.voices import KEY, NONE, TAKES, babble, model_with

CALL = examples.phrase("ana", 4)
PASSPHRASE = "correct horse battery"


@pytest.fixture(autouse=True)
def cheap_passphrases(monkeypatch):
    monkeypatch.setattr(export, "SCRYPT_COST", 16)


@pytest.fixture
def backup(lenient, ana, tmp_path):
    lenient.verify(ana, CALL)
    lenient.enroll("half", TAKES[:2])
    lenient.export_profiles(tmp_path / "backup", PASSPHRASE)
    return tmp_path / "backup"


def test_any_text_is_a_name_and_pages_follow_one_order(lenient):
    names = ["Zoë", "ana", "Ana", " ana", "a/../b", "'; DROP TABLE--", "%", "王芳", "🙂" * 200]
    for name in names:
        lenient.create(name)
    first = lenient.profiles(limit=4)
    listed = first + lenient.profiles(after=first[-1].name)
    assert [profile.name for profile in listed] == sorted(names)
    assert lenient.profile("Zoe\N{COMBINING DIAERESIS}").name == "Zoë"


def test_what_cannot_be_a_name_is_refused(lenient):
    for name in ("", " ", "..", "a\nb", "a\0", "\udce9", "x" * 201, 42):
        with pytest.raises(sayso.InvalidInput):
            lenient.create(name)


def test_nothing_readable_of_a_caller_is_in_the_file(tmp_path):
    with sayso.Verifier(
        tmp_path / "voices.db", model=model_with(), key=KEY, learn=True
    ) as verifier:
        verifier.enroll("ana", TAKES, phrase=examples.PHRASE, consent="form seven")
        verifier.verify("ana", CALL, learn=False)
        content = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    audio = [read_audio(path).samples[6000:6016].tobytes() for path in (*TAKES, CALL)]
    secrets = [*audio, examples.PHRASE.encode(), b"form seven", KEY.encode()]
    assert b"ana" in content
    assert not any(secret in content for secret in secrets)


def test_delete_leaves_only_the_log_without_its_scores(lenient, strict, ana):
    lenient.verify(ana, CALL, request_id="r")
    strict.verify(ana, babble(0))
    assert lenient.history(ana)[0].speaker_score is not None
    lenient.delete(ana)
    log = lenient.history(ana)
    assert [event.action for event in log] == ["delete", "reject", "learn", "accept", "enroll"]
    assert {(event.speaker_score, event.text_score) for event in log} == {(None, None)}
    with lenient.store.read() as connection:
        assert connection.scalar(select(func.count()).select_from(schema.records)) == 0
    with pytest.raises(sayso.UnknownProfile):
        lenient.delete(ana)


def test_only_an_accepted_call_keeps_a_profile_from_expiring(lenient, strict, ana, clock):
    lenient.enroll("ben", TAKES)
    clock.now += timedelta(days=80).total_seconds()
    lenient.verify(ana, CALL)
    strict.verify("ben", CALL)
    clock.now += timedelta(days=20).total_seconds()
    for dry_run in (True, False):
        assert lenient.expire(timedelta(days=90), dry_run=dry_run) == ["ben"]
    assert [profile.name for profile in lenient.profiles()] == [ana]
    assert [event.action for event in lenient.history("ben")] == ["expire", "reject"]


def test_an_export_moves_profiles_to_a_store_with_another_key(backup, strict, ana, tmp_path):
    model = model_with(speaker=NONE)
    with sayso.Verifier(tmp_path / "other.db", model=model, key=sayso.new_key()) as other:
        assert other.import_profiles(backup, PASSPHRASE) == 2
        assert other.profiles() == strict.profiles()
        here, there = (each.verify(ana, babble(0)).speaker_score for each in (strict, other))
        assert here == there
        assert other.verify(ana, CALL).reason == "replay"
        assert other.add_take("half", TAKES[2]).ready
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert b"half" not in backup.read_bytes()


def test_an_import_is_all_or_nothing(backup, lenient, ana):
    lenient.delete(ana)
    with pytest.raises(sayso.ProfileExists, match="half"):
        lenient.import_profiles(backup, PASSPHRASE)
    whole = backup.read_bytes()
    for damaged in (whole[:-1], whole[:-32], whole[:-99] + b"?" + whole[-99:], whole[:20], b""):
        backup.write_bytes(damaged)
        with pytest.raises(sayso.InvalidInput, match="backup"):
            lenient.import_profiles(backup, PASSPHRASE, replace=True)
    backup.write_bytes(whole)
    with pytest.raises(sayso.InvalidInput, match="passphrase"):
        lenient.import_profiles(backup, "another passphrase")
    assert [profile.name for profile in lenient.profiles()] == ["half"]
    assert lenient.import_profiles(backup, PASSPHRASE, replace=True) == 2


def test_an_export_overwrites_nothing_and_leaves_no_part(backup, lenient, ana):
    before = set(backup.parent.iterdir())
    with pytest.raises(sayso.InvalidInput, match="exists"):
        lenient.export_profiles(backup, PASSPHRASE)
    with pytest.raises(sayso.UnknownProfile):
        lenient.export_profiles(backup.with_name("new"), PASSPHRASE, [ana, "nobody"])
    assert set(backup.parent.iterdir()) == before


def test_a_caller_named_in_two_spellings_is_exported_once(lenient, tmp_path):
    lenient.create("zo\u00eb")
    assert lenient.export_profiles(tmp_path / "backup", PASSPHRASE, ["zo\u00eb", "zoe\u0308"]) == 1


def test_a_challenge_is_not_exported(lenient, dee, tmp_path):
    lenient.challenge(dee)
    desk = lenient.challenge(dee, desk=True).digits
    lenient.export_profiles(tmp_path / "backup", PASSPHRASE)
    lenient.import_profiles(tmp_path / "backup", PASSPHRASE, replace=True)
    for digits in None, desk:
        with pytest.raises(sayso.NoChallenge):
            lenient.verify(dee, CALL, challenge=digits)
