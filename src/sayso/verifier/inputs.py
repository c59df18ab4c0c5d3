"""What applications pass in, checked: names, consent references and recordings."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeAlias, get_args

from sayso.audio import Source, Utterance, check_quality
from sayso.audio.echo import without_echo
from sayso.audio.reading import name_of, naming, read_call
from sayso.audio.repair import repair
from sayso.engine.conversation import as_takes, free_model, read_speech
from sayso.engine.model import Model
from sayso.errors import InvalidInput
from sayso.store.audit import Note
from sayso.verifier.enrolling import MAX_TAKES, Recording
from sayso.words.password import Password, PasswordKind, parse_digits

MAX_NAME_LENGTH = 200  # characters
MAX_CONSENT_LENGTH = 1000
MAX_NOTE_LENGTH = 200

Takes: TypeAlias = Source | Utterance | Iterable[Source | Utterance]


def profile_name(name: str, what: str = "a name") -> str:
    """The one spelling of a name, however a keyboard composed its accents."""
    if name in (".", ".."):
        raise InvalidInput(f"{name!r} cannot be {what}, because no URL can hold it")
    return line_of_text(name, what, MAX_NAME_LENGTH)


def consent_reference(consent: str | None) -> str | None:
    return line_of_text(consent, "a consent reference", MAX_CONSENT_LENGTH) if consent else None


def checked_note(reference: str | None, caller_id: str | None) -> Note:
    """A blank one counts as none, since that is what a switch gives for a withheld number."""

    def checked(text: str | None, what: str) -> str | None:
        is_blank = text is None or not str(text).strip()
        return None if is_blank else line_of_text(text, what, MAX_NOTE_LENGTH)

    return Note(checked(reference, "a reference"), checked(caller_id, "a caller id"))


def kind_of(digits: str | Sequence[str] | None, free: bool) -> PasswordKind:
    if free and digits is not None:
        raise InvalidInput("free speech has no set words, and so no digits")
    return "free" if free else "phrase" if digits is None else "digits"


def password_of(
    kind: PasswordKind,
    phrase: str | None,
    language: str | None,
    lexicon: str | os.PathLike[str] | None,
) -> Password:
    from sayso.words.pronounce import make_password

    if kind not in get_args(PasswordKind):
        raise InvalidInput(f'the kind of password is "phrase", "digits" or "free", not {kind!r}')
    return make_password(kind, phrase, language, Path(lexicon) if lexicon else None)


def read_recordings(
    model: Model,
    password: Password,
    takes: Takes,
    digits: str | Sequence[str] | None,
    channel: str | None,
    encoding: str | None,
) -> list[Recording]:
    if password.kind != "free":
        return read_takes(takes, digits, channel, encoding)
    free_model(model)  # before an hour of audio is read
    return read_free_takes(takes, channel, encoding)


def read_take(audio: Source | Utterance, channel: str | None, encoding: str | None) -> Utterance:
    """The prompt's echo, which is faint beside the line's noise, has no say in its quality."""
    label = name_of(audio)
    if not isinstance(audio, Utterance):
        audio = read_call(audio, channel=channel, encoding=encoding)
    take = repair(audio)
    with naming(label):
        check_quality(without_echo(take))
    return take


def read_takes(
    takes: Takes,
    digits: str | Sequence[str] | None,
    channel: str | None,
    encoding: str | None,
) -> list[Recording]:
    """Pair each take with its digits. An error names the file, or else the take's place."""
    sources = _sources(takes)
    recordings: list[Recording] = []
    for source, said in zip(sources, _digits_of_each(digits, len(sources)), strict=True):
        label = name_of(source)
        with naming("" if label or len(sources) == 1 else f"take {len(recordings) + 1}"):
            recordings.append(Recording(read_take(source, channel, encoding), said, label))
    return recordings


def read_free_takes(takes: Takes, channel: str | None, encoding: str | None) -> list[Recording]:
    """The takes that are cut from recordings of free speech."""
    sources, excerpts = _sources(takes), []
    for number, source in enumerate(sources, 1):
        with naming("" if name_of(source) or len(sources) == 1 else f"recording {number}"):
            excerpts.append(read_speech(source, channel=channel, encoding=encoding))
    return [
        Recording(take, "", name_of(sources[place]), place)
        for place, some in enumerate(as_takes(excerpts))
        for take in some
    ]


def _sources(takes: Takes) -> list[Source | Utterance]:
    if isinstance(takes, str | bytes) or not isinstance(takes, Iterable):
        return [takes]
    sources = list(takes)
    if not 1 <= len(sources) <= MAX_TAKES:
        raise InvalidInput(f"give 1 to {MAX_TAKES} takes, not {len(sources)}")
    return sources


def _digits_of_each(digits: str | Sequence[str] | None, count: int) -> list[str]:
    if digits is None:
        return [""] * count
    texts = [digits] if isinstance(digits, str) else digits
    if len(texts) not in (1, count):
        raise InvalidInput(
            f"give the digits once, or once for each take: not {len(texts)} times for {count}"
        )
    return [parse_digits(text) for text in texts] * (count // len(texts))


def line_of_text(text: object, what: str, limit: int) -> str:
    if not isinstance(text, str):
        raise InvalidInput(f"{what} is text, not {type(text).__name__}")
    text = unicodedata.normalize("NFC", text)
    if not text.strip() or len(text) > limit:
        raise InvalidInput(f"{what} has 1 to {limit} characters, and is not blank")
    if any(unicodedata.category(mark) in ("Cc", "Cs") for mark in text):
        raise InvalidInput(f"{what} cannot hold control characters or invalid Unicode: {text!r}")
    return text
