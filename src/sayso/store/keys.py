"""Master keys: where they come from, and what they are called."""

import hashlib
import hmac
import os
import secrets
from contextlib import suppress
from pathlib import Path

import platformdirs

from sayso.errors import InvalidInput
from sayso.files import whole_file
from sayso.store.cipher import KEY_BYTES, Cipher
from sayso.store.errors import StoreError

MIN_KEY_LENGTH = 32  # characters: keys are hashed, not stretched, so they must be random and long


def new_key() -> str:
    """A fresh master key, as text for `SAYSO_KEY` or `Verifier(key=...)`."""
    return secrets.token_hex(KEY_BYTES)


class MasterKey:
    """A secret, and an id that names it without giving it away."""

    def __init__(self, text: str) -> None:
        secret = os.fsencode(text)
        self.id = hmac.digest(secret, b"sayso key id", "sha256")[:6].hex()
        self.cipher = Cipher(hmac.digest(secret, b"sayso key wrapping", "sha256"))


class Keyring:
    """The master keys given as text, newest first, with commas between them."""

    def __init__(self, text: str, source: str) -> None:
        self.source = source
        self._keys = self._parse(text)

    def ids(self) -> list[str]:
        return list(self._keys)

    def find(self, key_id: str) -> MasterKey | None:
        return self._keys.get(key_id)

    def next_key(self, current_id: str) -> MasterKey:
        """The key that a rotation should move to."""
        first = self.ids()[0]
        return self._keys[first]

    def note_store(self, path: Path) -> None:
        """Remember that the store in a file uses these keys, if they are ours to retire."""

    def stores(self) -> list[Path]:
        """Those that were noted."""
        return []

    def forget_store(self, path: Path) -> None:
        """Undo `note_store`."""

    def retire(self, key_id: str) -> None:
        raise InvalidInput(f"the keys come from {self.source}; remove the old one there")

    def _parse(self, text: str) -> dict[str, MasterKey]:
        words = text.replace(",", " ").split()
        if not words or min(map(len, words)) < MIN_KEY_LENGTH:
            raise StoreError(
                f"{self.source}: a master key is at least {MIN_KEY_LENGTH} random characters, "
                "without spaces or commas; `sayso master-key new` prints one",
                "wrong_key",
            )
        return {key.id: key for key in map(MasterKey, words)}


class KeyFile(Keyring):
    """The master keys in the user's config folder, one a line. All their SQLite stores share it."""

    def __init__(self, path: Path, create: bool) -> None:
        self._path = path
        if create and not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError), whole_file(path, private=True, overwrite=False) as file:
                file.write(f"{new_key()}\n".encode())
        super().__init__(self._read(), str(path))

    def ids(self) -> list[str]:
        self._keys = self._parse(self._read())
        return super().ids()

    def find(self, key_id: str) -> MasterKey | None:
        if key_id not in self._keys:  # another process may have rotated the store
            self.ids()
        return super().find(key_id)

    def next_key(self, current_id: str) -> MasterKey:
        if self.ids()[0] == current_id:
            self._rewrite(adding=(new_key(),))
        return super().next_key(current_id)

    def note_store(self, path: Path) -> None:
        with suppress(OSError):  # Where the folder is read-only, no key can be retired either.
            if not (note := self._note_of(path.resolve())).exists():
                with whole_file(note, private=True) as file:
                    file.write(bytes(path.resolve()))

    def stores(self) -> list[Path]:
        notes = self._path.with_suffix(".stores").glob("*.path")
        return sorted(Path(os.fsdecode(note.read_bytes())) for note in notes)

    def forget_store(self, path: Path) -> None:
        self._note_of(path).unlink(missing_ok=True)

    def retire(self, key_id: str) -> None:
        self._rewrite(without=key_id)

    def _note_of(self, path: Path) -> Path:
        name = hashlib.sha256(bytes(path)).hexdigest()[:16]
        return self._path.with_suffix(".stores") / f"{name}.path"

    def _read(self) -> str:
        try:
            return self._path.read_text("utf-8-sig", "replace")
        except FileNotFoundError:
            raise StoreError(
                f"{self._path}: the master key is missing; restore this file, or set SAYSO_KEY",
                "missing_key",
            ) from None

    def _rewrite(self, adding: tuple[str, ...] = (), without: str = "") -> None:
        from filelock import FileLock

        # The rotations of two stores must not lose each other's keys.
        with FileLock(self._path.with_suffix(".lock")):
            for stray in self._path.parent.glob(f".{self._path.name}.*"):  # of a killed rewrite
                stray.unlink(missing_ok=True)
            kept = [key for key in self._read().split() if MasterKey(key).id != without]
            with whole_file(self._path, private=True) as file:
                file.write("".join(f"{key}\n" for key in (*adding, *kept)).encode())


def open_keyring(key: str | None, *, may_use_file: bool, create: bool) -> Keyring:
    """The keys that were passed, or else those of SAYSO_KEY, or else those of the key file."""
    if key is not None:
        return Keyring(key, "the key argument")
    if "SAYSO_KEY" in os.environ:  # even if empty: a secret that failed to load is an error
        return Keyring(os.environ["SAYSO_KEY"], "SAYSO_KEY")
    if not may_use_file:
        raise StoreError(
            "a database server needs SAYSO_KEY; for a new store, run `sayso master-key new`",
            "missing_key",
        )
    return KeyFile(platformdirs.user_config_path("sayso") / "master.key", create)
