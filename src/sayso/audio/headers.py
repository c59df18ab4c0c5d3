"""The bytes that begin each kind of audio file, and files that were saved end to end."""

import io
import re
from itertools import pairwise
from typing import BinaryIO

from sayso.audio.sound import UnreadableAudio

HEADER_BYTES = 40  # enough to match any of these
MAX_PARTS = 4000  # an hour in seconds, or a minute in packets of 20 ms
SEARCHED = 2**20  # bytes at a time

# FFmpeg stops at the end of the first such file, or plays the next one's header as sound.
_SINGLE = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        rb"RIFF....WAVE",
        rb"RF64....WAVE",
        rb"riff\x2e\x91\xcf\x11",  # Wave64
        rb"FORM....AIF[FC]",
        rb"\.snd\0\0.{6}\0\0\0",
        rb"caff\0\x01\0\0",
        rb"NIST_1A\n",
        rb"fLaC[\0\x80]\0\0\x22",
        rb"\0\0\0.ftyp",  # MP4
        rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",  # WMA
        rb"#!AMR(-WB)?\n",
    )
]
_OTHERS = re.compile(
    rb"RIFF|\.snd|OggS|\x1aE\xdf\xa3|ID3[\x02-\x04]\0|\xff[\xe2-\xfb].{11,34}(Xing|Info)", re.DOTALL
)


class Part:
    """A stretch of a stream, with no name from which FFmpeg could guess at its format."""

    def __init__(self, stream: BinaryIO, start: int, stop: int) -> None:
        self._stream, self._start, self._size, self._place = stream, start, stop - start, 0

    def read(self, size: int) -> bytes:
        if not 0 <= self._place < self._size:
            return b""
        self._stream.seek(self._start + self._place)
        data = self._stream.read(min(size, self._size - self._place))
        self._place += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._place = offset + (0, self._place, self._size)[whence]
        return self._place

    def tell(self) -> int:
        return self._place


def has_header(start: bytes) -> bool:
    """Whether a file's first bytes are sure to name its format."""
    if start.startswith(b"RIFX") and start[8:12] == b"WAVE":  # FFmpeg would make noise of it
        raise UnreadableAudio("big-endian WAV (RIFX) is not supported; convert it to ordinary WAV")
    return any(header.match(start) for header in (*_SINGLE, _OTHERS))


def parts(stream: BinaryIO, start: bytes) -> list[Part]:
    """Each whole file in a stream that begins with `start`. Streaming recorders save many."""
    size, edges = stream.seek(0, io.SEEK_END), {0}
    if header := next((header for header in _SINGLE if header.match(start)), None):
        for place in range(0, size, SEARCHED):
            stream.seek(place)
            found = header.finditer(stream.read(SEARCHED + HEADER_BYTES))
            edges.update(place + each.start() for each in found)
            if len(edges) > MAX_PARTS:
                raise UnreadableAudio(f"it is over {MAX_PARTS} files end to end; save it as one")
    return [Part(stream, *span) for span in pairwise([*sorted(edges), size])]
