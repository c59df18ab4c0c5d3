"""Enrol or verify from audio that is still arriving."""

import numpy as np

from sayso.audio import MAX_SECONDS, Audio, Utterance, read_utterance
from sayso.audio.endpoint import Endpointer
from sayso.audio.sound import check_layout
from sayso.errors import InvalidInput, UnusableAudio
from sayso.units import Ints, Seconds
from sayso.verifier.answers import Profile, Result
from sayso.verifier.verifier import Verifier

PATIENCE: Seconds = 10.0  # for the caller to start
PHRASE_PAUSE: Seconds = 0.9  # of silence ends a pass-phrase
DIGITS_PAUSE: Seconds = 1.7  # people stop to remember the next digit
MIN_PAUSE, MAX_PAUSE = 0.3, 5.0


class Stream:
    """One utterance of a live call: `feed` it until it has ended, then `verify` or `enroll`.

    `prompt` is the digits that the caller was asked to say, on a digits profile. `feed` is quick
    enough for an event loop; the other two block on the store. Call them early at a hang-up, and
    they judge what has been heard.
    """

    def __init__(
        self,
        verifier: Verifier,
        name: str,
        rate: int,
        *,
        prompt: str | None = None,
        pause: Seconds | None = None,
    ) -> None:
        check_layout(rate, channels=1)
        if pause is None:
            pause = DIGITS_PAUSE if prompt else PHRASE_PAUSE
        if not MIN_PAUSE <= pause <= MAX_PAUSE:
            raise InvalidInput(f"pause must be from {MIN_PAUSE} to {MAX_PAUSE} s, not {pause}")
        self.rate = rate
        self.ended = False
        self._verifier, self._name, self._prompt, self._pause = verifier, name, prompt, pause
        self._endpointer = Endpointer(rate)
        self._answer: Audio | Utterance = Audio(np.zeros(rate, np.int16), rate)  # so far, silence

    @property
    def patience(self) -> Seconds:
        """The silence that would end the stream, for lines that send nothing during silence."""
        return self._pause if self._endpointer.spoken else PATIENCE

    def feed(self, pcm: bytes | memoryview | Ints) -> bool:
        """Add mono 16-bit PCM, of any length, and say whether the stream has ended."""
        chunk = pcm.data if isinstance(pcm, np.ndarray) else memoryview(pcm)
        if chunk.format not in ("B", "h", "<h") or chunk.ndim != 1:
            raise InvalidInput("a stream takes mono 16-bit PCM, as bytes or an int16 array")
        if not self.ended:
            self._endpointer.push(chunk.tobytes())
            self.ended = self._listen()
        return self.ended

    def verify(
        self, *, learn: bool = True, security: str | None = None, follows: str | None = None
    ) -> Result:
        """As `Verifier.verify`. The prompt must be the profile's outstanding challenge."""
        return self._verifier.verify(
            self._name,
            self._finish(),
            challenge=self._prompt,
            learn=learn,
            security=security,
            follows=follows,
        )

    def enroll(self) -> Profile:
        """As `Verifier.add_take`."""
        if self._endpointer.spoken and not self._endpointer.quiet:
            raise UnusableAudio("the caller was cut off while speaking", "too_short")
        return self._verifier.add_take(self._name, self._finish(), digits=self._prompt)

    def _listen(self) -> bool:
        ear = self._endpointer
        while ear.advance():
            if ear.quiet >= self._pause or ear.spoken > MAX_SECONDS:
                if self._take():
                    return True
            elif not ear.spoken and ear.elapsed >= PATIENCE:
                return True
        return False

    def _take(self) -> bool:
        """Keep the sound that has just ended, and say whether it was the caller's answer."""
        self._answer = Audio(self._endpointer.take(), self.rate)
        try:
            self._answer = read_utterance(self._answer)
        except UnusableAudio as error:  # The verifier says so, unless something better follows.
            return error.reason not in ("no_speech", "too_short")
        return True

    def _finish(self) -> Audio | Utterance:
        if self._endpointer.spoken:
            self._take()
        self.ended = True
        return self._answer
