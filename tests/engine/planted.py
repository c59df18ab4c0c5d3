"""A model whose scores can be worked out by hand: a voice is a point, and words are a label."""

from dataclasses import dataclass
from math import dist

import numpy as np

from sayso.backend.backend import Backend
from sayso.backend.fusion import Fusion
from sayso.backend.thresholds import Threshold
from sayso.engine.model import Model
from sayso.scorers.base import Scorer
from sayso.words.password import Take

PERFECT = 20.0  # a voice's score against itself, from which the squared distance is taken


@dataclass(frozen=True)
class Point:
    voice: tuple[float, float]
    words: frozenset[str]


def said(x, y=0.0, words="open sesame", digits=""):
    return Take({"planted": Point((x, y), frozenset([words]))}, digits)


def scoring(speaker):
    """A take that scores `speaker` against a voice at the origin."""
    return said((PERFECT - speaker) ** 0.5)


def _mean(points):
    voice = tuple(np.mean([point.voice for point in points], axis=0))
    return Point(voice, frozenset().union(*(point.words for point in points)))


@dataclass(frozen=True)
class PlantedScorer(Scorer[Point, Point, Point], kind="planted"):
    def extract(self, utterance):
        raise NotImplementedError("tests plant the features")

    def enroll(self, password, takes):
        return _mean([take.data for take in takes])

    def summarise(self, enrolled, take):
        return take.data

    def adapt(self, enrolled, learned):
        return _mean([enrolled] * 3 + list(learned))

    def compare(self, template, call, prompt="", cohort=None):
        words = 10.0 if call.words <= template.words else -8.0
        return {"voice": PERFECT - dist(template.voice, call.voice) ** 2, "words": words}


def planted_model(learn_margin=2.0):
    """It accepts a voice from 2 at 1%, and from 5 at 0.1%."""
    fusion = Fusion({"speaker": {"planted.voice": 1.0}, "text": {"planted.words": 1.0}})
    thresholds = {"speaker": Threshold(2.0, 3.0, agree=-2), "text": Threshold(0.0, agree=-2)}
    backend = Backend({"phrase": fusion, "digits": fusion}, thresholds, learn_margin)
    return Model({"planted": PlantedScorer()}, backend)
