import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayso.server.wire import BrokenFrame, Greeting, Hangup, Press, Sound
from sayso.server.wire.audiosocket import AudioSocketParser
from sayso.server.wire.pcm import PcmParser
from sayso.server.wire.twilio import TwilioParser
from tests.server.frames import FRAMES, PRESS, chunks, frame, twilio_media

TOKEN = "0f8fad5b-d9cb-469f-a165-70867728950e"
SAMPLES = (8000 * np.sin(np.arange(400) / 5)).astype("<i2")
PARSERS = {parser.adapter: parser for parser in (TwilioParser, PcmParser, AudioSocketParser)}

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
fields = st.sampled_from(
    ["event", "start", "media", "payload", "track", "customParameters", "mediaFormat", "token",
     "metadata", "sampleRate", "mixType", "stop", "inbound", "mono", "AAAA", "dtmf", "digit"]
)  # fmt: skip
documents = st.recursive(
    fields | st.text(max_size=5) | st.none() | st.integers() | st.floats(),
    lambda inner: st.dictionaries(fields, inner, max_size=4) | st.lists(inner, max_size=2),
    max_leaves=8,
)


def parse(adapter, messages):
    parser = PARSERS[adapter]()
    return [event for message in messages for event in parser.parse(message)]


def check_parsed_or_refused(adapter, messages):
    """Any other exception fails the test."""
    with suppress(BrokenFrame):
        for event in parse(adapter, messages):
            match event:
                case Greeting(str()) | Sound(bytes(), int()) | Press(str()) | Hangup():
                    continue
            pytest.fail(f"a malformed event: {event}")


@pytest.mark.parametrize("adapter", PARSERS)
def test_a_call_gives_its_token_its_sound_and_its_keys(adapter):
    messages = [*FRAMES[adapter](TOKEN, SAMPLES), PRESS[adapter]("#"), PRESS[adapter]("!")]
    greeting, *sounds, press = parse(adapter, messages)
    assert (greeting, press) == (Greeting(TOKEN), Press("#"))
    assert {sound.rate for sound in sounds} == {8000}
    heard = np.frombuffer(b"".join(sound.pcm for sound in sounds), "<i2")
    np.testing.assert_allclose(heard, SAMPLES, atol=256 if adapter == "twilio" else 0)


def test_twilio_leaves_out_the_agents_track_and_other_events():
    others = [twilio_media(b"ab", "outbound"), '{"event": "dtmf"}', '{"event": "stop"}']
    assert parse("twilio", others) == [Hangup()]


def test_jambonz_nests_its_token_and_sends_more_text_later():
    opening = json.dumps({"sampleRate": 16000, "mixType": "mono", "metadata": {"token": TOKEN}})
    events = parse("pcm", [opening, '{"event": "dtmf"}', "goodbye", b"ab"])
    assert events == [Greeting(TOKEN), Sound(b"ab", 16000)]


def test_audiosocket_types_name_their_rates():
    events = parse("audiosocket", [frame(0x12, b"ab"), frame(0x15, b"cd"), frame(0x00)])
    assert events == [Sound(b"ab", 16000), Sound(b"cd", 44100), Hangup()]


@pytest.mark.parametrize(
    ("adapter", "message"),
    [
        ("twilio", '{"event": "media", "media": {"payload": "not base64"}}'),
        ("twilio", '{"event": "start", "start": {"mediaFormat": {"encoding": "audio/x-l16"}}}'),
        ("twilio", '{"event": "media"}'),
        pytest.param("twilio", '{"other": ' + "[" * 100_000, id="nested"),
        ("pcm", '{"token": "t"}'),
        ("pcm", '{"token": "t", "sampleRate": 8000, "mixType": "mixed"}'),
        ("pcm", b"\x00\x01"),
        ("audiosocket", b"GET / HTTP/1.1"),
        ("audiosocket", frame(0x01, b"short")),
        ("audiosocket", frame(0x10, b"odd")),
        ("audiosocket", frame(0xFF, b"\x04")),
    ],
)
def test_broken_frames_are_named(adapter, message):
    with pytest.raises(BrokenFrame):
        parse(adapter, [message])


@seeded
@given(st.integers(1, 1000))
def test_audiosocket_does_not_care_where_tcp_cuts(size):
    frames = FRAMES["audiosocket"](TOKEN, SAMPLES)
    assert parse("audiosocket", chunks(b"".join(frames), size)) == parse("audiosocket", frames)


@pytest.mark.parametrize("adapter", PARSERS)
@seeded
@given(st.lists(st.binary() | st.text() | documents.map(json.dumps), max_size=3))
def test_fuzzed_messages(adapter, messages):
    check_parsed_or_refused(adapter, messages)


@pytest.mark.parametrize("adapter", PARSERS)
def test_damaged_calls(adapter):
    random = np.random.default_rng(0)
    for _ in range(3000):
        messages = FRAMES[adapter](TOKEN, SAMPLES[:20])
        index = random.integers(len(messages))
        message = messages[index]
        start, length = random.integers(len(message)), random.integers(4)
        junk = random.bytes(random.integers(4))
        junk = junk.decode("latin-1") if isinstance(message, str) else junk
        messages[index] = message[:start] + junk + message[start + length :]
        check_parsed_or_refused(adapter, messages)
