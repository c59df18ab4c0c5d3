"""A recording on its way to be judged, with the features that have been needed so far."""

from dataclasses import dataclass, field
from typing import Any

from sayso.audio import Source, Utterance, check_quality
from sayso.audio.quality import check_speech
from sayso.audio.reading import naming, read_call
from sayso.audio.repair import repair
from sayso.engine.model import Model, Observation
from sayso.errors import UnusableAudio
from sayso.units import Seconds


@dataclass(eq=False)
class Call:
    """A recording, or a stretch of one. Each scorer's features are extracted when first needed."""

    model: Model
    utterance: Utterance
    start: Seconds = 0.0  # in the whole recording
    source: Source = ""  # for errors to name
    features: Observation = field(default_factory=dict)
    passed: bool = False  # the quality checks
    _cuts: dict[tuple[Seconds, Seconds], "Call"] = field(default_factory=dict)

    @staticmethod
    def read(
        model: Model,
        source: Source | Utterance,
        channel: str | None = None,
        encoding: str | None = None,
    ) -> "Call":
        """Its quality is not checked yet, since the fault may lie outside the password."""
        if isinstance(source, Utterance):
            call = Call(model, repair(source))
        else:
            heard = read_call(source, channel=channel, encoding=encoding)
            call = Call(model, repair(heard), source=source)
        with naming(call.source):
            check_speech(call.utterance)
        return call

    def observe(self, model: Model | None = None) -> Observation:
        """The features for all the scorers, or for those of `model`."""
        return {name: self.of(name) for name in (model or self.model).scorers}

    def of(self, scorer: str) -> Any:
        if scorer not in self.features:
            self.features[scorer] = self.model.scorers[scorer].extract(self.utterance)
        return self.features[scorer]

    def cut(self, start: Seconds, end: Seconds) -> "Call":
        times = round(start, 2), round(min(end, self.utterance.audio.seconds), 2)
        if times not in self._cuts:
            stretch = self.utterance.between(*times)
            self._cuts[times] = Call(self.model, stretch, self.start + times[0], self.source)
        return self._cuts[times]

    def holding(self, utterance: Utterance) -> "Call":
        """This call, with other audio if `utterance` is not its own."""
        is_own = utterance is self.utterance
        return self if is_own else Call(self.model, utterance, source=self.source)

    def check(self) -> None:
        """As `check_quality`."""
        if not self.passed:
            with naming(self.source):
                check_quality(self.utterance)
            self.passed = True

    @property
    def usable(self) -> bool:
        try:
            self.check()
        except UnusableAudio:
            return False
        return True
