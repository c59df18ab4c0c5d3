"""From a file, bytes or samples to an utterance that is fit to be judged."""

from sayso.audio.containers import ENCODINGS, AudioFile
from sayso.audio.quality import check_quality
from sayso.audio.reading import Source, naming, read_audio, read_call, read_recording
from sayso.audio.repair import repair
from sayso.audio.sound import MAX_BYTES, MAX_SECONDS, Audio, UnreadableAudio
from sayso.audio.utterance import Utterance

__all__ = [
    "ENCODINGS",
    "MAX_BYTES",
    "MAX_SECONDS",
    "Audio",
    "AudioFile",
    "Source",
    "UnreadableAudio",
    "Utterance",
    "check_quality",
    "read_audio",
    "read_recording",
    "read_utterance",
]


def read_utterance(
    source: Source, *, channel: str | None = None, encoding: str | None = None
) -> Utterance:
    """Read a call, repair it and check its quality. Errors name the file, if it has a name."""
    utterance = repair(read_call(source, channel=channel, encoding=encoding))
    with naming(source):
        check_quality(utterance)
    return utterance
