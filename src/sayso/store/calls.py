"""Live calls: what each was created to do and how it ended, for any server to read.

Both are encrypted under the profile's key, since they hold challenge digits and key presses.
"""

import base64
import secrets
import uuid
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, select, update

from sayso.store import Store
from sayso.store.api_keys import secret_digest
from sayso.store.cipher import Cipher
from sayso.store.schema import api_keys, calls, profiles
from sayso.units import Seconds

TOKEN_LIFE: Seconds = 120.0  # to play a prompt and connect
LONGEST_CALL: Seconds = 90.0  # the wait for the caller, then the longest utterance
GRACE: Seconds = 30.0  # for a busy server to judge a call and store the outcome
CALL_LIFE: Seconds = 600.0  # until the call and its result are forgotten


class CallState(StrEnum):
    WAITING = "waiting"  # for its stream to connect
    LISTENING = "listening"
    DONE = "done"
    INTERRUPTED = "interrupted"  # by a key press, and so not judged
    FAILED = "failed"
    EXPIRED = "expired"  # no stream came, or its server died


@dataclass(frozen=True)
class CallRecord:
    id: str
    key_id: str
    state: CallState
    request: str
    outcome: str | None


_OWNER = profiles.c.name, profiles.c.master_key_id, profiles.c.wrapped_key
_UNSPENT = (
    (calls.c.token_digest == bindparam("digest"))
    & (calls.c.state == CallState.WAITING)
    & (calls.c.deadline > bindparam("now"))
    & calls.c.key_id.in_(select(api_keys.c.id).where(api_keys.c.revoked_at.is_(None)))
)
_CALLS = select(calls, *_OWNER).join(profiles)
_BY_TOKEN = _CALLS.where(_UNSPENT)
_BY_ID = _CALLS.where(calls.c.id == bindparam("call"), calls.c.expires_at > bindparam("now"))
_CLAIM = update(calls).where(_UNSPENT).values(state=CallState.LISTENING)
_UPDATE = update(calls).where(calls.c.id == bindparam("call"))


def create_call(store: Store, key_id: str, name: str, request: str) -> tuple[CallRecord, str]:
    """A new call, and its token: a UUID, since that is all that Asterisk can send."""
    call = CallRecord(secrets.token_hex(16), key_id, CallState.WAITING, request, None)
    token, now = str(uuid.uuid4()), store.clock()
    with store.edit(name) as owner:
        row = {
            **vars(call),
            "request": _seal(owner.cipher, request, f"call/{call.id}/request"),
            "token_digest": secret_digest(token),
            "profile_id": owner.id,
            "deadline": now + TOKEN_LIFE,
            "expires_at": now + CALL_LIFE,
        }
        owner.connection.execute(insert(calls), row)
    return call, token


def waiting_call(store: Store, token: str) -> CallRecord | None:
    """The call of an unspent token. This only reads, so wrong tokens hold up no writer."""
    with store.read() as connection:
        wanted = {"digest": secret_digest(token), "now": store.clock()}
        return _record(store, connection.execute(_BY_TOKEN, wanted).first())


def claim_call(store: Store, token: str) -> bool:
    """Spend a token. Of any number of streams that bring it, one gets the call."""
    now = store.clock()
    wanted = {"digest": secret_digest(token), "now": now, "deadline": now + LONGEST_CALL + GRACE}
    with store.write() as connection:
        return bool(connection.execute(_CLAIM, wanted).rowcount)


def revise_call(store: Store, call_id: str, request: str) -> None:
    _write(store, call_id, "request", request)


def end_call(store: Store, call_id: str, state: CallState, outcome: str) -> None:
    _write(store, call_id, "outcome", outcome, state=state)


def find_call(store: Store, call_id: str) -> CallRecord | None:
    with store.read() as connection:
        return _record(store, _row(store, connection, call_id))


def any_open(store: Store, created_from: float, created_until: float) -> bool:
    """Whether a call that was created between these times has yet to end, on any server."""
    created = calls.c.expires_at.between(created_from + CALL_LIFE, created_until + CALL_LIFE)
    query = select(calls.c.id).where(created, calls.c.outcome.is_(None)).limit(1)
    with store.read() as connection:
        return connection.scalar(query) is not None


def _write(store: Store, call_id: str, column: str, text: str, **plain: object) -> None:
    with store.write() as connection:
        if row := _row(store, connection, call_id):
            sealed = _seal(Cipher(store.profile_key(row)), text, f"call/{call_id}/{column}")
            connection.execute(_UPDATE, {"call": call_id, column: sealed, **plain})


def _row(store: Store, connection: Connection, call_id: str) -> Row[Any] | None:
    return connection.execute(_BY_ID, {"call": call_id, "now": store.clock()}).first()


def _record(store: Store, row: Row[Any] | None) -> CallRecord | None:
    """A call that fails its integrity check is no call."""
    if row is None:
        return None
    cipher, state = Cipher(store.profile_key(row)), CallState(row.state)
    try:
        request = _unseal(cipher, row.request, f"call/{row.id}/request")
        outcome = row.outcome and _unseal(cipher, row.outcome, f"call/{row.id}/outcome")
    except ValueError:
        return None
    if outcome is None and store.clock() > row.deadline:
        state = CallState.EXPIRED
    return CallRecord(row.id, row.key_id, state, request, outcome)


def _seal(cipher: Cipher, text: str, place: str) -> str:
    return base64.b64encode(cipher.seal(text.encode(), place)).decode()


def _unseal(cipher: Cipher, sealed: str, place: str) -> str:
    return cipher.unseal(base64.b64decode(sealed, validate=True), place).decode()
