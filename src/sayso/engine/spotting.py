"""Finding the password in a call, so that `judge` hears that stretch and nothing else.

The stretch is chosen by the words and the loudness, and never by the voice. Of several sayings it
is the first, so that a call is one try however many it holds.
"""

from dataclasses import dataclass, replace
from functools import cache, partial

from sayso.audio.reading import naming
from sayso.backend.backend import SPEAKER, TEXT
from sayso.backend.cohort import NO_COHORT, Cohort
from sayso.backend.fusion import Fusion, factors
from sayso.engine.call import Call
from sayso.engine.judging import Judgement, Task, judge
from sayso.engine.model import Model, Voiceprint
from sayso.errors import UnusableAudio
from sayso.policy.decision import WRONG_TEXT
from sayso.scorers.aligner import Aligner
from sayso.units import Seconds
from sayso.words.faults import lacks_a_word
from sayso.words.search import Saying, Search

# More talk than this around a password is not a caller's manner. It would give a recording of the
# owner's conversation, or a list of guesses, many chances.
MAX_OTHER_SPEECH: Seconds = 5.0

# Calibrated scores, in nats.
LIKELY_WORDS = -2.0  # a text score that the right words reach in nearly any voice
CUT_BONUS = 1.5  # how much worse than the whole call a stretch may score, and still be chosen
STRANGER = -2.0  # a speaker score that an owner reaches on half a password


@dataclass(frozen=True)
class Spot:
    """What a call holds of the password."""

    answer: Call  # the stretch to judge: the whole call, if there is no better
    sayings: Call  # the same, with any later sayings
    is_part: bool = False  # the call holds only the password's start or end
    is_buried: bool = False  # it holds the password among other digits, or in long talk


def spot(voiceprint: Voiceprint, call: Call, task: Task) -> Spot:
    """Only the scorers that hear words are run. A clean call stays whole."""
    whole = Spot(call, call)
    search = None if task.kind == "free" else search_in(voiceprint, call, task.prompt)
    if search is None:
        return whole
    text = cache(partial(text_score, voiceprint, task=task))

    def cut(first: Saying, last: Saying) -> Call:
        times = search.times(first, last)
        return call.cut(*times) if times else call

    if search.is_part() and text(call) < call.model.backend.thresholds[TEXT].standard:
        return Spot(call, call, is_part=True)
    if not search.answers:
        # Or else a fault outside a wrong password would make it a free try.
        if search.best and not call.usable:
            return Spot(cut(search.best, search.best), call)
        return whole
    first = search.answers[0]
    found = Spot(cut(first, first), cut(first, search.answers[-1]))
    if found.answer is call:
        return whole
    if search.other_speech > MAX_OTHER_SPEECH or search.holds_other_digits():
        return Spot(call, call, is_buried=True)
    if len(search.answers) > 1 and text(call) > LIKELY_WORDS:
        return found  # the whole would be aligned on its best saying
    if text(found.answer) < max(LIKELY_WORDS, text(call) - CUT_BONUS) and call.usable:
        return whole
    return found


def judge_spot(
    voiceprint: Voiceprint, found: Spot, task: Task, cohort: Cohort = NO_COHORT
) -> Judgement:
    """As `judge`, but raise `UnusableAudio` for a call that must be asked for again."""
    call = found.answer
    call.check()
    judgement = judge(call.model, voiceprint, call.observe(), task, cohort)
    faults = {name.partition(".")[2]: value for name, value in judgement.measures.items()}
    is_part = found.is_part or (lacks_a_word(faults) and judgement.scores[TEXT] >= 0)
    # A retry is a free try, and this one would tell a stranger that he has guessed half a phrase.
    if is_part and (task.prompt or judgement.scores[SPEAKER] > STRANGER):
        with naming(call.source):
            raise UnusableAudio("only a part was heard; please say all of it again", "incomplete")
    if found.is_buried:
        text = min(judgement.scores[TEXT], judgement.marks[TEXT] + LIKELY_WORDS)
        scores = judgement.scores | {TEXT: text}
        return replace(judgement, scores=scores, verdict=WRONG_TEXT, learned=None)
    return judgement


def aligner_of(model: Model) -> tuple[str, Aligner] | None:
    """The first scorer that has word HMMs, with its name."""
    scorers = model.scorers.items()
    return next(((name, each) for name, each in scorers if isinstance(each, Aligner)), None)


def search_in(voiceprint: Voiceprint, call: Call, prompt: str) -> Search | None:
    """None if the voiceprint has no models of these words."""
    if (found := aligner_of(call.model)) is None:
        return None
    name, aligner = found
    template, features = voiceprint.templates[name].current, call.of(name)
    words, ratios = aligner.words(template), partial(aligner.state_ratios, template, features)
    return Search(words, aligner.track(features), prompt, ratios) if words.knows(prompt) else None


def text_score(voiceprint: Voiceprint, call: Call, task: Task) -> float:
    """Only the scorers that it rests on are run, and so no encoder."""
    model = word_scorers(call.model, task)
    measures = model.measure(voiceprint, call.observe(model), task.prompt)
    return float(_text_fusion(model, task)(measures)[TEXT])


def word_scorers(model: Model, task: Task) -> Model:
    """With the scorers that find and check words, and no others."""
    used, scorers = _text_fusion(model, task).scorers, model.scorers.items()
    return model.only([name for name, each in scorers if name in used or isinstance(each, Aligner)])


def _text_fusion(model: Model, task: Task) -> Fusion:
    """The sums that lead to the text score."""
    fusion, needed, sums = model.backend.fusions[task.kind], {TEXT}, {}
    for name, weights in reversed(fusion.sums.items()):
        if name in needed:
            sums[name] = weights
            needed.update(factor for term in weights for factor in factors(term))
    return Fusion(dict(reversed(sums.items())), fusion.gates)
