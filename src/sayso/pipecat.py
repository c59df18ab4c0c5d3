"""A Pipecat processor that asks for a voice password, and keeps it from the transcriber.

password = VoicePassword(verifier)
pipeline = Pipeline([transport.input(), password, stt, ..., tts, transport.output()])
...
if await password.verify("ana"):
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

from sayso.audio.spectrum import RATE
from sayso.errors import InvalidInput, SaysoError, UnusableAudio, needs_extra
from sayso.policy.challenge import LIFETIME
from sayso.policy.decision import Decision
from sayso.policy.enrolment import RefusedEnrolment
from sayso.store import ProfileExists
from sayso.units import Seconds
from sayso.verifier import Profile, Result, Verifier
from sayso.verifier.stream import JITTER, PATIENCE, Stream

with needs_extra("pipecat"):
    from pipecat.frames.frames import (
        BotStartedSpeakingFrame,
        BotStoppedSpeakingFrame,
        CancelFrame,
        EndFrame,
        Frame,
        InputAudioRawFrame,
        InputDTMFFrame,
        TTSSpeakFrame,
    )
    from pipecat.processors.frame_processor import FrameDirection, FrameProcessor


@dataclass(frozen=True)
class Prompts:
    """What the bot says. The last three come before a question that is asked again."""

    phrase: str = "Please say your pass-phrase."
    digits: str = "Please say these digits, one at a time: {digits}."
    unheard: str = "Sorry, I did not hear that well."
    incomplete: str = "I heard only part of that, and I need all of it."
    again: str = "Once more, please."


@dataclass(frozen=True)
class Outcome:
    """True only if `status` is "accepted" or "enrolled".

    Otherwise it is "keypad", "locked", "too_many_tries", "timeout", "hangup", or the reason of an
    error, such as "unknown_profile" or "store_unavailable".
    """

    status: str
    result: Result | None = None  # of the last attempt

    def __bool__(self) -> bool:
        return self.status in ("accepted", "enrolled")


@dataclass(frozen=True)
class _Sound:
    pcm: bytes
    rate: int
    channels: int


class _Stopped(SaysoError):
    """The dialogue is over, for its `reason`."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, reason)


class VoicePassword(FrameProcessor):
    """Goes straight after the transport's input. While `verify` or `enroll` runs, the processors
    after it get silence in place of the caller; at other times it passes everything on.

    `tries` answers may go wrong, and a dialogue is given up after `time_limit` seconds.
    """

    def __init__(
        self,
        verifier: Verifier,
        *,
        tries: int = 3,
        time_limit: Seconds = 180,
        stop_keys: str = "0123456789*#",
        prompts: Prompts | None = None,
    ) -> None:
        super().__init__()
        self._verifier, self._tries, self._time_limit = verifier, tries, time_limit
        self._stop_keys, self._prompts = stop_keys, prompts or Prompts()
        self._heard: asyncio.Queue[_Sound | Frame] | None = None  # during a dialogue
        self._deadline = 0.0
        self._ended = False

    async def verify(
        self,
        name: str,
        *,
        security: str | None = None,
        learn: bool = True,
        reference: str | None = None,
        caller_id: str | None = None,
    ) -> Outcome:
        """Ask until the caller is accepted, or there is a reason to stop."""

        async def converse() -> Outcome:
            tries, remark, follows = self._tries, "", None
            profile = await asyncio.to_thread(self._claimed, name)
            if not profile.ready or profile.locked_until:
                return Outcome("locked" if profile.ready else "not_enrolled")
            while True:
                digits = await asyncio.to_thread(self._challenge, profile)
                stream = await self._ask(name, remark, digits)
                result = await asyncio.to_thread(
                    stream.verify,
                    security=security,
                    learn=learn,
                    follows=follows,
                    reference=reference,
                    caller_id=caller_id,
                )
                if result.accepted or result.retry_after:
                    return Outcome("accepted" if result.accepted else "locked", result)
                if result.decision is Decision.RETRY:
                    remark = self._apology(result.reason)
                else:
                    remark = self._prompts.again
                    follows = result.attempt if result.borderline else None
                tries -= not result.borderline  # A narrow miss earns a second utterance.
                if tries <= 0:
                    return Outcome("too_many_tries", result)

        return await self._hold(converse)

    async def enroll(
        self, name: str, kind: Literal["phrase", "digits"] = "phrase", *, consent: str | None = None
    ) -> Outcome:
        """Begin an enrolment, or go on with one, and ask for takes until it is whole."""

        async def converse() -> Outcome:
            with suppress(ProfileExists):
                await asyncio.to_thread(self._verifier.create, name, kind, consent=consent)
            profile = await asyncio.to_thread(self._verifier.profile, name)
            if not profile.takes_needed:
                return Outcome("profile_exists")
            tries, remark = self._tries, ""
            while tries > 0:
                stream = await self._ask(name, remark, profile.next_group)
                try:
                    profile, remark = await asyncio.to_thread(stream.enroll), ""
                except (UnusableAudio, RefusedEnrolment) as error:
                    tries, remark = tries - 1, self._apology(error.reason)
                    profile = await asyncio.to_thread(self._verifier.profile, name)
                if not profile.takes_needed:
                    return Outcome("enrolled")
            return Outcome("too_many_tries")

        return await self._hold(converse)

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        self._ended |= isinstance(frame, EndFrame | CancelFrame)
        if self._heard and isinstance(frame, InputAudioRawFrame):
            self._heard.put_nowait(_Sound(frame.audio, frame.sample_rate, frame.num_channels))
            frame.audio = bytes(len(frame.audio))  # A transcriber that gets nothing disconnects.
        elif self._heard:
            self._heard.put_nowait(frame)
        await self.push_frame(frame, direction)

    async def _hold(self, converse: Callable[[], Awaitable[Outcome]]) -> Outcome:
        """Have the caller's audio to ourselves, for one dialogue."""
        if self._heard:
            raise InvalidInput("the caller is being asked for a password already")
        self._heard = asyncio.Queue()
        self._deadline = asyncio.get_running_loop().time() + self._time_limit
        try:
            return await converse()
        except InvalidInput:
            raise
        except SaysoError as error:
            return Outcome(error.reason)
        finally:
            self._heard = None

    async def _ask(self, name: str, remark: str, digits: str | None) -> Stream:
        """Speak, and listen once the bot has stopped. If it speaks again, listen anew."""
        if self._ended:
            raise _Stopped("hangup")
        prompts = self._prompts
        question = prompts.digits.format(digits=", ".join(digits)) if digits else prompts.phrase
        await self.push_frame(TTSSpeakFrame(f"{remark} {question}".strip(), False))
        open_stream = partial(Stream, self._verifier, name, prompt=digits)
        stream: Stream | None = None
        listening = False
        while True:
            patience = (stream.patience if stream else PATIENCE) + JITTER if listening else None
            match await self._hear(patience):
                case None:
                    return stream or await asyncio.to_thread(open_stream, RATE)
                case BotStartedSpeakingFrame():
                    stream, listening = None, False
                case BotStoppedSpeakingFrame():
                    listening = True
                case _Sound(pcm, rate, channels) if listening:
                    stream = stream or await asyncio.to_thread(open_stream, rate)
                    if channels != 1 or rate != stream.rate:
                        raise InvalidInput("the transport must give mono audio, at one rate")
                    if stream.feed(pcm):
                        return stream

    async def _hear(self, patience: Seconds | None) -> _Sound | Frame | None:
        """None if nothing comes for so long."""
        assert self._heard
        left = self._deadline - asyncio.get_running_loop().time()
        try:
            async with asyncio.timeout(min(left, patience or left)):
                heard = await self._heard.get()
        except TimeoutError:
            heard = None
        if isinstance(heard, EndFrame | CancelFrame):
            raise _Stopped("hangup")
        if isinstance(heard, InputDTMFFrame) and heard.button.value in self._stop_keys:
            raise _Stopped("keypad")
        if left <= 0 or (heard is None and left <= (patience or left)):
            raise _Stopped("timeout")
        return heard

    def _claimed(self, name: str) -> Profile:
        with self._verifier.counting_unknown():
            return self._verifier.profile(name)

    def _challenge(self, profile: Profile) -> str | None:
        if profile.kind != "digits":
            return None
        return self._verifier.challenge(profile.name, valid_for=LIFETIME).digits

    def _apology(self, reason: str) -> str:
        return self._prompts.incomplete if reason == "incomplete" else self._prompts.unheard
