"""Users' lexicons, in the format of Kaldi and CMUdict: a word and its phones on each line."""

import re
from collections.abc import Iterator
from pathlib import Path

from sayso.errors import InvalidInput
from sayso.files import open_text
from sayso.lexicon.words import PHONES, Lexicon, Phones, fold

_COMMENT = re.compile(r"^\s*;;;.*|(^|\s)#(\s.*|$)")
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")  # "zero(2)"
_PROBABILITY = re.compile(r"[01]?\.\d+(e-\d+)?")  # the second column of Kaldi's lexiconp.txt
_SPREADSHEET = re.compile(r'^\S*\w[,;]\S|"$| \S+\t+\S')  # commas, quotes or a column of remarks


def read_lexicon(path: str | Path, base: Lexicon | None = None) -> Lexicon:
    """Read a lexicon in any phone set, leaving the words that it lacks to `base`.

    Of a word's several pronunciations the first counts.
    """
    entries: dict[str, Phones] = {}
    for word, phones in _entries(Path(path)):
        entries.setdefault(word, phones)
    if not entries:
        raise InvalidInput(f"{path}: the lexicon is empty")
    spelling = _phone_spelling({phone for phones in entries.values() for phone in phones})

    def look_up(word: str) -> Phones:
        if word in entries:
            return tuple(spelling[phone] for phone in entries[word])
        return base.look_up(word) if base else ()

    return Lexicon(str(path), look_up)


def _entries(path: Path) -> Iterator[tuple[str, Phones]]:
    for number, line in enumerate(open_text(path), start=1):
        if entry := _COMMENT.sub("", line).strip():
            word, *rest = entry.split()
            phones = tuple(field for field in rest if not _PROBABILITY.fullmatch(field))
            if not phones or _SPREADSHEET.search(entry):
                raise InvalidInput(
                    f"{path}, line {number}: expected a word and its phones, with only spaces "
                    f"between them, not {entry[:50]!r}"
                )
            yield fold(_VARIANT.sub("", word)), phones


def _phone_spelling(phones: set[str]) -> dict[str, str]:
    """CMUdict's phones lose their stress marks. In any other set, case and digits may matter."""
    unstressed = {phone: phone.rstrip("012") for phone in phones}
    if all(plain.upper() in PHONES for plain in unstressed.values()):
        return {phone: plain.upper() for phone, plain in unstressed.items()}
    return {phone: plain if plain in PHONES else phone for phone, plain in unstressed.items()}
