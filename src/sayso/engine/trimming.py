"""Finding the password in enrolment takes, where there is no voiceprint yet to look for.

The password is what the takes have in common. A cut is kept only if it makes the words agree
better, so clean takes, and takes of free speech, stay as they are.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from operator import is_
from typing import cast

from sayso.audio.echo import without_echoes
from sayso.engine.call import Call
from sayso.engine.judging import Task
from sayso.engine.model import Voiceprint
from sayso.engine.spotting import LIKELY_WORDS, aligner_of, search_in, text_score, word_scorers
from sayso.errors import UnusableAudio
from sayso.scorers.aligner import Aligner
from sayso.words.common import common_stretches
from sayso.words.password import Password, Take

COMPARED = 4  # takes, of which every two are searched for what they have in common


def trim_takes(password: Password, takes: Sequence[Take[Call]]) -> list[Take[Call]]:
    """The takes, without the echoes, fillers and repetitions around the password."""
    found = zip(takes, without_echoes([take.data.utterance for take in takes]), strict=True)
    trimmed = [replace(take, data=take.data.holding(heard)) for take, heard in found]
    if len(takes) > 1 and aligner_of(takes[0].data.model):
        with suppress(UnusableAudio):  # a take that is too short is for the enrolment to refuse
            return (_digit_takes if password.kind == "digits" else _phrase_takes)(password, trimmed)
    return trimmed


def _digit_takes(password: Password, takes: list[Take[Call]]) -> list[Take[Call]]:
    """Each is searched with the digits of the others, and again once those have been cut."""
    trimmed = list(takes)
    for _ in range(2):
        for index, take in enumerate(takes):
            others = [*trimmed[:index], *trimmed[index + 1 :]]
            if set(take.digits) <= {digit for other in others for digit in other.digits}:
                trimmed[index] = _trimmed(_voiceprint(password, others), take)
        if all(map(is_, trimmed, takes)):
            break
    return trimmed


def _phrase_takes(password: Password, takes: list[Take[Call]]) -> list[Take[Call]]:
    """Each is searched with what the two most alike have in common."""
    name, aligner = cast(tuple[str, Aligner], aligner_of(takes[0].data.model))
    tracks = [aligner.track(take.data.of(name)) for take in takes[:COMPARED]]
    if not (common := common_stretches(tracks, len(takes) <= COMPARED)):
        return takes
    pair = [Take(takes[index].data.cut(*times)) for index, times in common.items()]
    first, second = (_voiceprint(password, [take]) for take in pair)
    if not text_score(first, pair[1].data, Task()) > LIKELY_WORDS:
        return takes
    # Each of the two is searched with the other, so that no take vouches for itself.
    both, guides = _voiceprint(password, pair), dict(zip(common, (second, first), strict=True))
    return [_trimmed(guides.get(index, both), take) for index, take in enumerate(takes)]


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
