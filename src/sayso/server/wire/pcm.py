"""FreeSWITCH's mod_audio_stream and jambonz's `listen`: one JSON frame, then binary PCM."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec

from sayso.server.wire import BrokenFrame, Event, Greeting, Sound, decode_json, presses

JAMBONZ_SUBPROTOCOL = "audio.jambonz.org"


class _Metadata(msgspec.Struct, frozen=True):
    token: str = ""


class _Opening(msgspec.Struct, rename="camel"):
    token: str = ""
    metadata: _Metadata = _Metadata()
    sample_rate: int | None = None
    mix_type: str = "mono"


class _Notice(msgspec.Struct):
    dtmf: str = ""


_OPENINGS = msgspec.json.Decoder(_Opening)
_NOTICES = msgspec.json.Decoder(_Notice)


class PcmParser:
    adapter = "pcm"

    def __init__(self) -> None:
        self._rate: int | None = None

    def parse(self, message: str | bytes) -> Iterator[Event]:
        if self._rate is None:
            yield from self._open(message)
        elif isinstance(message, bytes):
            yield Sound(message, self._rate)
        else:
            with suppress(BrokenFrame):  # A switch may send any text that its dialplan gives it.
                yield from presses(decode_json(_NOTICES, message).dtmf)

    def _open(self, message: str | bytes) -> Iterator[Event]:
        opening = decode_json(_OPENINGS, message)
        yield Greeting(opening.token or opening.metadata.token)
        if opening.sample_rate is None:
            raise BrokenFrame("the first frame must give the sampleRate")
        if opening.mix_type != "mono":
            raise BrokenFrame("mixType must be mono, so that only the caller is heard")
        self._rate = opening.sample_rate
