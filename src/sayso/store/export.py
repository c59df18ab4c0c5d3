"""Export files: profiles under a passphrase, so that they outlive any store and master key.

A file is MAGIC, a salt, and frames of a length and a sealed `Bundle`. Each frame is bound to its
position and the last is empty, so that a file which was cut or shuffled does not pass.
"""

import itertools
import os
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from sayso.errors import InvalidInput
from sayso.files import whole_file
from sayso.store.cipher import KEY_BYTES, Cipher
from sayso.store.transaction import Bundle

MAGIC = b"sayso export 2\n"  # its takes may be at 16 kHz, which a reader of format 1 would mishear
READABLE = (b"sayso export 1\n", MAGIC)
SALT_BYTES = 16
LENGTH_BYTES = 4
MAX_FRAME_BYTES = 2**27  # several times the largest profile
MIN_PASSPHRASE_LENGTH = 12
SCRYPT_COST = 2**17  # 128 MB and a third of a second for each guess


def write_export(path: Path, passphrase: str, bundles: Iterable[Bundle]) -> int:
    """Write the file whole or not at all, and count its profiles."""
    if len(passphrase) < MIN_PASSPHRASE_LENGTH:
        raise InvalidInput(f"the passphrase needs at least {MIN_PASSPHRASE_LENGTH} characters")
    if path.exists():
        raise InvalidInput(f"{path}: this file exists already; export to a new one")
    salt = os.urandom(SALT_BYTES)
    cipher = _cipher(passphrase, salt)
    frames = itertools.chain(map(msgspec.msgpack.encode, bundles), [b""])
    with whole_file(path, private=True) as file:
        file.write(MAGIC + salt)
        for position, frame in enumerate(frames):
            sealed = cipher.seal(frame, str(position))
            file.write(len(sealed).to_bytes(LENGTH_BYTES) + sealed)
    return position


def read_export(path: Path, passphrase: str) -> Iterator[Bundle]:
    with path.open("rb") as file:
        if file.read(len(MAGIC)) not in READABLE:
            raise InvalidInput(f"{path}: not an export that this sayso can read")
        cipher = _cipher(passphrase, file.read(SALT_BYTES))
        for position in itertools.count():
            length = min(int.from_bytes(file.read(LENGTH_BYTES)), MAX_FRAME_BYTES)
            try:
                frame = cipher.unseal(file.read(length), str(position))
            except ValueError:
                doubt = "" if position else "the passphrase is wrong, or "
                raise InvalidInput(f"{path}: {doubt}the file is damaged or cut short") from None
            if not frame:
                return
            yield msgspec.msgpack.decode(frame, type=Bundle)


def _cipher(passphrase: str, salt: bytes) -> Cipher:
    secret = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    return Cipher(Scrypt(salt, KEY_BYTES, n=SCRYPT_COST, r=8, p=1).derive(secret))
