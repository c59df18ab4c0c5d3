"""Tables, read as people and spreadsheets save them, and written to be safe."""

import csv
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, product, takewhile
from pathlib import Path
from typing import TypeVar
from unicodedata import normalize

import numpy as np

from sayso.errors import InvalidInput
from sayso.files import open_text, whole_text_file
from sayso.units import Ints

DELIMITERS = "\t,;"
MAX_PREAMBLE = 30  # rows of titles and comments above a header
# What a spreadsheet would run, unless an apostrophe comes first. A signed number is harmless.
FORMULA = re.compile(r"(?![+-]\d*[.,]?\d+(e[+-]?\d+)?\Z)'*[=+\-@\t\r]", re.IGNORECASE)

Value = TypeVar("Value")
OnFault = Callable[[dict[str, str], InvalidInput], None]  # given a guess at the row's cells
Layout = Callable[[list[list[str]]], list[str] | None]  # from a file's first rows, their titles


@dataclass(frozen=True)
class Column:
    """Each different cell once, so that a million rows take little room. `codes` is (rows,)."""

    title: str
    values: list[str]
    codes: Ints

    def __iter__(self) -> Iterator[str]:
        return (self.values[code] for code in self.codes)

    def composed(self) -> "Column":
        """With one Unicode spelling of each cell, as names have in a store."""
        seen: dict[str, int] = {}
        codes = [seen.setdefault(normalize("NFC", cell), len(seen)) for cell in self.values]
        return Column(self.title, list(seen), np.array(codes, np.intc)[self.codes])


@dataclass(frozen=True)
class Table:
    """`columns` by name in lower case. `numbers` (rows,) is each row's line in the file."""

    path: Path
    columns: dict[str, Column]
    numbers: Ints

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, name: str) -> Column:
        """A column that the file lacks is blank."""
        return self.columns.get(name) or Column(name, [""], np.zeros(len(self), np.intc))

    def cell(self, name: str, row: int) -> str:
        column = self.columns.get(name)
        return column.values[column.codes[row]] if column else ""

    def parse(self, name: str, parser: Callable[[str], Value]) -> list[Value]:
        """`parser` of each of a column's `values`. Its `InvalidInput` gains the file and row."""
        column, parsed = self[name], []
        for code, value in enumerate(column.values):
            try:
                parsed.append(parser(value))
            except InvalidInput as error:
                raise self.fault(np.argmax(column.codes == code), f"{name}: {error}") from error
        return parsed

    def fault(self, row: int | np.integer, cause: str) -> InvalidInput:
        return _fault(self.path, self.numbers[row], cause)


def read_table(
    path: Path,
    required: Sequence[str],
    on_fault: OnFault | None = None,
    layout: Layout | None = None,
) -> Table:
    """Read the rows under the first line that names all the `required` columns.

    Without such a line, `layout` may know the columns by what they hold.
    With `on_fault`, each line is one row, and a malformed one goes there instead of stopping all.
    """
    with open_text(path) as file:
        first = list(islice(file, MAX_PREAMBLE))
        number, delimiter, titles = _find_header(path, first, required, layout)
        lines: Iterable[str] = chain(first[number:], file)
        if delimiter == " ":
            lines = map(_spaced, lines)
        read = partial(_rows_or_faults, on_fault) if on_fault else _rows
        return collect(path, titles, read(path, lines, number, delimiter, titles))


def write_table(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Tab-separated, unless the name ends in .csv. `read_table` gives the same cells back."""
    delimiter = "," if path.suffix.lower() == ".csv" else "\t"
    with whole_text_file(path) as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
        writer.writerow(map(_defused, header))
        writer.writerows(map(_defused, row) for row in rows)


def _defused(cell: object) -> str:
    text = str(cell)
    return f"'{text}" if FORMULA.match(text) else text


def _restored(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell, 1) else cell


def _name(title: str) -> str:
    """The title Speaker Score names the column speaker_score."""
    return re.sub(r"[\s_-]+", "_", title.strip().lower())


def _fault(path: Path, number: int, cause: str) -> InvalidInput:
    return InvalidInput(f"{path}, row {number}: {cause}")


def _spaced(line: str) -> str:
    return line.strip().replace("\t", " ")


def _cells(line: str, delimiter: str) -> list[str]:
    start = (_spaced(line) if delimiter == " " else line)[: csv.field_size_limit()]
    cells = next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))
    return [_restored(cell.strip()) for cell in cells]


def _find_header(
    path: Path, lines: list[str], required: Sequence[str], layout: Layout | None
) -> tuple[int, str, list[str]]:
    """How many lines come before the rows, and the delimiter and titles."""
    missing = list(required)
    # Spaces come last, since a title above the header may hold the same words.
    for delimiters in (DELIMITERS, " "):
        for (number, line), delimiter in product(enumerate(lines, 1), delimiters):
            titles = _cells(line, delimiter)
            names = [_name(title) for title in titles if title]
            lacks = [name for name in required if name not in names]
            if not lacks:
                if twice := [name for name in names if names.count(name) > 1]:
                    raise _fault(path, number, f"two columns are called {twice[0]!r}")
                return number, delimiter, titles
            missing = min(missing, lacks, key=len)
    comments = len(list(takewhile(lambda line: line.strip()[:1] in ("", "#"), lines)))
    for delimiter in f"{DELIMITERS} ":
        rows = [cells for line in lines[comments:] if any(cells := _cells(line, delimiter))]
        if layout and rows and (known := layout(rows)):
            return comments, delimiter, known
    raise InvalidInput(
        f"{path}: no {missing[0]!r} column; add a header row that names {' and '.join(required)}"
    )


def _rows_or_faults(
    on_fault: OnFault,
    path: Path,
    file: Iterable[str],
    header: int,
    delimiter: str,
    titles: list[str],
) -> Iterator[tuple[int, list[str]]]:
    for before, line in enumerate(file, header):
        try:
            yield from _rows(path, [line], before, delimiter, titles)
        except InvalidInput as error:
            cells = (_restored(cell.strip().strip('"')) for cell in line.split(delimiter))
            on_fault(dict(zip(map(_name, titles), cells, strict=False)), error)


def _rows(
    path: Path, file: Iterable[str], header: int, delimiter: str, titles: list[str]
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and cells. Blank rows and repeats of the header are left out."""
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = header + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[len(titles) :]):
                raise _fault(path, number, f"{len(cells)} cells, but {len(titles)} columns")
            last = header + reader.line_num
            if last > number and any(cell.count(delimiter) >= len(titles) - 1 for cell in row):
                raise csv.Error(f"it hides the rows up to {last}")
            if any(cells) and cells != titles:
                yield number, (cells + [""] * len(titles))[: len(titles)]
            number = last + 1
    except csv.Error as error:
        raise _fault(path, number, f"a quotation mark is out of place ({error})") from error


def collect(path: Path, titles: list[str], rows: Iterable[tuple[int, list[str]]]) -> Table:
    """A table of `rows`, each with its line number."""
    numbers = array("i")
    found: list[tuple[dict[str, int], array[int]]] = [({}, array("i")) for _ in titles]
    for number, cells in rows:
        numbers.append(number)
        for cell, (seen, codes) in zip(cells, found, strict=True):
            codes.append(seen.setdefault(cell, len(seen)))
    if not numbers:
        raise InvalidInput(f"{path}: there are no rows under the header")
    columns = {
        _name(title) or f" {place}": Column(title, list(map(_restored, seen)), np.asarray(codes))
        for place, (title, (seen, codes)) in enumerate(zip(titles, found, strict=True))
        if title or any(seen)
    }
    return Table(path, columns, np.asarray(numbers))
