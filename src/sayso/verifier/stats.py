"""What is going on at a site: sums over its profiles and its audit log."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime

from sayso.store import Store, UnknownProfile, listing, reports, site
from sayso.store.reports import DAY, DECISIONS
from sayso.verifier import watchlist
from sayso.verifier.answers import EncoderInfo, moment

USUAL_DAYS = 30
MOST_DAYS = 3660  # listed one by one
TOP = 10
UNKNOWN_NAME = ("unknown", UnknownProfile.reason)  # the action and reason that it is tallied under

Counts = Counter[tuple[str, str]]  # by action and reason


@dataclass(frozen=True)
class ProfileCounts:
    total: int
    locked: int  # now
    failing: int  # with failures since their last acceptance
    drifting: int
    unfinished: int  # not yet enrolled, or being enrolled anew


@dataclass(frozen=True)
class Attempts:
    decisions: dict[str, int]
    reasons: dict[str, int]  # the commonest first
    unknown_names: int  # attempts on names that nobody has, which get no decision


@dataclass(frozen=True)
class Day(Attempts):
    day: date  # in UTC


@dataclass(frozen=True)
class FailingProfile:
    name: str
    failures: int


@dataclass(frozen=True)
class FailingCallerId:
    caller_id: str
    failures: int
    profiles: int  # that it failed on


@dataclass(frozen=True)
class WatchlistHits:
    label: str
    hits: int  # calls and enrolments
    profiles: int  # that they were on


@dataclass(frozen=True)
class Stats(Attempts):
    since: datetime
    days: tuple[Day, ...]  # from the first with an attempt until today
    profiles: ProfileCounts
    failing_profiles: tuple[FailingProfile, ...]
    failing_caller_ids: tuple[FailingCallerId, ...]
    watched: int  # voices on the watchlist
    watchlist_hits: tuple[WatchlistHits, ...]
    encoder: EncoderInfo | None
    security: float | None = None  # the share of impostors that the thresholds are set to admit
    impostor_rate: float | None = None  # the share that they admit among this site's cohort


def gather(store: Store, since: datetime | None, encoder: EncoderInfo | None) -> Stats:
    now = store.clock()
    today = int(now // DAY)
    since = since or moment((today + 1 - USUAL_DAYS) * DAY)
    start = since.timestamp()
    by_day: defaultdict[int, Counts] = defaultdict(Counter)
    for day, action, reason, count in list(reports.attempts_by_day(store, start)):
        if day <= today and action in (*DECISIONS, UNKNOWN_NAME[0]):
            by_day[day][action, reason] += int(count)
    days = range(min(by_day, default=today + 1), today + 1)[-MOST_DAYS:]
    with store.read() as connection:
        profiles = ProfileCounts(**listing.count(connection, now))
    return Stats(
        *_sums(sum(by_day.values(), Counter())),
        since=since,
        days=tuple(Day(*_sums(by_day[day]), moment(day * DAY).date()) for day in days),
        profiles=profiles,
        failing_profiles=tuple(
            FailingProfile(*row) for row in reports.failing_names(store, start, TOP)
        ),
        failing_caller_ids=_failing_caller_ids(store, start),
        watched=len(site.setting_group(store, watchlist.ENTRY)),
        watchlist_hits=tuple(
            WatchlistHits(*row) for row in reports.watchlist_hits(store, start, TOP)
        ),
        encoder=encoder,
    )


def _sums(counts: Mapping[tuple[str, str], int]) -> tuple[dict[str, int], dict[str, int], int]:
    """The fields of `Attempts`."""
    decisions, reasons = dict.fromkeys(DECISIONS, 0), Counter[str]()
    for (action, reason), count in sorted(counts.items()):
        if action in decisions:
            decisions[action] += count
            reasons[reason] += count
    return decisions, dict(reasons.most_common()), counts.get(UNKNOWN_NAME, 0)


def _failing_caller_ids(store: Store, since: float) -> tuple[FailingCallerId, ...]:
    failed = reports.failing_caller_ids(store, since)
    failures = Counter(number for number, _ in failed)
    profiles = Counter(number for number, _ in set(failed))
    return tuple(
        FailingCallerId(number, count, profiles[number])
        for number, count in failures.most_common(TOP)
    )
