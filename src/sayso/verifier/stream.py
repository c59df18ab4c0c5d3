"""Enrol or verify from audio that is still arriving."""

import numpy as np

from sayso.audio import MAX_SECONDS, Audio, read_utterance
from sayso.audio.endpoint import Endpointer
from sayso.audio.sound import check_layout
from sayso.errors import InvalidInput, UnusableAudio
from sayso.units import Ints, Seconds
from sayso.verifier.answers import Profile, Result
from sayso.verifier.listener import Listener, Progress
from sayso.verifier.verifier import Verifier
from sayso.words.password import parse_digits

PATIENCE: Seconds = 10.0  # for the caller to start
JITTER: Seconds = 1.0  # a line may fall this far behind before it is taken to be silent

# The silence that ends a stream. Digits get longer, to show that no others follow the prompt.
PHRASE_SAID: Seconds = 0.4
DIGITS_SAID: Seconds = 0.68
PHRASE_PAUSE: Seconds = 0.9  # after what is likely to be the password
DIGITS_PAUSE: Seconds = 1.7  # people stop to remember the next digit
HESITATION: Seconds = 2.5  # after anything else
MIN_PAUSE, MAX_PAUSE = 0.3, 5.0

LONGEST_SEARCHED: Seconds = 20.0  # of talk: searching more would hold up the event loop


def checked_pause(pause: Seconds) -> Seconds:
    if not MIN_PAUSE <= pause <= MAX_PAUSE:
        raise InvalidInput(f"pause must be from {MIN_PAUSE} to {MAX_PAUSE} s, not {pause}")
    return pause


def pcm_bytes(pcm: bytes | memoryview | Ints) -> bytes:
    chunk = pcm.data if isinstance(pcm, np.ndarray) else memoryview(pcm)
    if chunk.format not in ("B", "h", "<h") or chunk.ndim != 1:
        raise InvalidInput("a stream takes mono 16-bit PCM, as bytes or an int16 array")
    return chunk.tobytes()


class Stream:
    """One answer in a live call: `feed` it until it has ended, then `verify`, `enroll` or `vouch`.

    `prompt` is the digits that the caller was asked to say, on a digits profile. The stream ends
    soon after the password has been said, or else at a silence of `pause` seconds.

    `feed` is quick enough for an event loop; the constructor and the other methods block on the
    store. Call those early at a hang-up, and they judge what has been heard.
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
        longest = HESITATION if pause is None else checked_pause(pause)
        self.rate = rate
        self.ended = False
        self._verifier, self._name, self._prompt = verifier, name, prompt
        self._listener = Listener.of(verifier, name, parse_digits(prompt) if prompt else "")
        self._waits = dict.fromkeys(Progress, longest) | {
            Progress.SAID: min(DIGITS_SAID if prompt else PHRASE_SAID, longest),
            Progress.LIKELY: pause or (DIGITS_PAUSE if prompt else PHRASE_PAUSE),
        }
        self._endpointer = Endpointer(rate)
        self._progress = Progress.LIKELY
        self._assessed: Seconds = 0.0  # how much had been spoken when `_progress` was found
        self._answer = Audio(np.zeros(rate, np.int16), rate)  # so far, silence

    @property
    def patience(self) -> Seconds:
        """The silence that would end the stream, for lines that send nothing during silence."""
        ear = self._endpointer
        if not ear.spoken:
            return PATIENCE
        if ear.spoken == self._assessed:
            return self._waits[self._progress]
        return self._waits[
            Progress.LIKELY if self._listener.may_hold(ear.spoken) else Progress.OTHER
        ]

    def feed(self, pcm: bytes | memoryview | Ints) -> bool:
        """Add mono 16-bit PCM, of any length, and say whether the stream has ended."""
        chunk = pcm_bytes(pcm)
        if not self.ended:
            self._endpointer.push(chunk)
            self.ended = self._listen()
        return self.ended

    def verify(
        self,
        *,
        learn: bool = True,
        security: str | None = None,
        follows: str | None = None,
        reference: str | None = None,
        caller_id: str | None = None,
    ) -> Result:
        """As `Verifier.verify`. The prompt must be the profile's outstanding challenge."""
        return self._verifier.verify(
            self._name,
            self._finish(),
            challenge=self._prompt,
            learn=learn,
            security=security,
            follows=follows,
            reference=reference,
            caller_id=caller_id,
        )

    def enroll(self) -> Profile:
        """As `Verifier.add_take`."""
        return self._verifier.add_take(self._name, self._finish_take(), digits=self._prompt)

    def vouch(self) -> Profile:
        """As `Verifier.vouch`."""
        return self._verifier.vouch(self._name, self._finish_take(), digits=self._prompt)

    def _listen(self) -> bool:
        ear = self._endpointer
        while ear.advance():
            if ear.quiet >= self._waits[Progress.SAID] and ear.spoken != self._assessed:
                self._assess()
            if ear.quiet >= self._waits[self._progress] or ear.spoken > MAX_SECONDS:
                if self._take():
                    return True
            elif not ear.spoken and ear.elapsed >= PATIENCE:
                return True
        return False

    def _assess(self) -> None:
        """The voice may delay the end. It is then too late for another try to count."""
        ear = self._endpointer
        self._assessed = ear.spoken
        if self._progress is Progress.GUESSED:
            return
        if ear.spoken > LONGEST_SEARCHED:
            self._progress = Progress.LIKELY
        else:
            self._answer = Audio(ear.heard(), self.rate)
            self._progress = self._listener.assess(self._answer)

    def _take(self) -> bool:
        """Keep the sound that has just ended, and say whether it was the caller's answer."""
        if self._progress is not Progress.GUESSED:
            self._answer = Audio(self._endpointer.heard(), self.rate)
        self._endpointer.restart()
        self._assessed = 0.0
        if self._progress is Progress.SAID:
            return True
        try:
            read_utterance(self._answer)
        except UnusableAudio as error:  # The verifier says so, unless something better follows.
            return error.reason not in ("no_speech", "too_short")
        return True

    def _finish(self) -> Audio:
        if self._endpointer.spoken:
            self._take()
        self.ended = True
        return self._answer

    def _finish_take(self) -> Audio:
        if self._endpointer.spoken and not self._endpointer.quiet:
            raise UnusableAudio("the caller was cut off while speaking", "too_short")
        return self._finish()
