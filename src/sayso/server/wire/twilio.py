"""Twilio Media Streams: JSON text frames that carry 8 kHz µ-law."""

import base64
import hmac
import re
from collections.abc import Iterator

import msgspec
import numpy as np

from sayso.audio import read_audio
from sayso.server.wire import BrokenFrame, Event, Greeting, Hangup, Sound, decode_json, presses

RATE = 8000


class _Format(msgspec.Struct, rename="camel", frozen=True):
    encoding: str = "audio/x-mulaw"
    sample_rate: int = RATE
    channels: int = 1


class _Parameters(msgspec.Struct, frozen=True):
    token: str = ""


class _Start(msgspec.Struct, rename="camel"):
    custom_parameters: _Parameters = _Parameters()
    media_format: _Format = _Format()


class _Media(msgspec.Struct):
    payload: bytes  # base64 on the wire
    track: str = "inbound"


class _Dtmf(msgspec.Struct):
    digit: str = ""


class _Frame(msgspec.Struct):
    event: str
    start: _Start | None = None
    media: _Media | None = None
    dtmf: _Dtmf | None = None


_FRAMES = msgspec.json.Decoder(_Frame)
_MULAW = read_audio(bytes(range(256)), encoding="ulaw").samples.astype("<i2")  # by byte


class TwilioParser:
    adapter = "twilio"

    def parse(self, message: str | bytes) -> Iterator[Event]:
        frame = decode_json(_FRAMES, message)
        if frame.event == "media" and frame.media:
            if frame.media.track == "inbound":  # The other track is the agent's voice.
                yield Sound(_MULAW.take(np.frombuffer(frame.media.payload, "u1")).tobytes(), RATE)
        elif frame.event == "start" and frame.start:
            yield Greeting(frame.start.custom_parameters.token)
            if frame.start.media_format != _Format():
                raise BrokenFrame("the stream must be mono 8 kHz audio/x-mulaw")
        elif frame.event == "dtmf" and frame.dtmf:
            yield from presses(frame.dtmf.digit)
        elif frame.event == "stop":
            yield Hangup()
        elif frame.event in ("media", "start"):
            raise BrokenFrame(f"a {frame.event} frame is empty")


def is_signed(auth_token: str, url: str, signature: str) -> bool:
    """Check `X-Twilio-Signature`."""
    digests = (hmac.digest(auth_token.encode(), u.encode(), "sha1") for u in _spellings(url))
    return any(hmac.compare_digest(base64.b64encode(d), signature.encode()) for d in digests)


def _spellings(url: str) -> list[str]:
    """Twilio signs a URL with or without its port, and may add a slash."""
    if not (parts := re.fullmatch(r"(\w+://[^/]*?)(:\d+)?(/.*)", url)):
        return []
    site, port, path = parts.groups(":443")
    return [site + each + path + end for each in ("", port) for end in ("", "/")]
