"""Free speech that is still arriving: listen until there is enough, and no longer."""

from threading import RLock
from typing import Any

import numpy as np

from sayso.audio import Audio
from sayso.audio.endpoint import Endpointer
from sayso.audio.excerpt import Excerpt
from sayso.audio.sound import check_layout
from sayso.engine.conversation import read_speech
from sayso.errors import UnusableAudio
from sayso.policy.conversation import LOOKS, Look
from sayso.policy.decision import MORE_SPEECH
from sayso.units import Ints, Seconds
from sayso.verifier.answers import Profile, Result
from sayso.verifier.stream import checked_pause, pcm_bytes
from sayso.verifier.verifier import Verifier

LONGEST: Seconds = 90.0  # of listening
PAUSE: Seconds = 15.0  # without the caller's voice: long enough for an agent's turn
LEAST_STEP: Seconds = 0.5  # of audio between two counts of the speech


class Conversation:
    """The caller's side of a live call, for a free-speech profile.

    `feed` it, and `look` whenever that returns True, until it has `ended`; then `verify`. To
    `enroll` or `vouch` instead, give the seconds of speech to `gather`. `feed` is quick enough for
    an event loop; the others block. `options` are those of `Verifier.verify`.

    The first look that does not accept counts as a failure, so leaving then gains nothing. The
    whole call is one failure at most.
    """

    def __init__(
        self,
        verifier: Verifier,
        name: str,
        rate: int,
        *,
        gather: Seconds | None = None,
        pause: Seconds | None = None,
        **options: Any,
    ) -> None:
        check_layout(rate, channels=1)
        self.rate = rate
        self.ended = False
        self.speech_heard: Seconds = 0.0  # as of the last look
        self.patience = PAUSE if pause is None else checked_pause(pause)  # as in `Stream`
        self._verifier, self._name, self._gather, self._options = verifier, name, gather, options
        self._pcm = bytearray()
        self._ear = Endpointer(rate)
        self._voiced_at = self._counted_at = 0.0
        self._last = Look(0, 0)
        self._result: Result | None = None
        self._lock = RLock()  # A line may drop while a look is still running in its thread.

    @property
    def speech_needed(self) -> Seconds:
        """At least, before the next look can decide or the speech is gathered."""
        if self._result is not None:
            return 0.0
        wanted = LOOKS[self._last.stop][0] if self._gather is None else self._gather
        return max(round(wanted - self.speech_heard, 2), 0.0)

    def feed(self, pcm: bytes | memoryview | Ints) -> bool:
        """Add mono 16-bit PCM, of any length, and say whether it is time to `look`."""
        chunk, ear = pcm_bytes(pcm), self._ear
        if self.ended:
            return True
        chunk = chunk[: 2 * round(LONGEST * self.rate) - len(self._pcm)]
        self._pcm += chunk
        ear.push(chunk)
        while not self.ended and ear.advance():
            if ear.spoken:
                self._voiced_at = ear.elapsed - ear.quiet
            silence = max(self.patience, 0 if self._voiced_at else PAUSE)
            self.ended = ear.elapsed - self._voiced_at >= silence
        self.ended |= len(self._pcm) >= 2 * round(LONGEST * self.rate)
        step = max(self.speech_needed, LEAST_STEP)
        has_spoken = self._voiced_at > self._counted_at
        return self.ended or (has_spoken and ear.elapsed - self._counted_at >= step)

    def look(self) -> bool:
        """Count the speech, judge it if there is enough, and say whether the call has ended."""
        with self._lock:
            if self.ended:
                return True
            self._counted_at = self._ear.elapsed
            speech = self._speech()
            if not isinstance(speech, Excerpt):
                return False
            self.speech_heard = speech.seconds
            if self._gather is not None:
                self.ended = speech.seconds >= self._gather
            elif look := self._last.next(speech.seconds):
                self._judge(speech, look)
            return self.ended

    def verify(self) -> Result:
        """The decision. If there is none yet, as at a hang-up, judge what has been heard."""
        with self._lock:
            if self._result is not None:
                return self._result
            return self._judge(self._speech(), Look(self._last.stop))

    def enroll(self) -> Profile:
        """As `Verifier.add_take`."""
        self.ended = True
        return self._verifier.add_take(self._name, self._audio())

    def vouch(self) -> Profile:
        """As `Verifier.vouch`."""
        self.ended = True
        return self._verifier.vouch(self._name, self._audio())

    def _judge(self, speech: Audio | Excerpt, look: Look) -> Result:
        result = self._verifier.verify(self._name, speech, look=look, **self._options)
        self._last = look
        if result.reason != MORE_SPEECH.reason:
            self._result, self.ended = result, True
        return result

    def _speech(self) -> Audio | Excerpt:
        """Audio that cannot be judged stays as it is, for the verifier to say why."""
        try:
            return read_speech(self._audio())
        except UnusableAudio:
            return self._audio()

    def _audio(self) -> Audio:
        pcm = bytes(self._pcm) or bytes(2 * self.rate)  # nothing is silence
        return Audio(np.frombuffer(pcm, "<i2", len(pcm) // 2), self.rate)
