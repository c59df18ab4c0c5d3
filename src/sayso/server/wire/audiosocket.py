"""Asterisk's AudioSocket: a TCP stream of frames, each a type, a length and a payload."""

import struct
import uuid
from collections.abc import Iterator

from sayso.server.wire import BrokenFrame, Event, Greeting, Hangup, Sound, presses

_HEADER = struct.Struct(">BH")
_HANGUP, _UUID, _DTMF, _ERROR = 0x00, 0x01, 0x03, 0xFF
_RATES = dict(enumerate([8000, 12000, 16000, 24000, 32000, 44100, 48000, 96000, 192000], 0x10))

HANGUP_FRAME = _HEADER.pack(_HANGUP, 0)


class AudioSocketParser:
    adapter = "audiosocket"

    def __init__(self) -> None:
        self._unread = bytearray()

    def parse(self, message: str | bytes) -> Iterator[Event]:
        self._unread += message.encode() if isinstance(message, str) else message
        while len(self._unread) >= _HEADER.size:
            kind, length = _HEADER.unpack_from(self._unread)
            if kind not in _RATES and kind not in (_HANGUP, _UUID, _DTMF, _ERROR):
                raise BrokenFrame(f"unknown AudioSocket frame type {kind:#04x}")
            end = _HEADER.size + length
            if len(self._unread) < end:
                return
            payload = bytes(self._unread[_HEADER.size : end])
            del self._unread[:end]
            if kind == _DTMF:
                yield from presses(payload.decode("latin-1"))
            else:
                yield _event(kind, payload)


def _event(kind: int, payload: bytes) -> Event:
    if kind in _RATES and len(payload) % 2 == 0:
        return Sound(payload, _RATES[kind])
    if kind == _UUID and len(payload) == 16:
        return Greeting(str(uuid.UUID(bytes=payload)))
    if kind == _HANGUP:
        return Hangup()
    if kind == _ERROR:
        raise BrokenFrame("Asterisk reported an error")
    raise BrokenFrame(f"a frame of type {kind:#04x} cannot hold {len(payload)} bytes")
