"""How much longer to wait, when a live caller pauses."""

from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from sayso.audio import Audio, Utterance
from sayso.audio.echo import without_echo
from sayso.backend.backend import SPEAKER
from sayso.engine.call import Call
from sayso.engine.encoder import without_encoder
from sayso.engine.judging import Task
from sayso.engine.model import Model, Voiceprint
from sayso.engine.spotting import LIKELY_WORDS, spot, text_score
from sayso.errors import SaysoError, UnusableAudio
from sayso.store import Kind, site
from sayso.units import Seconds
from sayso.verifier.caller import cached_templates, renew_voiceprint
from sayso.verifier.inputs import profile_name
from sayso.verifier.state import State
from sayso.verifier.verifier import Verifier

# Callers reach about -22 dBFS in their loudest half second, and an echo of the prompt is 12 dB or
# more under that. It may hold the very digits, and only a louder voice will show what it was.
FAINT = 10 ** (-31 / 10) / 5  # -31 dBFS, on the scale of `power_spectrum`
LOUD_FRAMES = 50
GUESSER = 0.0  # a speaker score, under which a stranger is the likelier
# With no voiceprint, less speech than this may be a "hello?".
LEAST_PHRASE: Seconds = 0.75
LEAST_DIGIT: Seconds = 0.2


class Progress(Enum):
    """What has been heard so far."""

    FAINT = auto()  # perhaps only an echo
    OTHER = auto()  # other words, or a part of the password
    LIKELY = auto()  # the password, as far as one can tell
    SAID = auto()
    GUESSED = auto()  # the pass-phrase, by a stranger, whom a quick answer would tell so


@dataclass(frozen=True)
class Listener:
    """Listens for one caller's password. It never touches the store once it is made."""

    model: Model
    prompt: str
    voiceprint: Voiceprint | None = None
    enrolling: bool = True  # so the words may be new ones

    @staticmethod
    def of(verifier: Verifier, name: str, prompt: str) -> "Listener":
        """What is wrong with the name or the store comes out when the call is judged."""
        model = without_encoder(verifier.model)
        with suppress(SaysoError):
            name = profile_name(name)
            state = State.from_bytes(verifier.store.view(name)[0], verifier.store.clock())
            if state.active and state.active.password.kind == ("digits" if prompt else "phrase"):
                return Listener(model, prompt, _voiceprint(verifier, name), bool(state.draft))
        return Listener(model, prompt)

    def assess(self, audio: Audio) -> Progress:
        try:
            call = Call.read(self.model, audio)
        except UnusableAudio:
            return Progress.OTHER
        if self.voiceprint:
            progress = self._by_words(self.voiceprint, call)
            if not self.enrolling or progress is Progress.FAINT:
                return progress
        if _is_faint(call.utterance):
            return Progress.FAINT
        spoken = without_echo(call.utterance).speech_seconds
        return Progress.LIKELY if self.may_hold(spoken) else Progress.OTHER

    def may_hold(self, spoken: Seconds) -> bool:
        """Whether so much speech is enough for a password, whatever its words."""
        return spoken >= (LEAST_DIGIT * len(self.prompt) or LEAST_PHRASE)

    def _by_words(self, voiceprint: Voiceprint, call: Call) -> Progress:
        task = Task.of(self.prompt)
        found = spot(voiceprint, call, task)
        text = text_score(voiceprint, found.answer, task)
        if _is_faint(found.answer.utterance):
            return Progress.FAINT
        if found.is_part or not text > LIKELY_WORDS:
            return Progress.OTHER
        if not self.prompt:
            measures = self.model.measure(voiceprint, found.answer.observe())
            if self.model.backend.scores(task.kind, measures)[SPEAKER] < GUESSER:
                return Progress.GUESSED
        return Progress.SAID if text >= 0 else Progress.LIKELY


def _voiceprint(verifier: Verifier, name: str) -> Voiceprint:
    """Without a lock, unless a template has to be rebuilt."""
    model = verifier.model
    digests = {key: model.scorers[key].digest for key in without_encoder(model).scorers}
    records = site.read_records(verifier.store, [name], Kind.VOICEPRINT, [*digests.values()])
    templates = cached_templates(model, records[name])
    if templates.keys() == digests.keys():
        return Voiceprint(templates)
    return renew_voiceprint(verifier.store, name, model)


def _is_faint(utterance: Utterance) -> bool:
    """By its loudest half second of speech, so that an echo before it does not count."""
    energy = np.sort(utterance.power[utterance.speech].sum(axis=1))
    return not len(energy) or float(energy[-LOUD_FRAMES:].mean()) < FAINT
