"""Small Kaldi folders, cut from the real corpora."""

from collections import Counter

from sayso.corpus import read_corpus


def keenest(corpus_folder, count):
    """The segments of the speakers who said most."""
    segments = read_corpus(corpus_folder).segments
    speakers = dict(Counter(segment.speaker for segment in segments).most_common(count))
    return [segment for segment in segments if segment.speaker in speakers]


def write_folder(folder, segments, *, text=True, prefix=""):
    """`prefix` makes the speakers strangers to the shipped models."""
    tables = {
        "wav.scp": {f"{s.recording.stem} {s.recording}" for s in segments},
        "segments": [f"{s.id} {s.recording.stem} {s.start} {s.end}" for s in segments],
        "utt2spk": [f"{s.id} {prefix}{s.speaker}" for s in segments],
    }
    if text:
        tables["text"] = [f"{s.id} {s.text}" for s in segments]
    folder.mkdir()
    for name, rows in tables.items():
        (folder / name).write_text("\n".join(sorted(rows)) + "\n")
    return folder
