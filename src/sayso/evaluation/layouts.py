"""The lists that researchers keep with no header, known by what their columns hold."""

import re
from enum import StrEnum
from pathlib import PurePath

from sayso.corpus import AUDIO_SUFFIXES


class Label(StrEnum):
    TARGET = "target"
    IMPOSTOR = "impostor"
    WRONG_TEXT = "wrong-text"  # the right speaker, saying other words


LABELS = {
    **dict.fromkeys(("target", "1", "1.0", "true"), Label.TARGET),
    **dict.fromkeys(("impostor", "imposter", "nontarget", "0", "0.0", "false"), Label.IMPOSTOR),
    "wrongtext": Label.WRONG_TEXT,
}
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
NO_SCORE = ("", "na", "n/a", "nan", "null", "none")  # as R, pandas and databases write it


def label_of(cell: str) -> Label | None:
    return LABELS.get(re.sub(r"(?<=[a-z])[ _-]", "", cell.lower()))


def enrolment_layout(rows: list[list[str]]) -> list[str] | None:
    """`model audio`."""
    match rows[0]:
        case [_, audio] if PurePath(audio).suffix.lower() in AUDIO_SUFFIXES:
            return ["model", "audio"]
    return None


def trial_layout(rows: list[list[str]]) -> list[str] | None:
    """Kaldi's `model audio label`, VoxCeleb's `label recording recording`, or either unlabelled."""
    match rows[0]:
        case [_, _, label] if label_of(label):
            return ["model", "audio", "label"]
        case [label, _, audio] if label_of(label) and audio:
            return ["label", "model", "audio"]
    return enrolment_layout(rows)


def score_layout(rows: list[list[str]]) -> list[str] | None:
    """A score and a label in any places, if there is no doubt. Two others are model and audio."""
    # A bad cell among the first rows is for the reader to name, so the first alone may decide.
    return _score_titles(rows) or _score_titles(rows[:1])


def _score_titles(rows: list[list[str]]) -> list[str] | None:
    columns = [set(cells) for cells in zip(*rows, strict=False)]
    while columns and columns[-1] == {""}:
        columns.pop()
    labels = [n for n, cells in enumerate(columns) if all(map(label_of, cells))]
    if len(labels) > 1:  # The first rows of a list may all be for the model called 1.
        labels = [n for n in labels if not any(map(NUMBER.fullmatch, columns[n]))]
    scores = [n for n, cells in enumerate(columns) if n not in labels and _are_scores(cells)]
    if len(scores) > 1:  # Ids may be whole numbers.
        scores = [n for n in scores if not all(map(str.isdecimal, columns[n]))]
    if len(labels) != 1 or len(scores) != 1:
        return None
    others = iter(["model", "audio"] if len(columns) == 4 else [])
    known = {labels[0]: "label", scores[0]: "speaker_score"}
    return [known.get(n) or next(others, "") for n in range(len(columns))]


def _are_scores(cells: set[str]) -> bool:
    given = [cell for cell in cells if cell.lower() not in NO_SCORE]
    return bool(given) and all(map(NUMBER.fullmatch, given))
