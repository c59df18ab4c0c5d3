"""Finding the password in enrolment takes, where there is no voiceprint yet to look for.

The password is what the takes have in common. A cut is kept only if it makes the words agree
better, so clean takes, and takes of free speech, stay as they are.
"""

from collections.abc import Sequence
from contextlib import suppress

from sayso.audio.repair import without_echo
from sayso.engine.call import Call
from sayso.engine.judging import Task
from sayso.engine.model import Voiceprint
from sayso.engine.spotting import LIKELY_WORDS, aligner_of, search_in, text_score, word_scorers
from sayso.errors import UnusableAudio
from sayso.words.common import common_stretches
from sayso.words.password import Password, Take

COMPARED = 4  # takes, of which every two are searched for what they have in common


def drop_echo(call: Call) -> Call:
    trimmed = without_echo(call.utterance)
    return call if trimmed is call.utterance else Call(call.model, trimmed, source=call.source)


def trim_takes(password: Password, takes: Sequence[Take[Call]]) -> list[Take[Call]]:
    """The takes, without the fillers and repetitions around the password."""
    trimmed = list(takes)
    if len(takes) < 2 or not (found := aligner_of(takes[0].data.model)):
        return trimmed
    name, aligner = found
    with suppress(UnusableAudio):  # a take that is too short is for the enrolment to refuse
        if password.kind == "digits":
            for index, take in enumerate(takes):
                others = _voiceprint(password, [*trimmed[:index], *trimmed[index + 1 :]])
                trimmed[index] = _trimmed(others, take)
        else:
            tracks = [aligner.track(take.data.of(name)) for take in takes[:COMPARED]]
            if common := common_stretches(tracks, len(takes) <= COMPARED):
                pair = [Take(takes[index].data.cut(*times)) for index, times in common.items()]
                # Each of the two is searched with the other, so that no take vouches for itself.
                first, second = (_voiceprint(password, [take]) for take in pair)
                if text_score(first, pair[1].data, Task()) > LIKELY_WORDS:
                    both, guides = (
                        _voiceprint(password, pair),
                        dict(zip(common, (second, first), strict=True)),
                    )
                    trimmed = [_trimmed(guides.get(n, both), take) for n, take in enumerate(takes)]
    return trimmed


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
