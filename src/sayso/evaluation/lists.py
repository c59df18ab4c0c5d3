"""Enrolment and trial lists, checked against each other and the disk before any work starts."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from unicodedata import normalize

import numpy as np

from sayso.errors import InvalidInput
from sayso.evaluation.tables import Table, read_table
from sayso.units import Ints
from sayso.words.password import parse_digits

REQUIRED = ("model", "audio")
KEPT_AS_TEXT = re.compile(r"""="(.*)"|'(.*)""")  # how spreadsheet users protect a leading zero
USUAL_SHARE = 2 / 3  # of prompts that must have one length before a shorter one is suspect


@dataclass(frozen=True)
class ListedModel:
    """A model's takes: their recordings, by number, and their digits ("" for a pass-phrase)."""

    name: str
    recordings: tuple[int, ...]
    digits: tuple[str, ...]
    phrase: str | None


@dataclass(frozen=True)
class ListedCaller:
    """One to enrol in a store. What the list does not say is empty."""

    name: str
    takes: list[str]
    digits: tuple[str, ...]
    phrase: str | None
    consent: str
    channel: str


@dataclass(frozen=True)
class Lists:
    """The last three fields are (trials,), and index `enrolments`, `paths` and `digits`."""

    table: Table  # the trial list as it was read
    enrolments: list[ListedModel]
    paths: list[str]
    digits: list[str]
    models: Ints
    recordings: Ints
    prompts: Ints


def read_callers(path: Path, free: bool) -> tuple[list[ListedCaller], dict[str, InvalidInput]]:
    """An enrolment list's callers whose rows are all sound, and a fault of each other one."""
    faults: dict[str, InvalidInput] = {}

    def note(cells: dict[str, str], error: InvalidInput) -> None:
        faults.setdefault(normalize("NFC", cells.get("model", "")), error)

    table, rows = _with_text(read_table(path, REQUIRED, note), not free), defaultdict(list)
    for row, name in enumerate(table["model"]):
        rows[normalize("NFC", name)].append(row)
    callers = []
    for name, own in rows.items():
        try:
            if name not in faults:
                callers.append(_caller(table, name, own))
        except InvalidInput as error:
            faults[name] = error
    return callers, faults


def read_lists(enroll: Path, trials: Path, free: bool = False) -> Lists:
    """For `free` speech, the text is not read."""
    paths: dict[str, int] = {}
    enrolments = list(_enrolments(_with_text(read_table(enroll, REQUIRED), not free), paths))
    whole = read_table(trials, REQUIRED)
    table = _with_text(whole, not free)
    numbers = {enrolment.name: number for number, enrolment in enumerate(enrolments)}

    def model_number(name: str) -> int:
        if name not in numbers:
            raise InvalidInput(f"{name!r} is not in {enroll}")
        return numbers[name]

    models = np.array(table.parse("model", model_number))[table["model"].codes]
    texts, prompts = _texts(table), table["text"].codes
    _check_prompts(table, [enrolments[model] for model in models], texts)
    digits = [text if text.isdecimal() else "" for text in texts]
    recordings = _recordings(table, paths)
    return Lists(whole, enrolments, list(paths), digits, models, recordings, prompts)


def _with_text(table: Table, kept: bool) -> Table:
    return replace(table, columns={n: c for n, c in table.columns.items() if kept or n != "text"})


def _enrolments(table: Table, paths: dict[str, int]) -> Iterator[ListedModel]:
    names, texts = table.parse("model", _filled), _texts(table)
    recordings = _recordings(table, paths)
    rows: list[list[int]] = [[] for _ in names]
    for row, model in enumerate(table["model"].codes):
        rows[model].append(row)
    for name, takes in zip(names, rows, strict=True):
        said = [texts[code] for code in table["text"].codes[takes]]
        yield ListedModel(name, tuple(recordings[takes].tolist()), *_password(table, takes, said))


def _password(table: Table, rows: list[int], said: list[str]) -> tuple[tuple[str, ...], str | None]:
    """The digits and the phrase of a `ListedModel`, from the text of its rows."""
    first, is_digits = said[0], said[0].isdecimal()
    for row, text in zip(rows, said, strict=True):
        if not (text.isdecimal() if is_digits else text == first):
            cause = f"{text!r} does not go with {first!r} in row {table.numbers[rows[0]]}"
            raise table.fault(row, f"text: {cause}; a model has digits or one pass-phrase")
    return (tuple(said), None) if is_digits else (("",) * len(said), first or None)


def _caller(table: Table, name: str, rows: list[int]) -> ListedCaller:
    def cells(column: str, parser: Callable[[str], str] = str) -> list[str]:
        found = []
        for row in rows:
            try:
                found.append(parser(table.cell(column, row)))
            except InvalidInput as error:
                raise table.fault(row, f"{column}: {error}") from None
        return found

    cells("model", _filled)
    files = cells("audio", partial(_audio_path, table.path.absolute().parent))
    digits, phrase = _password(table, rows, cells("text", _text))
    if len(channels := {cell.lower() for cell in cells("channel") if cell}) > 1:
        raise table.fault(rows[-1], "channel: a caller is on the same side of all their recordings")
    consent = "; ".join(dict.fromkeys(filter(None, cells("consent"))))
    return ListedCaller(
        name, files, digits if digits[0] else (), phrase, consent, "".join(channels)
    )


def _check_prompts(table: Table, claimed: list[ListedModel], texts: list[str]) -> None:
    for row, (model, code) in enumerate(zip(claimed, table["text"].codes, strict=True)):
        text = texts[code]
        if model.digits[0] and not text.isdecimal():
            raise table.fault(row, f"text: {model.name!r} is a digits model, so give the prompt")
        if not model.digits[0] and text and text != model.phrase:
            cause = f"{model.name!r} is a pass-phrase model, so leave this empty, not {text!r}"
            raise table.fault(row, f"text: {cause}")


def _recordings(table: Table, paths: dict[str, int]) -> Ints:
    """Each row's recording (rows,), as its number in `paths`, which gains the new ones."""
    found = table.parse("audio", partial(_audio_path, table.path.absolute().parent))
    return np.array([paths.setdefault(path, len(paths)) for path in found])[table["audio"].codes]


def _audio_path(folder: Path, name: str) -> str:
    path = str(folder / _filled(name))
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise InvalidInput(f"no such file: {path!r}")
    return path


def _filled(cell: str) -> str:
    if not cell:
        raise InvalidInput("this cell is empty")
    return cell


def _texts(table: Table) -> list[str]:
    """Each different text: plain digits, a phrase in lower case, or nothing."""
    texts = table.parse("text", _text)
    _check_zeros(table)
    return texts


def _text(cell: str) -> str:
    if kept := KEPT_AS_TEXT.fullmatch(cell):
        cell = kept[1] or kept[2] or ""
    return parse_digits(cell) if re.search(r"\d", cell) else " ".join(cell.lower().split())


def _check_zeros(table: Table) -> None:
    """Refuse digits that a spreadsheet has plainly read as numbers, and so cut short.

    The signs: no cell starts with 0, most have the greatest length, and some are one shorter.
    """
    column = table["text"]
    if any(cell.startswith("0") and cell.isdecimal() for cell in column.values):
        return
    lengths = np.array([len(cell) * cell.isdecimal() for cell in column.values])[column.codes]
    usual, short = lengths.max(), lengths == lengths.max() - 1
    if usual > 1 and short.any() and np.mean(lengths[lengths > 0] == usual) >= USUAL_SHARE:
        row = np.argmax(short)
        cell = column.values[column.codes[row]]
        raise table.fault(
            row,
            f"text: {cell} is shorter than the other prompts, as if a spreadsheet dropped a leading"
            f" zero; write 0{cell}, or {' '.join(cell)} with spaces if it is right",
        )
