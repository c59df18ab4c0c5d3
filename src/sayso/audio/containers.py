"""A file's bytes to samples, through PyAV, at the file's own rate and with all its channels."""

import io
import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from sayso.audio.sound import MAX_RATE, Audio, UnreadableAudio, check_duration, check_layout
from sayso.errors import InvalidInput, Remedy, UnusableAudio
from sayso.units import Seconds

# Headerless formats, by the extension or `--encoding` that names them: FFmpeg's name, and the rate.
ENCODINGS: dict[str, tuple[str, int]] = {
    **dict.fromkeys(["ulaw", "mulaw", "ul", "mu", "pcmu"], ("mulaw", 8000)),
    **dict.fromkeys(["alaw", "al", "pcma"], ("alaw", 8000)),
    **dict.fromkeys(["sln", "slin", "s16le"], ("s16le", 8000)),
    **{f"sln{khz}": ("s16le", 1000 * khz) for khz in (12, 16, 24, 32, 48, 96, 192)},
    "sln44": ("s16le", 44100),
    "gsm": ("gsm", 8000),
    "g722": ("g722", 16000),
}
AMBIGUOUS_EXTENSIONS = ("pcm", "raw")  # mu-law to Asterisk, and 16-bit to nearly all others
HEADERS = (b"RIFF", b".snd", b"OggS", b"fLaC", b"\x1aE\xdf\xa3")  # these outrank a name

MAX_DAMAGED_PACKETS = 3  # a file that was cut short, or ends in a tag, has one or two
MIN_PACKET: Seconds = 0.001  # what a packet counts for at least, so that tiny ones run out too
AMR_FRAME: Seconds = 0.02

_NAME_THE_CODEC = Remedy(
    "encoding", "if it has no header, name its codec with {}: ulaw, alaw, sln, sln16, gsm or g722"
)
_UNKNOWN = "damaged, or not audio in a known format"
_OPTIONS = {
    # Playlists and scripts are "formats" too, and open other files. These hold their own sound.
    "format_whitelist": "wav,w64,aiff,au,caf,nistsphere,flac,ogg,matroska,mov,mp3,aac,amr,asf,"
    "mulaw,alaw,s16le,gsm,g722",
    "protocol_whitelist": "none",
    "codec_whitelist": "none",  # while probing, which would decode pictures of any size
    "max_size": "8192",  # bytes in a WAV packet; the default makes many small ones
    "max_probe_packets": "1",  # or all of a 16-bit WAV is searched for hidden DTS: 6 times the cost
}

Block = tuple[NDArray[Any], int]  # (samples, channels) as int16 or floats, and their rate


@dataclass(frozen=True)
class AudioFile:
    """A file's bytes with its name, which errors quote and whose extension can give its codec."""

    data: bytes
    name: str = ""


class _Nameless:
    """FFmpeg would guess at a file's format from its name."""

    def __init__(self, stream: BinaryIO) -> None:
        self.read, self.seek, self.tell = stream.read, stream.seek, stream.tell


def decode(file: AudioFile, encoding: str | None, limit: Seconds) -> Audio:
    """Decode `file`, and stop with `too_long` as soon as it passes `limit`."""
    with closing(decode_windows(io.BytesIO(file.data), file.name, encoding, limit)) as windows:
        return next(windows)


def decode_windows(
    stream: BinaryIO, name: str, encoding: str | None, limit: Seconds, window: Seconds = math.inf
) -> Generator[Audio, None, None]:
    """As `decode`, from a file that can seek, holding only `window` seconds at a time."""
    if not (start := stream.read(max(map(len, HEADERS)))):
        raise UnusableAudio("the recording is empty", "no_speech")
    stream.seek(0)
    form, options = None, _OPTIONS
    if headerless := _headerless_format(AudioFile(start, name), encoding):
        form, options = headerless[0], {**options, "sample_rate": str(headerless[1])}
    try:
        with av.open(
            _Nameless(stream), "r", form, container_options=options, metadata_errors="ignore"
        ) as container:
            yield from _join(_blocks(container), limit, window)
    except av.FFmpegError as error:
        raise UnreadableAudio(_UNKNOWN, remedy=_NAME_THE_CODEC) from error


def _headerless_format(file: AudioFile, encoding: str | None) -> tuple[str, int] | None:
    if encoding is not None and encoding.lower() not in ENCODINGS:
        raise InvalidInput(f"unknown encoding {encoding!r}", remedy=_NAME_THE_CODEC)
    if file.data.startswith(HEADERS):
        return None
    name = (encoding or PurePath(file.name).suffix[1:]).lower()
    if name in AMBIGUOUS_EXTENSIONS:
        raise UnreadableAudio(
            "its name does not say how it is coded", "ambiguous_encoding", remedy=_NAME_THE_CODEC
        )
    return ENCODINGS.get(name)


def _blocks(container: InputContainer) -> Iterator[Block]:
    tracks = container.streams.audio
    if len(tracks) != 1:
        raise UnreadableAudio(f"expected one sound track, but it has {len(tracks)}")
    codec = tracks[0].codec_context
    if codec is None:
        raise UnreadableAudio("its codec is not supported")
    last, damaged = None, 0
    for number, packet in enumerate(container.demux(tracks[0])):
        try:
            for frame in codec.decode(packet):
                check_layout(frame.sample_rate, frame.layout.nb_channels)
                yield (last := _samples(frame)), frame.sample_rate
        except av.FFmpegError:
            if codec.name in ("amrnb", "amrwb"):  # FFmpeg lacks the frames that stand for a pause
                before = np.zeros((round(AMR_FRAME * codec.rate), 1)) if last is None else last
                yield _comfort_noise(before, number), codec.rate
            elif (damaged := damaged + 1) > MAX_DAMAGED_PACKETS:
                raise
    if damaged and last is None:
        raise UnreadableAudio(_UNKNOWN, remedy=_NAME_THE_CODEC)


def _samples(frame: av.AudioFrame) -> NDArray[Any]:
    block: NDArray[Any] = frame.to_ndarray()
    block = block.T if frame.format.is_planar else block.reshape(frame.samples, -1)
    if block.dtype == np.uint8:
        return (block.astype(np.float32) - 128) / 128
    if block.dtype == np.int32:
        return block.astype(np.float32) / 2**31
    return block


def _comfort_noise(background: NDArray[Any], seed: int) -> NDArray[Any]:
    """Noise with the spectrum of the last frame before a pause, as a handset would play."""
    spectrum = np.fft.rfft(background, axis=0)
    phases = np.exp(2j * np.pi * np.random.default_rng(seed).random(spectrum.shape))
    return np.fft.irfft(spectrum * phases, axis=0).astype(np.float32)


def _join(blocks: Iterable[Block], limit: Seconds, window: Seconds) -> Iterator[Audio]:
    kept: list[NDArray[Any]] = []
    layouts, seconds, begun = set(), 0.0, 0.0
    for samples, rate in blocks:
        # Many channels at a studio's rate count for more than their time, which bounds memory.
        seconds += max(len(samples) / rate, samples.size / MAX_RATE, MIN_PACKET)
        check_duration(round(seconds, 6), limit)
        layouts.add((rate, samples.shape[1], samples.dtype))
        if len(layouts) > 1:
            raise UnreadableAudio("its rate or channels change part of the way through")
        if kept and seconds - begun > window:
            yield Audio(np.concatenate(kept), rate)
            kept, begun = [], seconds
        kept.append(samples)
    if not kept:
        raise UnusableAudio("the recording is empty", "no_speech")
    yield Audio(np.concatenate(kept), rate)
