"""Profiles, results and events on a terminal. Users' text is printed plainly, never as markup."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from sayso.verifier import Event, Profile, Result, Stats, WatchedVoice

Json = Annotated[bool, Option("--json", help="Print JSON.")]

KINDS = {"phrase": "pass-phrase", "digits": "digits", "free": "free speech"}


def print_json(value: object) -> None:
    import json

    import msgspec

    print(json.dumps(msgspec.to_builtins(value)))


def print_result(result: Result) -> None:
    print(f"{result.decision} ({result.reason}): {result.message}")
    if result.watchlist:
        print(f"watchlist: {_printable(result.watchlist)}")
    if result.speaker_threshold is None:
        return
    scores = {
        "speaker": (result.speaker_score, result.speaker_threshold),
        "text": (result.text_score, result.text_threshold),
    }
    told = (
        f"{n} score {_score(s)} (needs {_score(t)})"
        for n, (s, t) in scores.items()
        if t is not None
    )
    print(*told, sep=", ")
    note = ", learned" if result.learned else ", borderline" if result.borderline else ""
    print(f"attempt {result.attempt}{note}")


def print_profiles(profiles: Sequence[Profile]) -> None:
    rows = [
        (each.name, KINDS[each.kind], len(each.takes), _time(each.used_at), _status(each))
        for each in profiles
    ]
    print_table(("NAME", "PASSWORD", "TAKES", "LAST USED", "STATUS"), rows)


def print_profile(profile: Profile) -> None:
    facts = {
        "name": profile.name,
        "password": KINDS[profile.kind],
        "phrase": profile.phrase,
        "language": profile.language,
        "consent": profile.consent,
        "status": _status(profile),
        "failures": profile.failures,
        "created": _time(profile.created_at),
        "last used": _time(profile.used_at),
    }
    _print_facts(facts | flags(profile))
    rows = [
        (t.id, t.origin, _time(t.added_at), f"{t.seconds:.1f}", _score(t.speaker_score), t.digits)
        for t in profile.takes
    ]
    if rows:
        print()
    print_table(("TAKE", "ORIGIN", "ADDED", "SECONDS", "SCORE", "DIGITS"), rows)


def print_watchlist(voices: Sequence[WatchedVoice]) -> None:
    rows = [(each.label, _time(each.added_at), f"{each.seconds:.0f}") for each in voices]
    print_table(("LABEL", "ADDED", "SECONDS"), rows)


def flags(profile: Profile) -> dict[str, str]:
    """What its enrolment was found to match, by reason."""
    found = {"watchlist": f"the voice of {profile.watchlist!r}"} if profile.watchlist else {}
    if twin := profile.duplicate:
        found["duplicate"] = (
            f"the {'recording' if twin.same_recording else 'voice'} of {twin.name!r}"
        )
    return found


def print_events(events: Sequence[Event]) -> None:
    rows = [
        (
            *(_time(e.at), e.name, e.action, e.reason, _score(e.speaker_score), e.attempt),
            *(e.key, e.caller_id, e.reference, e.detail),
        )
        for e in events
    ]
    header = ("TIME", "NAME", "ACTION", "REASON", "SCORE", "ATTEMPT")
    print_table((*header, "KEY", "CALLER ID", "REFERENCE", "DETAIL"), rows)


def print_stats(stats: Stats) -> None:
    profiles, rate = stats.profiles, stats.impostor_rate
    decisions = ", ".join(f"{number} {decision}" for decision, number in stats.decisions.items())
    measured = "not measured yet" if rate is None else f"{rate:.2%} in the cohort"
    facts = {
        "since": _time(stats.since),
        "decisions": decisions,
        "unknown": f"{count(stats.unknown_names, 'attempt')} on unknown names",
        "profiles": f"{profiles.total}: {profiles.locked} locked, {profiles.failing} failing, "
        f"{profiles.drifting} drifting, {profiles.unfinished} unfinished",
        "impostors": f"{measured}; the level is {100 * (stats.security or 0):g}%",
        "encoder": stats.encoder.source if stats.encoder else "none",
        "watchlist": stats.watched and count(stats.watched, "voice"),
    }
    _print_facts(facts)
    days = [
        (each.day, *each.decisions.values(), each.unknown_names)
        for each in stats.days
        if each.reasons or each.unknown_names
    ]
    tables: dict[tuple[str, ...], Sequence[Sequence[object]]] = {
        ("DAY (UTC)", *map(str.upper, stats.decisions), "UNKNOWN"): days,
        ("REASON", "ATTEMPTS"): list(stats.reasons.items()),
        ("PROFILE", "FAILURES"): [(each.name, each.failures) for each in stats.failing_profiles],
        ("CALLER ID", "FAILURES", "PROFILES"): [
            (each.caller_id, each.failures, each.profiles) for each in stats.failing_caller_ids
        ],
        ("WATCHED VOICE", "HITS", "PROFILES"): [
            (each.label, each.hits, each.profiles) for each in stats.watchlist_hits
        ],
    }
    for header, rows in tables.items():
        if rows:
            print()
            print_table(header, rows)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Aligned columns, but for those that are empty. Nothing is cut short or wrapped."""
    columns = [
        [title, *("" if cell is None else _printable(cell) for cell in cells)]
        for title, *cells in zip(header, *rows, strict=True)
    ]
    filled = [(column, max(map(len, column))) for column in columns if any(column[1:])]
    padded = [[cell.ljust(width) for cell in column] for column, width in filled]
    for line in zip(*padded, strict=True):
        print("  ".join(line).rstrip())


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def progress(profile: Profile) -> str:
    """What an unfinished enrolment lacks."""
    if profile.speech_needed:
        return f"{profile.speech_needed:g} more seconds of speech needed"
    digits = f", with the digits {profile.missing_digits}" if profile.missing_digits else ""
    return f"{count(profile.takes_needed, 'more take')} needed{digits}"


def _print_facts(facts: Mapping[str, object]) -> None:
    for label, fact in facts.items():
        if fact:
            print(f"{label:<11}{_printable(fact)}")


def _status(profile: Profile) -> str:
    if not profile.ready:
        return progress(profile)
    notes = [f"locked until {_time(profile.locked_until)}" if profile.locked_until else "ready"]
    if profile.drifting:
        notes.append("drifting, so learning has stopped")
    if profile.takes_needed:
        notes.append(f"being replaced: {progress(profile)}")
    return "; ".join(notes)


def _printable(value: object) -> str:
    text = str(value)
    return repr(text) if any(mark < " " or "\x7f" <= mark <= "\x9f" for mark in text) else text


def _score(score: float | None) -> str:
    return "" if score is None else f"{score:.1f}"


def _time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S}"
