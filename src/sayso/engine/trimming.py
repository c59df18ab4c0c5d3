"""Finding the password in enrolment takes, where there is no voiceprint yet to look for.

The password is what the takes have in common. A cut is kept only if it makes the words agree
better, so clean takes, and takes of free speech, stay as they are.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf
from operator import is_
from typing import cast

from sayso.audio.echo import without_echo, without_echoes
from sayso.audio.runs import runs
from sayso.audio.spectrum import FRAME_RATE
from sayso.engine.agreement import digit_slack, others_with_words
from sayso.engine.call import Call
from sayso.engine.judging import Task
from sayso.engine.model import Voiceprint
from sayso.engine.spotting import LIKELY_WORDS, aligner_of, search_in, text_score, word_scorers
from sayso.errors import UnusableAudio
from sayso.scorers.aligner import Aligner
from sayso.units import Seconds
from sayso.words.common import common_stretches
from sayso.words.password import Password, Take

COMPARED = 4  # takes, of which every two are searched for what they have in common
LEAD_IN_PAUSE: Seconds = 0.6
LEAD_IN_SHARE = 0.35  # of a take's speech, at most
PASSWORD_SHARE = 0.4  # of some take's speech, at least


def trim_takes(password: Password, takes: Sequence[Take[Call]]) -> list[Take[Call]]:
    """The takes, without the echoes, fillers and repetitions around the password."""
    found = zip(takes, without_echoes([take.data.utterance for take in takes]), strict=True)
    trimmed = [replace(take, data=take.data.holding(heard)) for take, heard in found]
    if len(takes) > 1 and aligner_of(takes[0].data.model):
        with suppress(UnusableAudio):  # a take that is too short is for the enrolment to refuse
            if len({take.digits for take in takes}) == 1:
                return _by_common_part(password, trimmed)
            return _by_other_digits(password, _without_lead_ins(password, trimmed))
    return trimmed


def _without_lead_ins(password: Password, takes: list[Take[Call]]) -> list[Take[Call]]:
    """If every take has an echo or a "hello?", none can guide the others. So guess, and check."""
    guesses = [replace(take, data=_after_lead_in(take.data)) for take in takes]
    if all(guess.data is take.data for guess, take in zip(guesses, takes, strict=True)):
        return takes
    return max(takes, guesses, key=lambda some: sum(_agreement(password, some)))


def _agreement(password: Password, takes: list[Take[Call]], most: int | None = None) -> list[float]:
    """The text score of each take, or of the first `most`, against the others."""
    return [
        text_score(guide, take.data, Task.of(take.digits)) + digit_slack(take.digits)
        for index, take in enumerate(takes[:most])
        if (guide := _of_others(password, takes, index))
    ]


def _after_lead_in(call: Call) -> Call:
    call = call.holding(without_echo(call.utterance))
    speech = call.utterance.speech
    turns = runs(speech, bridge=round(LEAD_IN_PAUSE * FRAME_RATE))
    if len(turns) != 2 or speech[: turns[1, 0]].sum() > LEAD_IN_SHARE * speech.sum():
        return call
    return call.cut(turns[1, 0] / FRAME_RATE - LEAD_IN_PAUSE / 2, inf)


def _of_others(password: Password, takes: list[Take[Call]], index: int) -> Voiceprint | None:
    """Of all the takes but one, if they hold its digits."""
    others = others_with_words(takes, index)
    return _voiceprint(password, others) if others else None


def _by_other_digits(password: Password, takes: list[Take[Call]]) -> list[Take[Call]]:
    """Each is searched with the digits of the others, and again once those have been cut."""
    trimmed = list(takes)
    for _ in range(2):
        for index, take in enumerate(takes):
            if guide := _of_others(password, trimmed, index):
                trimmed[index] = _trimmed(guide, take)
        if all(map(is_, trimmed, takes)):
            break
    return trimmed


def _by_common_part(password: Password, takes: list[Take[Call]]) -> list[Take[Call]]:
    """Each is searched with what the two most alike have in common."""
    name, aligner = cast(tuple[str, Aligner], aligner_of(takes[0].data.model))
    tracks = [aligner.track(take.data.of(name)) for take in takes[:COMPARED]]
    if not (common := common_stretches(tracks, len(takes) <= COMPARED)):
        return takes
    pair = [replace(takes[n], data=takes[n].data.cut(*times)) for n, times in common.items()]
    first, second = (_voiceprint(password, [take]) for take in pair)
    digits = takes[0].digits
    if not text_score(first, pair[1].data, Task.of(digits)) + digit_slack(digits) > LIKELY_WORDS:
        return takes
    # Each of the two is searched with the other, so that no take vouches for itself.
    both, guides = _voiceprint(password, pair), dict(zip(common, (second, first), strict=True))
    trimmed = [_trimmed(guides.get(index, both), take) for index, take in enumerate(takes)]
    return trimmed if _is_password(password, trimmed, takes) else takes


def _is_password(password: Password, trimmed: list[Take[Call]], takes: list[Take[Call]]) -> bool:
    """Any two sentences share a syllable or two. A password is in every take, and much of one.

    Takes that agreed better whole have lost a word, such as a faint first digit.
    """
    if all(map(is_, trimmed, takes)):
        return True
    cuts, wholes = (
        [take.data.utterance.speech_seconds for take in each] for each in (trimmed, takes)
    )
    if not any(cut >= PASSWORD_SHARE * whole for cut, whole in zip(cuts, wholes, strict=True)):
        return False
    after = _agreement(password, trimmed, COMPARED)
    before = sum(_agreement(password, takes, COMPARED))
    return min(after) > LIKELY_WORDS and sum(after) > max(before, 0)


def _voiceprint(password: Password, takes: Sequence[Take[Call]]) -> Voiceprint:
    model = word_scorers(takes[0].data.model, Task.of(takes[0].digits))
    return model.enroll(password, [Take(take.data.observe(model), take.digits) for take in takes])


def _trimmed(voiceprint: Voiceprint, take: Take[Call]) -> Take[Call]:
    call, task = take.data, Task.of(take.digits)
    search = search_in(voiceprint, call, take.digits)
    if not (search and search.answers):
        return take
    times = search.times(search.answers[0], search.answers[0])
    if not times or search.holds_other_digits():
        return take
    cut = call.cut(*times)
    gain = text_score(voiceprint, cut, task) - text_score(voiceprint, call, task)
    return Take(cut, take.digits) if cut.usable and gain > 0 else take
