"""Whether takes make an enrolment: enough of them, with every digit, and no copies."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sayso.audio import Utterance
from sayso.audio.altered import was_heard
from sayso.audio.fingerprint import fingerprint
from sayso.errors import SaysoError, UnusableAudio
from sayso.units import Decibels
from sayso.words.password import DIGITS, Password

MIN_TAKES = 3
MIN_SAYINGS = 2  # of each digit, over all the takes
MIN_TAKE_SNR: Decibels = 10.0  # the noisiest lines that thresholds are fitted on


class RefusedEnrolment(SaysoError):
    """Takes that must not become a voiceprint. `take` is the index of the one to blame, if any."""

    reason = "refused_enrolment"

    def __init__(self, message: str, reason: str | None = None, take: int | None = None) -> None:
        super().__init__(message, reason)
        self.take = take


def missing_digits(password: Password, digits: Iterable[str]) -> str:
    """The digits that the takes, each given by its digits, do not yet hold often enough."""
    if password.kind != "digits":
        return ""
    said = Counter("".join(digits))
    return "".join(digit for digit in DIGITS if said[digit] < MIN_SAYINGS)


def is_complete(password: Password, digits: Sequence[str]) -> bool:
    return len(digits) >= MIN_TAKES and not missing_digits(password, digits)


def check_digits(password: Password, digits: Iterable[str]) -> None:
    if missing := missing_digits(password, digits):
        raise RefusedEnrolment(
            f"the takes must hold each digit at least twice; add {', '.join(missing)}",
            "too_few_digits",
        )


def check_noise(take: Utterance) -> None:
    """A noisy call is judged once, but a noisy take would leave its noise in the voiceprint."""
    if take.snr < MIN_TAKE_SNR:
        message = "there is too much noise to enrol; please try somewhere quieter"
        raise UnusableAudio(message, "too_noisy")


def check_copies(utterances: Sequence[Utterance], names: Sequence[str]) -> None:
    """Refuse the first take that is an earlier one played again."""
    prints = [fingerprint(utterance) for utterance in utterances]
    for later, mark in enumerate(prints):
        for earlier in range(later):
            if was_heard(utterances[later], mark, [prints[earlier]]):
                message = f"{names[later]}: a copy of {names[earlier]}; record each take afresh"
                raise RefusedEnrolment(message, "copied_take", later)
