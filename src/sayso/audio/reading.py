"""Whatever the user brings, to one caller's sound as mono int16."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
import soxr

from sayso.audio.bandwidth import WIDE_RATE, is_wideband
from sayso.audio.channels import caller_channel
from sayso.audio.containers import AudioFile, decode
from sayso.audio.sound import (
    FULL_SCALE,
    MAX_BYTES,
    MAX_SECONDS,
    Audio,
    UnreadableAudio,
    check_duration,
    to_int16,
)
from sayso.audio.spectrum import RATE
from sayso.audio.utterance import Utterance
from sayso.errors import SaysoError, UnusableAudio
from sayso.units import Ints

Source: TypeAlias = str | os.PathLike[str] | bytes | AudioFile | Audio


def read_audio(source: Source, *, channel: str | None = None, encoding: str | None = None) -> Audio:
    """Read one call at 8 kHz, within the limits on bytes and duration.

    `channel` is the caller's side of a stereo call, and `encoding` the codec of a headerless file.
    """
    return read_call(source, channel=channel, encoding=encoding).audio


def read_call(
    source: Source, *, channel: str | None = None, encoding: str | None = None
) -> Utterance:
    """As `read_audio`, and at 16 kHz too if the call has speech above the telephone band."""
    with naming(source):
        if isinstance(source, Audio):
            check_duration(source.seconds)
            return _caller(source, channel)
        return _caller(decode(load(source), encoding, MAX_SECONDS, channel), channel)


def restore(audio: Audio) -> Utterance:
    """An utterance again, from its `widest` audio."""
    return Utterance(audio) if audio.rate == RATE else Utterance(resampled(audio, RATE), audio)


def read_recording(
    path: str | os.PathLike[str], wide: bool = False, channel: str | None = None
) -> Audio:
    """Read a corpus's recording, however long it is: at 8 kHz, or as `Utterance.widest`."""
    with naming(path):
        file = AudioFile(_read(path, -1), os.fspath(path))
        return _caller(decode(file, None, math.inf, channel), channel, wide).widest


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Start the message of an error inside the block with the name of `source`, if it has one."""
    try:
        yield
    except SaysoError as error:
        if name := name_of(source):
            error.args = (f"{name}: {error.args[0]}",)
        raise


def name_of(source: Source | Utterance) -> str:
    """Its file's name, fit to print, or else nothing."""
    name = source.name if isinstance(source, AudioFile) else source
    text = os.fspath(name) if isinstance(name, str | os.PathLike) else ""
    return text if text.isprintable() else repr(text)


def load(source: object) -> AudioFile:
    if isinstance(source, str | os.PathLike):
        source = AudioFile(_read(source, MAX_BYTES + 1), os.fspath(source))
    elif isinstance(source, bytes | bytearray | memoryview):
        source = AudioFile(bytes(source))
    if not isinstance(source, AudioFile):
        kind = type(source).__name__
        raise UnreadableAudio(f"expected a path, bytes or sayso.Audio(samples, rate), not {kind}")
    if len(source.data) > MAX_BYTES:
        raise UnusableAudio(f"the file is larger than {MAX_BYTES >> 20} MiB", "too_long")
    return source


def _read(path: str | os.PathLike[str], size: int) -> bytes:
    with opened(path) as file:
        return file.read(size)


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Python opens the file, so that FFmpeg never sees a name that it could take for a URL."""
    try:
        with Path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise UnreadableAudio(error.strerror or str(error)) from error
    except ValueError as error:
        raise UnreadableAudio("not a valid file name") from error


def resampled(audio: Audio, rate: int) -> Audio:
    """As int16 at `rate`."""
    samples = audio.samples
    if audio.rate == rate and samples.dtype == np.int16:
        return audio
    scaled = samples.astype(np.float32) * (1 if samples.dtype == np.int16 else FULL_SCALE)
    if audio.rate != rate:
        scaled = soxr.resample(scaled, audio.rate, rate)
    return Audio(to_int16(scaled), rate)


def _caller(audio: Audio, channel: str | None, keep_wide: bool = True) -> Utterance:
    narrow = resampled(audio, RATE)
    side = caller_channel(columns(narrow), channel)
    if keep_wide and audio.rate > RATE:
        wide = resampled(_side(audio, side), WIDE_RATE)
        if is_wideband(wide.samples):
            return restore(wide)
    return Utterance(_side(narrow, side))


def columns(audio: Audio) -> Ints:
    return audio.samples.reshape(len(audio.samples), -1)


def _side(audio: Audio, side: int) -> Audio:
    return Audio(np.ascontiguousarray(columns(audio)[:, side]), audio.rate)
