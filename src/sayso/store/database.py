"""Transactions, and those of a SQLite file. `postgres.py` has the other kind."""

import os
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any

import platformdirs
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url

from sayso.errors import InvalidInput, needs_extra
from sayso.store.errors import NoStore, Stalled, StoreError, Unscrubbed
from sayso.store.patience import Patience
from sayso.units import Seconds

LOCK_WAIT: Seconds = 30  # for another writer, before giving up as busy
TURN: Seconds = 0.05  # that a checkpoint holds up the writers for, before it lets them by
CONNECTIONS = 16  # a process; further threads queue for one
OWNER_ONLY = 0o600

_BUSY = ("the store is busy; try again", "store_busy")
_FULL = ("the disk is full; nothing was changed", "store_full")
_FAULTS = {  # by SQLite's error name or PostgreSQL's SQLSTATE
    "SQLITE_BUSY": _BUSY,
    "SQLITE_FULL": _FULL,
    "SQLITE_IOERR": ("cannot read or write it; is the disk full?", "store_unavailable"),
    "SQLITE_NOTADB": ("this file is not a sayso store", "not_a_store"),
    "SQLITE_CORRUPT": ("the store is damaged; restore a backup", "damaged_store"),
    "40P01": _BUSY,
    "55P03": _BUSY,
    "53100": _FULL,
}


class Database(ABC):
    def __init__(self, engine: Engine, place: str) -> None:
        self.engine = engine
        self.place = place  # names it in messages, with no password
        self.wait_limit: Seconds | None = None
        self._patience: dict[str, Patience] = {}

    def limit_waits(self, limit: Seconds) -> None:
        """Wait no longer than this for anything, and hardly at all once a wait has run out."""
        self.wait_limit = limit
        self._patience = {work: Patience(limit) for work in ("read", "write", "scrub")}
        self.engine.dispose()  # its connections have the old limits

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection that waits for no writer. Each statement sees committed data."""
        with self._waiting("read") as wait, self._connection(wait, writing=False) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends, or undone if it raises."""
        with self._waiting("write") as wait, self._connection(wait, writing=True) as connection:
            yield connection
            connection.commit()

    def lock(self, connection: Connection, subject: str) -> None:  # noqa: B027
        """Until this transaction ends, hold back others that lock `subject`, which has no row."""

    def claim(self) -> None:  # noqa: B027
        """Make the lasting settings, once the database is known to be ours."""

    def scrub(self) -> None:  # noqa: B027
        """Leave no copy of deleted rows, where the database allows that."""

    def finish_scrubbing(self) -> None:  # noqa: B027
        """If a scrub was held up, try it once more without waiting."""

    @abstractmethod
    def _connection(self, wait: Seconds, writing: bool) -> AbstractContextManager[Connection]: ...

    @contextmanager
    def _waiting(self, work: str) -> Iterator[Seconds]:
        """Give the block the time that it may wait, and its errors as `StoreError`."""
        patience = self._patience.get(work)
        wait, ran_out = patience.grant() if patience else LOCK_WAIT, False
        try:
            try:
                yield wait
            except exc.TimeoutError as error:
                raise self._fault(*_BUSY) from error
            except exc.DBAPIError as error:
                raise self._explain(error.orig) from error
        except Stalled:
            ran_out = True
            raise
        finally:
            if patience:
                if work == "read" and (ran_out or patience.stalled):  # Writes share its fate.
                    self._patience["write"].note(wait, ran_out)
                patience.note(wait, ran_out)

    def _explain(self, cause: BaseException | None) -> StoreError:
        name = "_".join(getattr(cause, "sqlite_errorname", "").split("_")[:2])
        code = name or getattr(cause, "sqlstate", "")
        first_line = str(cause).partition("\n")[0]
        return self._fault(*_FAULTS.get(code, (first_line, StoreError.reason)))

    def _fault(self, message: str, reason: str) -> StoreError:
        kind = Stalled if reason == Stalled.reason else StoreError
        return kind(f"{self.place}: {message}", reason)


class SqliteFile(Database):
    """One writer at a time holds the whole file."""

    def __init__(self, path: Path, create: bool) -> None:
        if not path.exists():
            if not create:
                raise NoStore(f"{path}: there is no store here; enrolling a caller makes one")
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):
                path.touch(OWNER_ONLY, exist_ok=False)
        self.path = path.absolute()
        self._writer = Lock()
        self._scrub_is_due = False
        url = URL.create("sqlite", database=str(self.path))
        settings = "PRAGMA foreign_keys=ON; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
        engine = make_engine(url, connect_args={"isolation_level": None, "timeout": LOCK_WAIT})
        event.listen(engine, "connect", lambda driver, _: driver.executescript(settings))
        super().__init__(engine, str(path))
        if path.stat().st_size == 1 or not path.is_file():  # SQLite takes one byte for none
            raise self._fault(*_FAULTS["SQLITE_NOTADB"])

    def claim(self) -> None:
        if self.path.stat().st_size == 0:  # it may have been made by `touch`
            self.path.chmod(OWNER_ONLY)
        if not self._insist("PRAGMA journal_mode=WAL", "wal", LOCK_WAIT):
            raise self._fault(*_BUSY)

    def scrub(self) -> None:
        self._scrub_is_due = True
        with self._waiting("scrub") as wait:
            if not self._checkpoint(wait):
                raise Unscrubbed(
                    "the change is made, but the journal keeps the old data until another "
                    "program stops reading the store"
                )

    def finish_scrubbing(self) -> None:
        if self._scrub_is_due:
            self._checkpoint(0)

    def _checkpoint(self, wait: Seconds) -> bool:
        self._scrub_is_due = not (done := self._insist("PRAGMA wal_checkpoint(TRUNCATE)", 0, wait))
        return done

    def _insist(self, pragma: str, success: object, wait: Seconds) -> bool:
        """Repeat a pragma that needs the file to itself. Between tries, others may write."""
        deadline = time.monotonic() + wait
        while True:
            try:
                with self._turn(min(TURN, wait)) as connection:
                    if connection.exec_driver_sql(pragma).scalar() == success:
                        return True
            except Stalled:
                pass
            except exc.DBAPIError as error:
                if getattr(error.orig, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
                    raise self._explain(error.orig) from error
            if time.monotonic() >= deadline:
                return False
            time.sleep(TURN)

    @contextmanager
    def _connection(self, wait: Seconds, writing: bool) -> Iterator[Connection]:
        if writing:
            with self._turn(wait) as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        else:
            with self.engine.connect() as connection:
                _set_wait(connection, wait)
                yield connection

    @contextmanager
    def _turn(self, wait: Seconds) -> Iterator[Connection]:
        """Writers queue here, since SQLite's own wait polls. That gets what is left of `wait`."""
        deadline = time.monotonic() + wait
        if not self._writer.acquire(timeout=wait):
            raise self._fault(*_BUSY)
        try:
            with self.engine.connect() as connection:
                _set_wait(connection, max(0.0, deadline - time.monotonic()))
                yield connection
        finally:
            self._writer.release()


def _set_wait(connection: Connection, wait: Seconds) -> None:
    driver: Any = connection.connection.driver_connection
    driver.execute(f"PRAGMA busy_timeout={round(1000 * wait)}").close()


def default_store() -> Path:
    return platformdirs.user_data_path("sayso") / "voices.db"


def connect(location: str | os.PathLike[str] | None, create: bool) -> Database:
    """The database at a path or URL; by default at SAYSO_STORE, or in the user's data folder."""
    text = os.fspath(location or os.environ.get("SAYSO_STORE") or default_store())
    url = _parse(text) if "://" in text else URL.create("sqlite", database=text)
    if url.get_backend_name() in ("postgres", "postgresql"):
        with needs_extra("postgres"):
            from sayso.store.postgres import Postgres
        return Postgres(url)
    if url.get_backend_name() != "sqlite" or not url.database or url.database == ":memory:":
        raise InvalidInput("a store is a file, or a URL such as postgresql://user@host/database")
    return SqliteFile(Path(url.database).expanduser(), create)


def _parse(text: str) -> URL:
    with suppress(exc.ArgumentError, ValueError):
        if text.count("@") <= 1:  # or else part of a password is read, and shown, as the host
            return make_url(text)
    raise InvalidInput("the store's URL is malformed; in a password, write @ as %40")


def make_engine(url: URL, **options: Any) -> Engine:
    return create_engine(
        url,
        hide_parameters=True,
        pool_size=CONNECTIONS,
        max_overflow=0,
        pool_timeout=LOCK_WAIT,
        pool_use_lifo=True,
        **options,
    )
