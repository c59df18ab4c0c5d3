import logging
import socket
import threading
from contextlib import ExitStack

import pytest

from sayso import examples
from sayso.server import admission, connection, gate
from sayso.store import api_keys
from tests.server.serving import Client, path, problem, serve_in_thread, wait_until

OPEN_TO_VERIFY_KEYS = {
    "verify",
    "challenge",
    "create_call",
    "show_call",
    "create_call_by_form",
    "show_call_as_form",
}


def operations(client):
    for template, methods in client.get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            yield operation["operationId"], method, template.format(name="ana", label="x", id="1")


def start_request(client, *headers):
    """Send a request's head, and no body."""
    line = socket.create_connection(("127.0.0.1", client.port), timeout=30)
    head = ["POST /v1/profiles/ana/verify HTTP/1.1", "Host: x", *headers, "", ""]
    line.sendall("\r\n".join(head).encode())
    return line


def bearer(client):
    return f"Authorization: Bearer {client.key}"


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer sayso_first_0", "Basic YTpi"])
def test_everything_under_v1_needs_a_key(admin, authorization):
    for _, method, url in operations(admin):
        reply = admin.request(method, url, headers={"Authorization": authorization})
        assert problem(reply) == (401, "unauthorized")


def test_a_verify_key_can_do_nothing_else(admin, door, ana):
    refused = {
        name
        for name, method, url in operations(admin)
        if door.request(method, url).status_code == 403
    }
    assert {name for name, *_ in operations(admin)} - refused == OPEN_TO_VERIFY_KEYS
    enrolling = {"profile": admin.create(), "action": "enroll"}
    assert problem(door.post("/v1/calls", json=enrolling)) == (403, "forbidden")


def test_a_verify_key_sees_no_scores_even_in_a_repeat(door, ana):
    for call in [examples.phrase("ana", 4), examples.phrase("ben", 1)] * 2:
        result = door.verify(ana, call, request_id=call.name, align=True)
        assert result["reason"] in ("match", "wrong_speaker", "wrong_text")
        assert not any(isinstance(value, float) for value in result.values())
        assert not any(mark.isdigit() for mark in result["message"])
        assert not result["words"] and not result["learned"]


def test_a_revoked_key_stops_at_once(server):
    store = server.verifier.store
    with Client(
        server.settings.port, api_keys.create_key(store, "", api_keys.Role.ADMIN)
    ) as client:
        assert client.get("/v1/profiles").is_success
        api_keys.revoke_key(store, api_keys.find_key(store, client.key).id)
        assert problem(client.get("/v1/profiles")) == (401, "unauthorized")


def test_keys_and_tokens_are_neither_stored_nor_logged(server, admin, ana, caplog):
    caplog.set_level(logging.INFO, "sayso")
    call = admin.call(ana)
    admin.get(path(ana), params={"key": admin.key})
    wait_until(lambda: "show_profile 200" in caplog.text)
    told = caplog.text + admin.get("/metrics").text
    assert not any(secret in told for secret in (admin.key, call["token"], ana))
    with server.verifier.store.read() as database:
        tables = [
            database.exec_driver_sql(f"SELECT * FROM {t}").all() for t in ("api_keys", "calls")
        ]
    stored = str([tuple(row) for table in tables for row in table])
    assert call["id"] in stored
    assert admin.key not in stored and call["token"] not in stored


def test_a_large_body_is_refused_before_it_is_sent(admin):
    with start_request(admin, bearer(admin), "Content-Length: 1000000000") as line:
        assert line.recv(100).startswith(b"HTTP/1.1 413")
    with start_request(admin, "Content-Length: 1000") as line:
        assert line.recv(100).startswith(b"HTTP/1.1 401")


def test_a_body_of_unstated_length_is_limited_too(admin):
    chunks = (b" " * 1000 for _ in range(200))
    assert problem(admin.post("/v1/profiles", content=chunks)) == (413, "too_long")


def test_a_slow_body_times_out(admin, monkeypatch):
    monkeypatch.setattr(gate, "BODY_TIMEOUT", 0.1)
    with start_request(admin, bearer(admin), "Content-Length: 1000") as line:
        assert line.recv(100).startswith(b"HTTP/1.1 408")


@pytest.mark.parametrize("sent", [b"", b"GET / HTTP/1.1\r\nHost"])
def test_an_unfinished_head_is_dropped(admin, monkeypatch, sent):
    monkeypatch.setattr(connection, "HEAD_TIMEOUT", 0.5)
    with socket.create_connection(("127.0.0.1", admin.port), timeout=30) as line:
        line.sendall(sent)
        assert line.recv(100) == b""


def test_a_huge_head_is_refused(admin):
    with socket.create_connection(("127.0.0.1", admin.port), timeout=30) as line:
        line.sendall(b"GET / HTTP/1.1\r\nX: " + b"x" * connection.MAX_HEAD_BYTES)
        assert line.recv(100).startswith(b"HTTP/1.1 400")


def test_a_full_server_says_so_and_recovers(tmp_path):
    with serve_in_thread(tmp_path, max_requests=1) as server:
        admin = server.admin
        with start_request(
            admin, bearer(admin), "Content-Length: 9", "Expect: 100-continue"
        ) as line:
            assert line.recv(100).startswith(b"HTTP/1.1 100")
            busy = admin.get("/v1/profiles")
            assert problem(busy) == (503, "overloaded")
            assert busy.headers["retry-after"] == "1"
            assert admin.get("/healthz").is_success
        wait_until(lambda: admin.get("/v1/profiles").is_success)


def test_slow_bodies_on_one_key_leave_room_for_another(tmp_path):
    with serve_in_thread(tmp_path, max_requests=8) as server, ExitStack() as stack:
        slow = bearer(server.door), "Content-Length: 9", "Expect: 100-continue"
        for _ in range(8):
            line = stack.enter_context(start_request(server.door, *slow))
            assert line.recv(100).startswith(b"HTTP/1.1 100")
        assert problem(server.door.post(path("ana", "challenge"))) == (503, "overloaded")
        assert server.admin.get("/v1/profiles").is_success


def test_wrong_keys_take_neither_the_room_nor_the_threads_of_a_right_one(tmp_path, monkeypatch):
    def slowly(store, secret):
        if secret == "wrong":
            asked.set()
            go_on.wait(60)
        return api_keys.find_key(store, secret)

    asked, go_on = threading.Event(), threading.Event()
    with serve_in_thread(tmp_path, max_requests=1) as server, ExitStack() as stack:
        assert server.admin.get("/v1/profiles").is_success
        monkeypatch.setattr(admission, "find_key", slowly)
        stack.callback(go_on.set)
        for _ in range(10):
            stack.enter_context(start_request(server.admin, "Authorization: Bearer wrong"))
        assert asked.wait(60)
        assert server.admin.get("/v1/profiles").is_success


def test_idle_connections_make_way_for_those_with_work(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "MAX_KEYLESS", 50)
    monkeypatch.setattr(connection, "HEAD_TIMEOUT", 600)
    with serve_in_thread(tmp_path, max_requests=4, max_calls=1) as server, ExitStack() as stack:
        slow = bearer(server.door), "Content-Length: 1", "Expect: 100-continue"
        uploading = stack.enter_context(start_request(server.door, *slow))
        assert uploading.recv(100).startswith(b"HTTP/1.1 100")
        address = ("127.0.0.1", server.settings.port)
        idle = [stack.enter_context(socket.create_connection(address, 30)) for _ in range(520)]
        assert server.admin.get("/healthz").is_success
        assert server.admin.get("/v1/profiles").is_success
        assert idle[0].recv(1) == b""
        uploading.sendall(b"x")
        assert uploading.recv(100).startswith(b"HTTP/1.1 4")


def test_a_bug_is_a_problem_that_gives_nothing_away(server, admin, monkeypatch):
    monkeypatch.setattr(server.verifier, "profile", lambda name: {}["a secret"])
    reply = admin.get(path("ana"))
    assert problem(reply) == (500, "internal_error")
    assert "secret" not in reply.text
