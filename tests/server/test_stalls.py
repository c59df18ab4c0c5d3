"""A store that stops answering, and a server that must not."""

import os
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psutil
import pytest
from sqlalchemy import event

from sayso import examples
from sayso.server import app
from tests.server.serving import path, problem, serve_in_thread, wait_until

CALL = examples.phrase("ana", 4)
WAIT, CROWD = 1.0, 40
HUNG = 9.0  # seconds: what the crowd would pass if each of four threads waited for each request


@pytest.fixture(autouse=True)
def short_wait(monkeypatch):
    monkeypatch.setattr(app, "STORE_WAIT", WAIT)


def refusals(server, request):
    """Why a crowd of requests and a health check are refused. None may be kept waiting."""

    def timed(number):
        started = time.monotonic()
        reply = request() if number else server.admin.get("/healthz")
        assert time.monotonic() - started < HUNG
        return problem(reply)

    with ThreadPoolExecutor(CROWD) as pool:
        return set(pool.map(timed, range(CROWD)))


def check_recovery(admin, name):
    wait_until(lambda: admin.get("/healthz").is_success)
    assert admin.get(path(name, "history")).json()[0]["action"] == "enroll"
    assert admin.verify(name, CALL)["decision"] == "accept"


def test_an_outside_writer_brings_refusals_and_a_failing_health_check(tmp_path):
    with serve_in_thread(tmp_path) as server:
        admin, name = server.admin, server.admin.enrol()
        with closing(sqlite3.connect(tmp_path / "voices.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            assert refusals(server, lambda: admin.post(path(name, "unlock"))) == {
                (503, "store_busy")
            }
            assert admin.get(path(name)).is_success
        assert admin.get("/healthz").is_success
        check_recovery(admin, name)


def test_an_outside_reader_holds_up_only_the_end_of_an_erasure(tmp_path):
    journal = tmp_path / "voices.db-wal"
    with serve_in_thread(tmp_path) as server, ThreadPoolExecutor(1) as pool:
        admin, name, other = server.admin, server.admin.enrol(), server.admin.create()
        with closing(sqlite3.connect(tmp_path / "voices.db")) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM profiles").fetchall()
            erasure = pool.submit(admin.delete, path(other))
            wait_until(lambda: admin.get(path(other)).status_code == 404)
            assert admin.verify(name, CALL)["decision"] == "accept"
            assert problem(erasure.result(HUNG)) == (503, "store_busy")
            assert "the change is made" in erasure.result().text
            assert admin.get("/healthz").is_success
        assert journal.stat().st_size
        wait_until(lambda: server.verifier.sweep() or not journal.stat().st_size)


def test_a_store_that_cannot_grow_fails_the_health_check(tmp_path):
    def fill(driver, *_):
        driver.execute("PRAGMA max_page_count=1")

    with serve_in_thread(tmp_path) as server:
        with server.verifier.store.read() as connection:
            event.listen(connection.engine, "checkout", fill)
        assert problem(server.admin.get("/healthz")) == (503, "store_full")


@contextmanager
def frozen(postgres):
    parent = psutil.Process(int((postgres.folder / "data/postmaster.pid").read_text().split()[0]))
    parent.suspend()
    family = [parent, *parent.children()]
    try:
        for process in family:
            os.kill(process.pid, signal.SIGSTOP)
        yield
    finally:
        for process in reversed(family):
            os.kill(process.pid, signal.SIGCONT)


def test_a_frozen_or_locked_postgres_brings_refusals(postgres, tmp_path):
    import psycopg

    url = postgres.new_database()
    with serve_in_thread(tmp_path, store=url) as server:
        admin, name = server.admin, server.admin.enrol()

        def call():
            return admin.send_audio(name, "verify", CALL)

        with frozen(postgres):
            server.verifier.site.note_change()  # so that calls also queue to refresh the cohort
            assert refusals(server, call) == {(503, "store_unavailable")}
        wait_until(lambda: admin.get("/healthz").is_success)
        with psycopg.connect(url) as other:
            other.execute("LOCK TABLE events IN EXCLUSIVE MODE")
            refused = refusals(server, lambda: admin.post(path(name, "unlock")))
            assert {status for status, _ in refused} == {503}
        check_recovery(admin, name)
