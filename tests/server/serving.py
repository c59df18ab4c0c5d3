"""Real servers on loopback: in a thread for speed, or as `sayso serve` for the whole command."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import quote
from uuid import uuid4

import httpx
import uvicorn

from sayso import examples
from sayso.server.app import create_app
from sayso.server.launch import uvicorn_options
from sayso.server.settings import Settings
from sayso.store.api_keys import Role, create_key
from sayso.verifier import Verifier, new_key

TAKES = [examples.phrase("ana", take) for take in (1, 2, 3)]


class Client(httpx.Client):
    def __init__(self, port, key):
        headers = {"Authorization": f"Bearer {key}"}
        super().__init__(
            base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60, trust_env=False,
            verify=False,  # plain HTTP: this only skips loading the certificates
        )  # fmt: skip
        self.port, self.key = port, key

    def create(self, name=None, **fields):
        reply = self.post("/v1/profiles", json={"name": name or uuid4().hex, **fields})
        return reply.raise_for_status().json()["name"]

    def enrol(self, name=None, takes=TAKES):
        name = self.create(name)
        for take in takes:
            self.send_audio(name, "takes", take).raise_for_status()
        return name

    def enrol_digits(self):
        name = self.create(kind="digits")
        for digits in examples.ENROLMENT_DIGITS:
            take = examples.digits("ana", digits)
            self.send_audio(name, "takes", take, digits=digits).raise_for_status()
        return name

    def send_audio(self, name, action, audio, request_id=None, **params):
        return self.post(
            path(name, action),
            content=audio if isinstance(audio, bytes) else audio.read_bytes(),
            params=params,
            headers={"Idempotency-Key": request_id} if request_id else {},
        )

    def verify(self, name, audio, **options):
        return self.send_audio(name, "verify", audio, **options).raise_for_status().json()

    def call(self, name, **fields):
        return self.post("/v1/calls", json={"profile": name, **fields}).raise_for_status().json()

    def outcome(self, call):
        def ended():
            seen = self.get(f"/v1/calls/{call['id']}").raise_for_status().json()
            return seen["state"] not in ("waiting", "listening") and seen

        return wait_until(ended)


def path(name, action=""):
    return f"/v1/profiles/{quote(name, safe='')}/{action}".rstrip("/")


def problem(response):
    """The status and reason of an error, once its form has been checked."""
    assert response.headers["content-type"] == "application/problem+json"
    body = response.json()
    assert body["status"] == response.status_code
    assert body["title"] and body["detail"]
    return response.status_code, body["reason"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


@dataclass
class Server:
    settings: Settings
    verifier: Verifier
    admin: Client
    door: Client  # with a key that only verifies

    def url(self, adapter):
        return f"ws://127.0.0.1:{self.settings.port}/streams/{adapter}"


@contextmanager
def serve_in_thread(folder, **options):
    settings = Settings(port=free_port(), **options)
    verifier = Verifier(
        settings.store or folder / "voices.db",
        key=new_key(),
        security=settings.security,
        learn=True,
    )
    keys = [create_key(verifier.store, "", role) for role in (Role.ADMIN, Role.VERIFY)]
    admin, door = (Client(settings.port, key) for key in keys)
    app = create_app(verifier, settings)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, **uvicorn_options(settings)))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        wait_until(lambda: server.started)
        with admin, door:
            yield Server(settings, verifier, admin, door)
    finally:
        server.should_exit = True
        thread.join()


class ServeCommand:
    """`sayso serve`, with its workers, until the block ends."""

    def __init__(self, folder, *options):
        self.port = free_port()
        self._log = folder / f"{self.port}.log"
        command = [sys.executable, "-m", "sayso", "serve", "--port", self.port, *options]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, command)), stdout=log, stderr=log, start_new_session=True
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    @property
    def output(self):
        return self._log.read_text()

    def wait(self):
        def answers():
            assert self.process.poll() is None, self.output
            with suppress(httpx.TransportError), Client(self.port, "none") as client:
                return client.get("/healthz").is_success

        wait_until(answers)
        return self
