"""The stream's side of a live call: spend its token, listen, judge, and store the outcome."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import TypeAlias

from sayso.audio.spectrum import RATE
from sayso.server.monitoring import RESULT_SECONDS, note_call, note_decision, note_error
from sayso.server.problems import Refusal, describe
from sayso.server.shapes import CallPlan, EnrolmentOutcome, Outcome
from sayso.server.wire import BrokenFrame, Event, Greeting, Hangup, Parser, Sound
from sayso.store.calls import LONGEST_CALL, CallRecord, CallState, claim_call, end_call
from sayso.units import Seconds
from sayso.verifier import Verifier
from sayso.verifier.stream import PATIENCE, Stream

GREETING_TIMEOUT: Seconds = 5.0
JITTER: Seconds = 1.0  # a line may fall this far behind before it is taken to be silent

Receive: TypeAlias = Callable[[], Awaitable[str | bytes | None]]  # None: the line has closed


class Switchboard:
    def __init__(self, verifier: Verifier, max_calls: int) -> None:
        self._verifier, self._room = verifier, max_calls

    async def answer(self, parser: Parser, receive: Receive) -> str:
        """See one connection through, whatever it sends. Return "done", or the reason why not."""
        ending = "overloaded"
        if self._room:
            self._room -= 1
            try:
                ending = await self._attend(_events(parser, receive))
            except Exception as error:
                note_error(error)
                ending = describe(error).reason
            finally:
                self._room += 1
        note_call(parser.adapter, ending)
        return ending

    async def _attend(self, events: AsyncIterator[Event]) -> str:
        call = await self._claim(events)
        plan = CallPlan.model_validate_json(call.request)
        try:
            stream = await self._listen(plan, events)
            with RESULT_SECONDS.time():
                await asyncio.to_thread(self._conclude, call, plan, stream)
        except Exception as error:
            outcome = Outcome(problem=describe(error))
            await asyncio.to_thread(self._record, call, CallState.FAILED, outcome)
            raise
        return CallState.DONE

    async def _claim(self, events: AsyncIterator[Event]) -> CallRecord:
        first = None
        with suppress(TimeoutError):
            first = await asyncio.wait_for(anext(events), GREETING_TIMEOUT)
        if isinstance(first, Greeting) and (
            call := await asyncio.to_thread(claim_call, self._verifier.store, first.token)
        ):
            return call
        raise Refusal("a stream must start with an unused token", "unauthorized", 401)

    async def _listen(self, plan: CallPlan, events: AsyncIterator[Event]) -> Stream:
        """Until the utterance ends, the caller hangs up, or the line stops sending."""
        clock = asyncio.get_running_loop().time
        cutoff, deadline = clock() + LONGEST_CALL, clock() + PATIENCE
        stream = None
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline) as timer:
                async for event in events:
                    if isinstance(event, Hangup):
                        break
                    if not isinstance(event, Sound) or (stream and stream.rate != event.rate):
                        raise BrokenFrame("the stream started again, or changed its rate")
                    stream = stream or self._open(plan, event.rate)
                    if stream.feed(event.pcm):
                        break
                    wanted = min(clock() + stream.patience + JITTER, cutoff)
                    if abs(wanted - deadline) > JITTER / 4:  # not for every frame: it is dear
                        timer.reschedule(deadline := wanted)
        return stream or self._open(plan, RATE)

    def _open(self, plan: CallPlan, rate: int) -> Stream:
        return Stream(self._verifier, plan.profile, rate, prompt=plan.prompt, pause=plan.pause)

    def _conclude(self, call: CallRecord, plan: CallPlan, stream: Stream) -> None:
        if plan.action == "enroll":
            enrolment = EnrolmentOutcome.model_validate(stream.enroll(), from_attributes=True)
            outcome = Outcome(enrolment=enrolment)
        else:
            result = stream.verify(learn=plan.learn, security=plan.security, follows=plan.follows)
            note_decision(result)
            outcome = Outcome(result=result)
        self._record(call, CallState.DONE, outcome)

    def _record(self, call: CallRecord, state: CallState, outcome: Outcome) -> None:
        end_call(self._verifier.store, call.id, state, outcome.model_dump_json())


async def _events(parser: Parser, receive: Receive) -> AsyncIterator[Event]:
    while (message := await receive()) is not None:
        for event in parser.parse(message):
            yield event
    yield Hangup()
