"""Short ways to enrol and score with a model, and to move its thresholds."""

from dataclasses import replace

from sayso import examples
from sayso.audio import read_utterance
from sayso.backend.thresholds import Threshold
from sayso.engine.judging import Task, judge
from sayso.words.password import Password, Take


def features(model, source):
    return model.extract(read_utterance(source))


def phrases(model, *numbers, voice="ana"):
    return [Take(features(model, examples.phrase(voice, number))) for number in numbers]


def enrol_ana(model):
    return model.enroll(Password(), phrases(model, 1, 2, 3))


def judged(model, voiceprint, call, prompt="", **options):
    return judge(model, voiceprint, call, Task.of(prompt, **options))


def with_thresholds(model, learn_margin=None, **thresholds):
    """Each is a `Threshold`, or one value for every level."""
    given = {n: t if isinstance(t, Threshold) else Threshold(t) for n, t in thresholds.items()}
    margin = model.backend.learn_margin if learn_margin is None else learn_margin
    marks = model.backend.thresholds | given
    return replace(model, backend=replace(model.backend, thresholds=marks, learn_margin=margin))
