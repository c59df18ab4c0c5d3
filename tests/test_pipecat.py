"""The Pipecat processor, in Pipecat's own test pipeline, before a stand-in for the bot."""

import asyncio
import re

import numpy as np
import pytest
import soxr
from pipecat.audio.dtmf.types import KeypadEntry
from pipecat.frames.frames import (
    BotStartedSpeakingFrame,
    BotStoppedSpeakingFrame,
    EndFrame,
    InputAudioRawFrame,
    InputDTMFFrame,
    StartFrame,
    TextFrame,
    TTSSpeakFrame,
)
from pipecat.pipeline.pipeline import Pipeline
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.tests.utils import run_test

from sayso import Verifier, examples
from sayso.pipecat import VoicePassword
from tests.server.frames import spoken
from tests.server.speakers import Speaker, one_narrow_miss

SILENCE = np.zeros(8000 * 11, np.int16)
WRONG = spoken(examples.wrong_phrase("ben"))


def says(*takes):
    return [spoken(examples.phrase("ana", take)) for take in takes]


class Bot(FrameProcessor):
    """Speaks each prompt, while the line echoes, and then has the caller give the next answer."""

    def __init__(self, password, dialogue, answers, rate):
        super().__init__()
        self.password, self.dialogue, self.answers = password, dialogue, list(answers)
        self.rate, self.prompts, self.outcome, self.transcribed = rate, [], None, bytearray()

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, StartFrame):
            self.task = self.create_task(self.dialogue(self.password))
        elif isinstance(frame, InputAudioRawFrame):
            self.transcribed += frame.audio
        elif isinstance(frame, TTSSpeakFrame):
            self.prompts.append(frame.text)
            assert not frame.append_to_context
            await self.push_frame(BotStartedSpeakingFrame(), FrameDirection.UPSTREAM)
            await self.hear(WRONG)
            await self.push_frame(BotStoppedSpeakingFrame(), FrameDirection.UPSTREAM)
            await self.answer(self.answers.pop(0), frame.text)
        elif isinstance(frame, TextFrame):  # holds the pipeline open until the dialogue is over
            self.over = self.create_task(self.finish())
        await self.push_frame(frame, direction)

    async def answer(self, answer, question):
        if callable(answer):
            answer = np.pad(answer("".join(re.findall(r"\d", question))), (0, 24000))
        await (self.hear if isinstance(answer, np.ndarray) else self.password.queue_frame)(answer)

    async def hear(self, samples):
        pcm = soxr.resample(samples, 8000, self.rate).tobytes()
        for start in range(0, len(pcm), self.rate):
            frame = InputAudioRawFrame(pcm[start : start + self.rate], self.rate, 1)
            await self.password.queue_frame(frame)

    async def finish(self):
        try:
            self.outcome = await self.task
        finally:
            await self.pipeline_worker.queue_frame(EndFrame())


@pytest.fixture
def verifier(tmp_path):
    with Verifier(tmp_path / "voices.db") as verifier:
        verifier.enroll("ana", [examples.phrase("ana", take) for take in (1, 2, 3)])
        yield verifier


def converse(verifier, *answers, dialogue=lambda p: p.verify("ana"), rate=8000, **options):
    async def run():
        password = VoicePassword(verifier, **options)
        bot = Bot(password, dialogue, answers, rate)
        pipeline = Pipeline([password, bot])
        await run_test(pipeline, frames_to_send=[TextFrame("")], send_end_frame=False)
        return bot

    bot = asyncio.run(asyncio.wait_for(run(), 120))
    assert not bot.answers
    return bot


@pytest.mark.parametrize("rate", [8000, 16000])
def test_it_listens_once_the_bot_is_silent_and_the_transcriber_hears_nothing(verifier, rate):
    def dialogue(password):
        return password.verify("ana", caller_id="+15550100")

    bot = converse(verifier, *says(4), dialogue=dialogue, rate=rate)
    assert bot.outcome and bot.outcome.result.accepted
    assert len(bot.transcribed) > 2 * len(WRONG) and not any(bot.transcribed)
    assert verifier.history("ana")[0].caller_id == "+15550100"


def test_at_other_times_audio_passes(verifier):
    frames = [InputAudioRawFrame(b"\1\2", 8000, 1)]
    (passed,), _ = asyncio.run(run_test(VoicePassword(verifier), frames_to_send=frames))
    assert passed.audio == b"\1\2"


def test_it_asks_again(verifier):
    bot = converse(verifier, SILENCE, WRONG, *says(4))
    assert bot.outcome.status == "accepted"
    assert [prompt.split()[0] for prompt in bot.prompts] == ["Please", "Sorry,", "Once"]


def test_a_narrow_miss_earns_a_second_utterance(verifier):
    with one_narrow_miss():
        assert converse(verifier, *says(4, 5), tries=1).outcome
    assert verifier.history("ana")[0].detail.startswith("follows")


def test_the_ways_out(verifier):
    def status(*answers, **options):
        outcome = converse(verifier, *answers, **options).outcome
        assert not outcome
        return outcome.status

    assert status(dialogue=lambda p: p.verify("nobody")) == "unknown_profile"
    assert status(dialogue=lambda p: p.enroll("ana")) == "profile_exists"
    assert status(InputDTMFFrame(KeypadEntry.ZERO)) == "keypad"
    assert status(SILENCE[:80], time_limit=1) == "timeout"
    assert status(*[WRONG] * 3) == "too_many_tries"
    assert status(*[WRONG] * 2) == status() == "locked"


def test_a_hang_up_ends_the_dialogue(verifier):
    async def run():
        password = VoicePassword(verifier)
        await run_test(password, frames_to_send=[])
        return await password.verify("ana")

    assert asyncio.run(run()).status == "hangup"


def test_digits_are_enrolled_and_verified(verifier, shared):
    owner = Speaker(shared / "speech/dev-digits-en", 0)
    bot = converse(verifier, SILENCE, *[owner.say] * 6, dialogue=lambda p: p.enroll("di", "digits"))
    assert bot.outcome.status == "enrolled" and "one at a time" in bot.prompts[0]
    bot = converse(verifier, owner.say_half, owner.say, dialogue=lambda p: p.verify("di"))
    assert bot.outcome and "only part" in bot.prompts[1]
