"""One live call whose token has been spent: listen, judge, and store the outcome."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from sayso.audio.spectrum import RATE
from sayso.server.call_shapes import CallPlan, EnrolmentOutcome, Outcome
from sayso.server.monitoring import RESULT_SECONDS, note_decision
from sayso.server.problems import Problem, Refusal, describe
from sayso.server.shapes import DecisionOptions
from sayso.server.wire import BrokenFrame, Event, Hangup, Press, Sound
from sayso.store.audit import acting
from sayso.store.calls import LONGEST_CALL, CallRecord, CallState, end_call, revise_call
from sayso.units import Seconds
from sayso.verifier import Conversation, Verifier
from sayso.verifier.stream import JITTER, PATIENCE, Stream

MAX_PRESSES = 64  # that a call reports: the last ones


class ShuttingDown(Refusal):
    def __init__(self) -> None:
        super().__init__("the server is stopping; try again shortly", "shutting_down", 503)


class LiveCall:
    def __init__(self, verifier: Verifier, call: CallRecord) -> None:
        self._verifier, self._id, self._key_id = verifier, call.id, call.key_id
        self._plan = CallPlan.model_validate_json(call.request)
        self._keypad = ""
        self._timer: asyncio.Timeout | None = None  # while listening
        self._cut_off = False

    async def run(self, events: AsyncIterator[Event]) -> CallState:
        """However this ends, the outcome is stored, and an error is then raised again."""
        with acting(self._key_id):
            try:
                stream = await self._listen(events)
                if self._interrupted:
                    await asyncio.to_thread(self._give_up, CallState.INTERRUPTED)
                    return CallState.INTERRUPTED
                with RESULT_SECONDS.time():
                    await asyncio.to_thread(self._conclude, stream)
            except Exception as error:
                await asyncio.to_thread(self._give_up, CallState.FAILED, describe(error))
                raise
        return CallState.DONE

    def cut_off(self) -> None:
        """Make the call fail now, unless it is being judged already."""
        self._cut_off = True
        if self._timer and not self._timer.expired():
            self._timer.reschedule(0)

    @property
    def _interrupted(self) -> bool:
        return any(key in self._plan.stop_keys for key in self._keypad)

    @property
    def _options(self) -> dict[str, Any]:
        return self._plan.model_dump(include=set(DecisionOptions.model_fields))

    async def _listen(self, events: AsyncIterator[Event]) -> Stream | Conversation:
        stream: Stream | Conversation | None = None
        clock = asyncio.get_running_loop().time
        cutoff, deadline = clock() + LONGEST_CALL, clock() + PATIENCE
        try:
            with suppress(TimeoutError):  # The line has stopped sending.
                async with asyncio.timeout_at(0 if self._cut_off else deadline) as self._timer:
                    async for sound in self._sounds(events):
                        stream = stream or await asyncio.to_thread(self._open, sound.rate)
                        if stream.rate != sound.rate:
                            raise BrokenFrame("the stream changed its rate")
                        if self._cut_off or (stream.feed(sound.pcm) and await self._ends(stream)):
                            break
                        wanted = min(clock() + stream.patience + JITTER, cutoff)
                        if abs(wanted - deadline) > JITTER / 4:  # not for every frame: it is dear
                            self._timer.reschedule(deadline := wanted)
        finally:
            self._timer = None
        if self._cut_off:
            raise ShuttingDown
        return stream or await asyncio.to_thread(self._open, RATE)

    async def _sounds(self, events: AsyncIterator[Event]) -> AsyncIterator[Sound]:
        """Until the caller hangs up, or presses a key that stops the call."""
        async for event in events:
            match event:
                case Sound():
                    yield event
                case Press(key):
                    self._keypad = (self._keypad + key)[-MAX_PRESSES:]
                    if self._interrupted:
                        return
                case Hangup():
                    return
                case _:
                    raise BrokenFrame("the stream started again")

    async def _ends(self, stream: Stream | Conversation) -> bool:
        return isinstance(stream, Stream) or await asyncio.to_thread(self._look, stream)

    def _look(self, conversation: Conversation) -> bool:
        if not (ended := conversation.look()):
            self._report(conversation.speech_needed)
        return ended

    def _report(self, speech_needed: Seconds) -> None:
        plan = self._plan.model_copy(update={"speech_needed": speech_needed})
        revise_call(self._verifier.store, self._id, plan.model_dump_json())

    def _open(self, rate: int) -> Stream | Conversation:
        plan = self._plan
        if plan.speech_needed is not None:
            gather = None if plan.action == "verify" else plan.speech_needed
            return Conversation(
                self._verifier, plan.profile, rate, gather=gather, pause=plan.pause, **self._options
            )
        return Stream(self._verifier, plan.profile, rate, prompt=plan.prompt, pause=plan.pause)

    def _conclude(self, stream: Stream | Conversation) -> None:
        plan, speech_needed = self._plan, 0.0
        if plan.action == "verify":
            options = self._options if isinstance(stream, Stream) else {}
            result = stream.verify(**options)
            note_decision(result)
            outcome = Outcome(result=result)
        else:
            profile = stream.enroll() if plan.action == "enroll" else stream.vouch()
            speech_needed = profile.speech_needed
            outcome = Outcome(
                enrolment=EnrolmentOutcome(ready=profile.ready, takes_needed=profile.takes_needed)
            )
        if isinstance(stream, Conversation):
            self._report(speech_needed)
        self._record(CallState.DONE, outcome)

    def _give_up(self, state: CallState, problem: Problem | None = None) -> None:
        """The verifier has judged nothing, so the audit log is told why."""
        plan, reason = self._plan, problem.reason if problem else "keypad"
        try:
            self._verifier.note_call(
                plan.profile, reason, reference=plan.reference, caller_id=plan.caller_id
            )
        finally:
            self._record(state, Outcome(problem=problem))

    def _record(self, state: CallState, outcome: Outcome) -> None:
        outcome.keypad = self._keypad
        end_call(self._verifier.store, self._id, state, outcome.model_dump_json())
