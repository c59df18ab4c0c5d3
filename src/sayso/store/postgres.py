"""PostgreSQL, with waits that end even when its server is frozen."""

import time
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import psycopg
from sqlalchemy import URL, Connection, event, func, select

from sayso.store.database import LOCK_WAIT, Database, make_engine
from sayso.store.errors import Stalled, StoreError
from sayso.units import Seconds

CONNECT_WAIT: Seconds = 5
LOCK_SHARE = 0.9  # of a wait, so that the server gives up on a lock before we give up on it

# If waits are limited: how long each answer may take, and when the operation began.
_allowance: ContextVar[tuple[Seconds, float] | None] = ContextVar("allowance", default=None)


class _NoAnswer(psycopg.OperationalError):
    """The server has neither answered nor closed the connection."""


class _ImpatientConnection(psycopg.Connection[Any]):
    """libpq itself would wait for ever, since a frozen server's kernel keeps TCP alive."""

    def wait(self, gen: Any, *args: Any, **options: Any) -> Any:
        if (allowance := _allowance.get()) is None:
            return super().wait(gen, *args, **options)
        try:
            return super().wait(_until(time.monotonic() + allowance[0], gen), *args, **options)
        except _NoAnswer:
            self.close()  # which undoes the transaction
            raise


def _until(deadline: float, exchange: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
    """psycopg resumes an exchange when its socket is ready, and ten times a second if not."""
    try:
        wanted = next(exchange)
        while (ready := (yield wanted)) or time.monotonic() < deadline:
            wanted = exchange.send(ready)
    except StopIteration as done:
        return done.value
    raise _NoAnswer


class Postgres(Database):
    """Writers lock the rows that they need, so a transaction starts with its first query."""

    def __init__(self, url: URL) -> None:
        engine = make_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={"connect_timeout": url.query.get("connect_timeout", CONNECT_WAIT)},
            client_encoding="utf8",
            isolation_level="READ COMMITTED",
            pool_pre_ping=True,
        )
        event.listen(engine, "do_connect", self._connect)
        place = URL.create("postgresql", url.username, None, url.host, url.port, url.database)
        super().__init__(engine, str(place))

    def lock(self, connection: Connection, subject: str) -> None:
        connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(subject.encode()))))

    @contextmanager
    def _connection(self, wait: Seconds, writing: bool) -> Iterator[Connection]:
        if not wait:
            raise self._explain(_NoAnswer())
        token = _allowance.set((wait, time.monotonic()) if self.wait_limit else None)
        try:
            with self.engine.connect() as connection:
                yield connection
        finally:
            _allowance.reset(token)

    def _connect(self, _dialect: object, _record: object, args: Any, options: Any) -> Any:
        if allowance := _allowance.get():
            wait, began = allowance
            if (left := began + wait - time.monotonic()) <= 0:  # spent on a connection that hung
                raise _NoAnswer
            options = options | {"connect_timeout": max(int(left), 2)}  # libpq's least
        driver = _ImpatientConnection.connect(*args, **options)
        lock_wait = LOCK_SHARE * self.wait_limit if self.wait_limit else LOCK_WAIT
        driver.execute(f"SET lock_timeout = {round(1000 * lock_wait)}")
        # A server that loses power must not hold its callers' rows until TCP notices.
        driver.execute(f"SET idle_in_transaction_session_timeout = '{2 * LOCK_WAIT}s'")
        driver.commit()
        return driver

    def _explain(self, cause: BaseException | None) -> StoreError:
        if isinstance(cause, _NoAnswer | psycopg.errors.ConnectionTimeout):
            return Stalled(f"{self.place}: the database does not answer", StoreError.reason)
        return super()._explain(cause)
