"""Folders of speech, Kaldi's or plain: who said what, and where in which recording."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sayso.audio import Audio, UnreadableAudio, read_recording
from sayso.errors import InvalidInput
from sayso.files import open_text
from sayso.units import Seconds

TO_THE_END = -1.0  # Kaldi's end time for "the rest of the recording"
MAX_OVERSHOOT: Seconds = 0.5  # of a segment past its recording's end, as Kaldi allows
SIDES = {"A": "left", "B": "right", "1": "left", "2": "right"}  # in reco2file_and_channel
SEGMENT_SIDES = {"0": "left", "1": "right"}  # in the fifth column of segments
AUDIO_SUFFIXES = {
    ".wav",
    ".flac",
    ".opus",
    ".ogg",
    ".mp3",
    ".m4a",
    ".sph",
    ".ulaw",
    ".alaw",
    ".gsm",
}


@dataclass(frozen=True)
class Segment:
    """One utterance. `text` is empty without a transcript; an `end` of None is the recording's."""

    id: str
    speaker: str
    text: str
    recording: Path
    start: Seconds = 0.0
    end: Seconds | None = None
    folder: str = field(default="", repr=False)  # in a plain corpus, where a recording is one file
    channel: str | None = None  # the speaker's side of a stereo recording

    @property
    def session(self) -> str:
        """Names the occasion: a chapter, a video, a mood or a call."""
        return self.folder or str(self.recording)


@dataclass(frozen=True)
class Corpus:
    """A folder's segments, in file order. `gender` holds "m" or "f" for the speakers it knows."""

    name: str
    segments: tuple[Segment, ...]
    gender: dict[str, str]
    lexicon: Path | None

    @property
    def speakers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(segment.speaker for segment in self.segments))


@dataclass(frozen=True)
class _Row:
    """A line of a Kaldi table: a key, and the rest of the line."""

    file: Path
    number: int
    key: str
    value: str

    def fault(self, cause: str) -> InvalidInput:
        return InvalidInput(f"{self.file}, row {self.number}: {cause}")

    def fields(self, *names: str) -> list[str]:
        fields = self.value.split()
        if len(fields) != len(names):
            raise self.fault(f"expected id, {', '.join(names)}, with spaces between them")
        return fields


def read_corpus(folder: str | Path) -> Corpus:
    """Read `wav.scp` and `utt2spk`, and Kaldi's other tables that are there.

    A folder with no `wav.scp` is plain.
    """
    folder = Path(folder)
    if folder.is_dir() and not any((folder / name).exists() for name in ("wav.scp", "utt2spk")):
        return _plain_corpus(folder)
    for name in ("wav.scp", "utt2spk"):
        if not (folder / name).is_file():
            raise InvalidInput(f"{folder}: not a Kaldi data folder, since it has no {name}")
    gender = {key: _gender(row) for key, row in _table(folder / "spk2gender").items()}
    lexicon = folder.absolute() / "lexicon.txt"
    return Corpus(
        folder.resolve().name, _segments(folder), gender, lexicon if lexicon.is_file() else None
    )


def recording_finder(folder: Path) -> Callable[[str], Path | None]:
    """From an id in the folder's `wav.scp`, if it has one, to the recording's file."""
    rows = _table(folder / "wav.scp")
    return lambda key: _recording(rows[key]) if key in rows else None


def by_recording(segments: Iterable[Segment]) -> list[tuple[Segment, ...]]:
    """The segments of each recording: the units of work that decode nothing twice."""
    groups = defaultdict(list)
    for segment in segments:
        groups[segment.recording].append(segment)
    return [tuple(group) for group in groups.values()]


def read_segments(segments: Sequence[Segment], wide: bool = False) -> list[Audio]:
    """Each segment's audio at 8 kHz, or if `wide` as `Utterance.widest`. One decode a side."""
    audio = {}
    for group in by_recording(segments):
        for side in {segment.channel for segment in group}:
            whole = _whole(group[0].recording, wide, side)
            audio.update({each: _cut(whole, each) for each in group if each.channel == side})
    return [audio[segment] for segment in segments]


def _whole(recording: Path, wide: bool, channel: str | None) -> Audio:
    try:
        return read_recording(recording, wide, channel)
    except UnreadableAudio as error:  # Its remedy is an option, and a folder takes none.
        cause = error.args[0]
        if error.reason == "ambiguous_channel":
            cause += "; name the speaker's side in a Kaldi folder's reco2file_and_channel"
        raise UnreadableAudio(cause, error.reason) from error


def _plain_corpus(folder: Path) -> Corpus:
    """A folder for each speaker, as LibriSpeech and VoxCeleb have, or else a file for each."""
    files = sorted(
        path.relative_to(folder)
        for path in folder.rglob("*")
        if path.suffix.lower() in AUDIO_SUFFIXES and not path.name.startswith(".")
    )
    if not files:
        raise InvalidInput(f"{folder}: it holds neither a wav.scp nor any audio files")
    # An archive often unpacks into one folder, with the speakers inside that.
    depth = min(len(Path(os.path.commonpath(files)).parts), len(files[0].parts) - 1)
    segments = (
        Segment(str(file), file.parts[depth], "", folder.absolute() / file, folder=str(file.parent))
        for file in files
    )
    return Corpus(folder.resolve().name, tuple(segments), {}, None)


def _cut(whole: Audio, segment: Segment) -> Audio:
    length = len(whole.samples) / whole.rate
    end = length if segment.end is None else segment.end
    if segment.start >= length or end > length + MAX_OVERSHOOT:
        raise InvalidInput(
            f"{segment.recording}: it ends at {length:.2f} s, before segment {segment.id!r} does"
        )
    samples = whole.samples[round(segment.start * whole.rate) : round(end * whole.rate)]
    return Audio(samples, whole.rate)


def _segments(folder: Path) -> tuple[Segment, ...]:
    sources = _table(folder / "wav.scp")
    recordings = {key: _recording(row) for key, row in sources.items()}
    speakers = {key: row.fields("speaker")[0] for key, row in _table(folder / "utt2spk").items()}
    sides = {
        key: _side(row, row.fields("file", "side")[1], SIDES)
        for key, row in _table(folder / "reco2file_and_channel").items()
    }
    cuts = _table(folder / "segments")
    utterances = cuts or sources
    if not utterances:
        raise InvalidInput(f"{folder / 'wav.scp'}: it lists no recordings")
    texts = _table(folder / "text")
    for key, row in texts.items():
        if key not in utterances:
            raise row.fault(f"{key!r} is not in {'segments' if cuts else 'wav.scp'}")
    segments = []
    for key, row in utterances.items():
        source, start, end, side = _span(row) if cuts else (key, 0.0, None, None)
        if source not in recordings:
            raise row.fault(f"recording {source!r} is not in wav.scp")
        if key not in speakers:
            raise row.fault(f"{key!r} is not in utt2spk")
        text = " ".join(texts[key].value.split()) if key in texts else ""
        file, side = recordings[source], side or sides.get(source)
        segments.append(Segment(key, speakers[key], text, file, start, end, channel=side))
    return tuple(segments)


def _table(file: Path) -> dict[str, _Row]:
    """A table's rows by key; none if the file is absent."""
    rows: dict[str, _Row] = {}
    for number, line in enumerate(open_text(file) if file.exists() else (), 1):
        if line.strip():
            key, *rest = line.strip().split(maxsplit=1)
            row = _Row(file, number, key, "".join(rest))
            if rows.setdefault(key, row) is not row:
                raise row.fault(f"{key!r} is already in row {rows[key].number}")
    return rows


def _recording(row: _Row) -> Path:
    if not row.value:
        raise row.fault("expected id, path, with a space between them")
    if row.value.endswith("|"):
        raise row.fault("commands are never run; give the path of the audio file itself")
    # Kaldi's own recipes write paths from the folder that they are run in.
    for path in (row.file.parent / row.value, Path(row.value)):
        if path.is_file():
            return path.absolute()
    raise row.fault(f"no such file: {row.value!r}")


def _span(row: _Row) -> tuple[str, Seconds, Seconds | None, str | None]:
    fields, side = row.value.split(), None
    if len(fields) == 4:
        side = _side(row, fields.pop(), SEGMENT_SIDES)
    source, *times = fields if side else row.fields("recording", "start", "end")
    try:
        start, end = map(float, times)
    except ValueError as error:
        raise row.fault(f"times must be seconds, such as 1.25, not {' '.join(times)!r}") from error
    if end == TO_THE_END and 0 <= start < math.inf:
        return source, start, None, side
    if not 0 <= start < end < math.inf:
        raise row.fault(f"a segment cannot run from {start} to {end} s")
    return source, start, end, side


def _side(row: _Row, cell: str, sides: dict[str, str]) -> str:
    if cell.upper() not in sides:
        raise row.fault(f"the channel must be {' or '.join(list(sides)[:2])}, not {cell!r}")
    return sides[cell.upper()]


def _gender(row: _Row) -> str:
    gender = row.fields("gender")[0].lower()
    if gender not in ("m", "f", "male", "female"):
        raise row.fault(f"gender must be m or f, not {row.value!r}")
    return gender[0]
