"""Enrolment and trial lists, checked against each other and the disk before any work starts."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from unicodedata import normalize

import numpy as np

from sayso.corpus import recording_finder
from sayso.errors import InvalidInput
from sayso.evaluation.layouts import enrolment_layout, trial_layout
from sayso.evaluation.tables import OnFault, Table, collect, read_table
from sayso.files import open_text
from sayso.units import Ints
from sayso.words.password import parse_digits

REQUIRED = ("model", "audio")
KEPT_AS_TEXT = re.compile(r"""="(.*)"|'(.*)""")  # how spreadsheet users protect a leading zero
# A numeral and no letter, but for the E with which a spreadsheet shortens a long number.
MEANT_AS_DIGITS = re.compile(r"[\W_]*\d[\W\d_]*([eE]\+?\d+)?")
USUAL_SHARE = 2 / 3  # of prompts that must have one length before a shorter one is suspect


@dataclass(frozen=True)
class ListedModel:
    """A model's takes: their recordings, by number, and their digits ("" for a pass-phrase)."""

    name: str
    recordings: tuple[int, ...]
    digits: tuple[str, ...]
    phrase: str | None
    paired: bool = False  # one recording, which a trial names in place of a model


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

    table, rows = _with_text(_enrolment_table(path, note), not free), defaultdict(list)
    for row, name in enumerate(table["model"]):
        rows[normalize("NFC", name)].append(row)
    callers, find = [], _audio_finder(path)
    for name, own in rows.items():
        try:
            if name not in faults:
                callers.append(_caller(table, name, own, find))
        except InvalidInput as error:
            faults[name] = error
    return callers, faults


def read_lists(enroll: Path | None, trials: Path, free: bool = False) -> Lists:
    """A trial's model is in `enroll`, or else is a recording. For `free` speech no text is read."""
    paths: dict[str, int] = {}
    enrolments: list[ListedModel] = []
    if enroll:
        enrolments += _enrolments(_with_text(_enrolment_table(enroll), not free), paths)
    whole = read_table(trials, REQUIRED, layout=trial_layout)
    table, find = _with_text(whole, not free), _audio_finder(trials)
    numbers = {enrolment.name: number for number, enrolment in enumerate(enrolments)}

    def model_number(cell: str) -> int:
        if (name := normalize("NFC", _filled(cell))) not in numbers:
            try:
                take = paths.setdefault(find(cell), len(paths))
            except InvalidInput:
                place = enroll or "an enrolment list"
                raise InvalidInput(f"{cell!r} is not in {place}, nor a recording") from None
            numbers[name] = len(enrolments)
            enrolments.append(ListedModel(name, (take,), ("",), None, paired=True))
        return numbers[name]

    models = np.array(table.parse("model", model_number))[table["model"].codes]
    texts, prompts = _texts(table), table["text"].codes
    _check_prompts(table, [enrolments[model] for model in models], texts)
    digits = [text if text.isdecimal() else "" for text in texts]
    recordings = _recordings(table, paths)
    return Lists(whole, enrolments, list(paths), digits, models, recordings, prompts)


def _enrolment_table(path: Path, on_fault: OnFault | None = None) -> Table:
    if path.name != "spk2utt":
        return read_table(path, REQUIRED, on_fault, enrolment_layout)
    lines = enumerate(map(str.split, open_text(path)), 1)
    rows = ((n, [cells[0], take]) for n, cells in lines if cells for take in cells[1:] or [""])
    return collect(path, list(REQUIRED), rows)


def _with_text(table: Table, kept: bool) -> Table:
    return replace(table, columns={n: c for n, c in table.columns.items() if kept or n != "text"})


def _enrolments(table: Table, paths: dict[str, int]) -> Iterator[ListedModel]:
    table = replace(table, columns={**table.columns, "model": table["model"].composed()})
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


def _caller(table: Table, name: str, rows: list[int], find: Callable[[str], str]) -> ListedCaller:
    def cells(column: str, parser: Callable[[str], str] = str) -> list[str]:
        found = []
        for row in rows:
            try:
                found.append(parser(table.cell(column, row)))
            except InvalidInput as error:
                raise table.fault(row, f"{column}: {error}") from None
        return found

    cells("model", _filled)
    files = cells("audio", find)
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
    found = table.parse("audio", _audio_finder(table.path))
    return np.array([paths.setdefault(path, len(paths)) for path in found])[table["audio"].codes]


def _audio_finder(listing: Path) -> Callable[[str], str]:
    """From a cell to a file: a path from the list's folder, or an id in the `wav.scp` there."""
    folder = listing.absolute().parent
    by_id = cache(lambda: recording_finder(folder))

    def find(cell: str) -> str:
        path = str(folder / _filled(cell))
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            return path
        if recording := by_id()(cell):
            return str(recording)
        raise InvalidInput(f"no such file: {path!r}")

    return find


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
    if MEANT_AS_DIGITS.fullmatch(cell):
        return parse_digits(cell)
    return " ".join(normalize("NFC", cell).lower().split())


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
