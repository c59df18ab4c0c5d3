"""A file's bytes to samples, through PyAV, at the file's own rate and with all its channels."""

import io
import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePath
from typing import Any, BinaryIO

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from numpy.typing import NDArray

from sayso.audio.channels import ambiguous, is_interleaved, side_of
from sayso.audio.headers import HEADER_BYTES, Part, has_header, parts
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
INTERLEAVED = ("s16le", "mulaw", "alaw")  # the headerless formats that can hold two channels
# By FFmpeg's decoder and the file's format tag: codecs that it takes for others, and garbles.
GARBLED = {
    ("g726", "\x40"): "G.721",
    ("g726", "\x14"): "G.723 ADPCM",
    ("amrnb", "\x38"): "NMS ADPCM, or AMR in a WAV file",
}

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
    "max_probe_packets": "1",  # or all of a 16-bit WAV is searched for hidden DTS: 6 times the cost
}
_WAV_OPTIONS = _OPTIONS | {"max_size": "8192"}  # bytes in a packet; the default makes many small

Block = tuple[NDArray[Any], int]  # (samples, channels) as int16 or floats, and their rate


@dataclass(frozen=True)
class AudioFile:
    """A file's bytes with its name, which errors quote and whose extension can give its codec."""

    data: bytes
    name: str = ""


def decode(
    file: AudioFile, encoding: str | None, limit: Seconds, channel: str | None = None
) -> Audio:
    """Decode `file`, and stop with `too_long` as soon as it passes `limit`.

    `channel` picks one of two sound tracks, and lets a headerless file be stereo.
    """
    stream = io.BytesIO(file.data)
    with closing(decode_windows(stream, file.name, encoding, limit, channel=channel)) as windows:
        return next(windows)


def decode_windows(
    stream: BinaryIO,
    name: str,
    encoding: str | None,
    limit: Seconds,
    window: Seconds = math.inf,
    channel: str | None = None,
) -> Generator[Audio, None, None]:
    """As `decode`, from a file that can seek, holding only `window` seconds at a time."""
    if not (start := stream.read(HEADER_BYTES)):
        raise UnusableAudio("the recording is empty", "no_speech")
    form, side = None, side_of(channel)
    options = _WAV_OPTIONS if start[8:12] == b"WAVE" else _OPTIONS
    if headerless := _headerless_format(AudioFile(start, name), encoding):
        form, rate = headerless
        options = options | ({} if form == "g722" else {"sample_rate": str(rate)})  # it has but one

    def blocks(options: dict[str, str]) -> Iterator[Block]:
        return chain.from_iterable(_read(p, form, options, side) for p in parts(stream, start))

    if side is not None and form in INTERLEAVED:
        as_mono = _join(blocks(options), 2 * limit, window)
        if is_interleaved(audio.samples[:, 0] for audio in as_mono):
            options = {**options, "ch_layout": "stereo"}
    yield from _join(blocks(options), limit, window)


def _headerless_format(file: AudioFile, encoding: str | None) -> tuple[str, int] | None:
    if encoding is not None and encoding.lower() not in ENCODINGS:
        raise InvalidInput(f"unknown encoding {encoding!r}", remedy=_NAME_THE_CODEC)
    if has_header(file.data):
        return None
    name = (encoding or PurePath(file.name).suffix[1:]).lower()
    if name in AMBIGUOUS_EXTENSIONS:
        raise UnreadableAudio(
            "its name does not say how it is coded", "ambiguous_encoding", remedy=_NAME_THE_CODEC
        )
    return ENCODINGS.get(name)


def _read(
    part: Part, form: str | None, options: dict[str, str], side: int | None
) -> Iterator[Block]:
    try:
        with av.open(part, "r", form, container_options=options) as file:
            yield from _blocks(file, side)
    except av.FFmpegError as error:
        raise UnreadableAudio(_UNKNOWN, remedy=_NAME_THE_CODEC) from error


def _track(tracks: tuple[AudioStream, ...], side: int | None) -> AudioStream:
    """Of two tracks, the first is the left side of the call."""
    if len(tracks) not in (1, 2):
        raise UnreadableAudio(f"expected one sound track or two, but it has {len(tracks)}")
    if len(tracks) == 2 and side is None:
        left, right = (track.metadata.get("title", "")[:40] for track in tracks)
        titles = f" (left is {left!r}, and right {right!r})" if left and right else ""
        raise ambiguous(f"it has two sound tracks{titles}")
    track = tracks[side if side and len(tracks) == 2 else 0]
    if (codec := track.codec_context) is None:
        raise UnreadableAudio("its codec is not supported")
    for (decoder, tag), name in GARBLED.items():
        if codec.name == decoder and codec.codec_tag.rstrip("\0") == tag:
            raise UnreadableAudio(f"its codec ({name}) is not supported; convert it to PCM")
    return track


def _blocks(container: InputContainer, side: int | None) -> Iterator[Block]:
    tracks = container.streams.audio
    track = _track(tracks, side)
    codec, last, damaged = track.codec_context, None, 0
    for number, packet in enumerate(container.demux(track)):
        try:
            for frame in codec.decode(packet):
                check_layout(frame.sample_rate, channels := frame.layout.nb_channels)
                if channels > 1 and len(tracks) > 1:
                    raise UnreadableAudio("it has two sound tracks, so each must be mono")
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
    if frame.format.name == "s64":  # which PyAV cannot make an array of
        count = frame.samples * frame.layout.nb_channels
        whole = np.frombuffer(bytes(frame.planes[0]), np.int64, count)
        return whole.reshape(frame.samples, -1) / 2.0**63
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
