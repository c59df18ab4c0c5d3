"""Judging a call: score it, decide, and learn from it. Every interface comes here."""

from dataclasses import dataclass, replace
from typing import Any

from sayso.backend.backend import SPEAKER, Backend, Scores, TaskKind
from sayso.backend.cohort import NO_COHORT, Cohort
from sayso.backend.spread import gain
from sayso.backend.thresholds import STANDARD, Security
from sayso.engine.encoder import ENCODER, NETWORK, READY
from sayso.engine.model import Model, Observation, Voiceprint
from sayso.policy.conversation import allowance
from sayso.policy.decision import Verdict, add_evidence, decide, is_borderline
from sayso.policy.learning import Evidence, may_learn
from sayso.scorers.base import Measures
from sayso.units import Seconds
from sayso.words.password import Take

SAME_VOICE = 0.75  # a cosine of the built-in network that two people's voiceprints seldom reach


@dataclass(frozen=True)
class Task:
    """What is asked of a call. Its kind names the scores that must pass."""

    kind: TaskKind = "phrase"
    prompt: str = ""  # the digits to say
    security: Security = STANDARD
    learn: bool = False
    first: Scores | None = None  # of a borderline utterance that this one adds to
    speech: Seconds = 0.0  # in a call of free speech, whose score allows for its length

    @staticmethod
    def of(prompt: str, **options: Any) -> "Task":
        """To say the digits of `prompt`, or else the pass-phrase."""
        return Task("digits" if prompt else "phrase", prompt, **options)


@dataclass(frozen=True)
class Judgement:
    measures: Measures
    scores: Scores
    marks: Scores  # that the scores had to reach
    verdict: Verdict
    learned: Voiceprint | None = None  # with the call as a take, if it passed every gate

    @property
    def borderline(self) -> bool:
        return is_borderline(self.scores, self.marks)


def judge(
    model: Model, voiceprint: Voiceprint, call: Observation, task: Task, cohort: Cohort = NO_COHORT
) -> Judgement:
    """`cohort` must not hold the caller whose voiceprint this is."""
    cohort = _without_own_voice(model, voiceprint, cohort)
    backend, measures = model.backend, model.measure(voiceprint, call, task.prompt, cohort)
    if task.speech:
        scores = _free_speech_scores(backend, measures, task.speech, cohort)
    else:
        scores = backend.scores(task.kind, measures)
    if task.first:
        scores = add_evidence(task.first, scores)
    marks = backend.pass_marks(task.kind, task.security)
    found = Judgement(measures, scores, marks, decide(scores, marks))

    if not task.learn or task.first or not found.verdict.accepted:
        return found
    learn_mark = backend.thresholds[SPEAKER].standard + backend.learn_margin
    if not may_learn(scores[SPEAKER], marks[SPEAKER], learn_mark, voiceprint.recent):
        return found
    # The enrolment alone must accept it too, so that no small steps can lead to another voice.
    anchor = found
    if voiceprint.has_learned:
        anchor = judge(model, voiceprint.enrolled, call, replace(task, learn=False), cohort)
    if not anchor.verdict.accepted:
        return found
    evidence = Evidence(scores[SPEAKER], anchor.scores[SPEAKER])
    return replace(found, learned=model.adapt(voiceprint, Take(call, task.prompt), evidence))


def _without_own_voice(model: Model, voiceprint: Voiceprint, cohort: Cohort) -> Cohort:
    """One person may have any number of profiles, as whoever tries sayso out soon does."""
    if not (cohort.samples and NETWORK in model.scorers):
        return cohort
    own = model.scorers[NETWORK].vectors(voiceprint.templates[NETWORK].enrolled)["narrow"]
    return cohort.without(*cohort[f"{NETWORK}.narrow"].nearer_than(SAME_VOICE, own))


def _free_speech_scores(
    backend: Backend, measures: Measures, speech: Seconds, cohort: Cohort
) -> Scores:
    """The fusion and the allowance were fitted on the built-in network, so the encoder's cosine is
    first brought to that network's spread.
    """
    built_in, blended = cohort[f"{NETWORK}.narrow"], measures.get(READY, 0.0)
    if blended:
        name, scale = f"{ENCODER}.whitened", gain(cohort[f"{ENCODER}.narrow"], built_in)
        measures = measures | {name: scale * measures[name]}
    scores = backend.scores("free", measures)
    scores[SPEAKER] += allowance(speech, len(built_in), measures[f"{NETWORK}.doubt"], blended)
    return scores
