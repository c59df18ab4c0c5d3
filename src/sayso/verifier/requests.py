"""Giving a repeated request its first answer."""

import hashlib
from typing import Generic, TypeVar

import msgspec

from sayso.store import Kind, ProfileTransaction
from sayso.units import Seconds
from sayso.verifier.errors import RequestReused

REPLY_LIFETIME: Seconds = 600

Answer = TypeVar("Answer")


class Request(Generic[Answer]):
    """An operation's id, if its client gave one, and all that its answer depends on."""

    def __init__(self, request_id: str | None, answer_type: type[Answer], *content: object) -> None:
        self._answer_type = answer_type
        self._label = _digest(ascii(request_id)).hex() if request_id else ""
        self._content = _digest(content) if request_id else b""

    def first_answer(self, transaction: ProfileTransaction) -> Answer | None:
        if not self._label or (reply := transaction.get(Kind.REPLY, self._label)) is None:
            return None
        if not reply.startswith(self._content):
            raise RequestReused("this request id has been used for another request")
        return msgspec.msgpack.decode(reply.removeprefix(self._content), type=self._answer_type)

    def remember(self, transaction: ProfileTransaction, answer: Answer) -> None:
        if self._label:
            reply = self._content + msgspec.msgpack.encode(answer)
            transaction.put(Kind.REPLY, self._label, reply, transaction.now + REPLY_LIFETIME)


def _digest(content: object) -> bytes:
    return hashlib.sha256(msgspec.msgpack.encode(content)).digest()
