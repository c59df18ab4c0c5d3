"""Dataclasses of arrays to bytes and back: JSON beside arrays, in one safetensors file."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from sayso.files import whole_file

T = TypeVar("T")

_TREE = "json"  # the array that holds the JSON, in which every other array stands as its name


def pack(value: object) -> bytes:
    """Save a tree of dataclasses, tuples, dicts, numbers, strings and arrays."""
    arrays: dict[str, NDArray[Any]] = {}

    def set_aside(item: object) -> object:
        if isinstance(item, np.generic):
            return item.item()
        if not isinstance(item, np.ndarray):
            raise NotImplementedError(f"cannot save a {type(item).__name__}")
        name = str(len(arrays))
        arrays[name] = np.asarray(item, order="C")
        return name

    tree = msgspec.json.encode(value, enc_hook=set_aside)
    return safetensors.numpy.save({**arrays, _TREE: np.frombuffer(tree, np.uint8)})


def save(value: object, path: Path) -> None:
    with whole_file(path) as file:
        file.write(pack(value))


class Archive:
    """What `pack` saved. Anything else raises ValueError, here or in `build`."""

    def __init__(self, data: bytes) -> None:
        try:
            self._arrays = safetensors.numpy.load(data)
            self.tree: Any = msgspec.json.decode(self._arrays[_TREE].tobytes())
        except (safetensors.SafetensorError, msgspec.DecodeError, KeyError) as error:
            raise ValueError(str(error)) from error

    def build(self, kind: type[T], branch: object) -> T:
        """A branch of `tree` as a `kind`. Only the types that `kind` names are ever built."""
        try:
            return msgspec.convert(branch, kind, dec_hook=lambda _, name: self._arrays[name])
        except (msgspec.ValidationError, KeyError) as error:
            raise ValueError(str(error)) from error


def unpack(kind: type[T], data: bytes) -> T:
    archive = Archive(data)
    return archive.build(kind, archive.tree)
