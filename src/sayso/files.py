"""Text as people save it, and files written whole or not at all, never over an input."""

import io
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, TextIO

from sayso.errors import InvalidInput

# One code page for each script: a name or two cannot tell Windows' Latin pages apart.
CHARSETS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1251", "cp1252", "cp1253", "cp1255", "cp1256"),
)


def open_text(path: Path) -> TextIO:
    """A user's text file, in Unicode or a Windows code page, with any line ends."""
    import chardet

    try:
        data = path.read_bytes()
        found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=CHARSETS)
        data.decode(charset := found["encoding"] or "utf-8")
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{path}: not text in a known encoding; save it as UTF-8") from error
    return io.TextIOWrapper(io.BytesIO(data), charset)


@contextmanager
def whole_file(path: Path, *, private: bool = False, overwrite: bool = True) -> Iterator[BinaryIO]:
    """A file that appears at `path`, and on disk, only if the block finishes.

    It is no more readable than any that it replaces, and if `private`, only by its owner.
    """
    if _is_stream(path) and not private:
        with path.open("ab") as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")
    mode = 0o600 if private else target.stat().st_mode if target.exists() else 0o666
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            (os.replace if overwrite else os.link)(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    if os.name == "posix":
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def whole_text_file(path: Path) -> Iterator[TextIO]:
    with whole_file(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        try:
            yield text
        finally:
            text.detach()


def check_output(path: Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse, before the work is done, a place that cannot or must not take its result."""
    if path.is_dir():
        raise InvalidInput(f"{path}: this is a folder; name a file")
    if path.is_file() and any(
        other.exists() and path.samefile(other) for other in map(Path, inputs)
    ):
        raise InvalidInput(f"{path}: this is one of the inputs; write to another file")
    folder = next(folder for folder in path.resolve().parents if folder.exists())
    if not (_is_stream(path) or (folder.is_dir() and os.access(folder, os.W_OK))):
        raise InvalidInput(f"{path}: cannot be written, since {folder} is no writable folder")


def _is_stream(path: Path) -> bool:
    """A pipe or a device, such as /dev/stdout, which must be written to and not replaced."""
    inherited = str(path).startswith(("/dev/std", "/dev/fd/"))  # a file, if the shell redirected it
    return path.exists() and (inherited or not path.is_file())
