"""Free speech: how much is wanted, what its length is worth, and when a live call is looked at."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, fsum, log

from sayso.units import Seconds

# Of speech, with the short pauses in it. Twenty seconds of fluent talk hold about seventeen.
ENROLMENT_SPEECH: Seconds = 15.0
KEPT_SPEECH: Seconds = 40.0  # of an enrolment's recordings
TAKE_SPEECH: Seconds = 5.5  # so that an enrolment has three takes or more
LEAST_SPEECH: Seconds = 1.5  # in a recording
JUDGED_SPEECH: Seconds = 20.0  # of a call
VOUCHED_SPEECH: Seconds = 10.0  # that a live call gathers for one more take

# Nats, from benchmarks/conversation_spread.py. The threshold must hold for one word against three
# short takes. Several seconds against a long enrolment spread impostors less, where the cohort
# knows such voices; but longer speech also brings out whatever two voices really share.
SPARE = 1.5
SPARE_SPEECH: tuple[Seconds, Seconds] = (1.0, 3.0)  # from none of it to all
SPARE_COHORT = (11, 24)  # members, likewise
WIDENING = 0.35  # for each factor of e in speech beyond that
BLEND_SPARE = 0.33  # two embeddings that err apart blend into a spread about 6% narrower

# When a live call is judged, and the share of the level of security that each look spends. The
# shares sum to 1, so the looks together admit no more impostors than one judgement (Bonferroni).
LOOKS: tuple[tuple[Seconds, float], ...] = ((3, 0.1), (6, 0.15), (12, 0.25), (JUDGED_SPEECH, 0.5))
HOPELESS = 4.5  # nats under the threshold, from the second look on


@dataclass(frozen=True)
class Look:
    """One judgement of free speech. A recording gets one; a live call may get several."""

    start: int = 0  # it spends the shares of LOOKS[start:stop]
    stop: int = len(LOOKS)

    def next(self, speech: Seconds) -> "Look | None":
        """The one that is due after this at so much speech, with the shares of any it skips."""
        stop = sum(speech >= due for due, _ in LOOKS)
        return Look(self.stop, stop) if stop > self.stop else None

    @property
    def share(self) -> float:
        return fsum(share for _, share in LOOKS[self.start : self.stop])

    @property
    def is_first(self) -> bool:
        return not self.start

    def settles(self, shortfall: float) -> bool:
        """Whether a voice so far under the threshold is rejected now."""
        return self.stop == len(LOOKS) or (self.stop > 1 and not shortfall < HOPELESS)


def speech_needed(takes: Iterable[Seconds]) -> Seconds:
    """By an enrolment with takes of these lengths, to a tenth of a second."""
    return max(ceil(10 * (ENROLMENT_SPEECH - fsum(takes)) - 0.5), 0) / 10


def allowance(speech: Seconds, members: int, doubt: float, blended: float) -> float:
    """What is added to the speaker score of so much free speech.

    `members` and `doubt` are the cohort's, and `blended` is how far the encoder counts.
    """
    known = (1 - doubt) * _share(members, *SPARE_COHORT)
    spare = _share(speech, *SPARE_SPEECH) * (SPARE * known + BLEND_SPARE * blended)
    return spare - WIDENING * log(max(speech / SPARE_SPEECH[1], 1.0))


def _share(value: float, least: float, ample: float) -> float:
    """From 0 to 1, by equal steps for equal ratios."""
    return log(min(max(value, least), ample) / least) / log(ample / least)
