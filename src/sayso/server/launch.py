"""Start a server: check what can be checked once, make the first key, and run the workers."""

import gc
import os
import socket
import tempfile
from contextlib import ExitStack
from typing import Any

import msgspec
import uvicorn
from fastapi import FastAPI

from sayso.errors import SaysoError
from sayso.server.app import create_app
from sayso.server.connection import BoundedConnection, open_file_limit
from sayso.server.settings import Settings
from sayso.server.sockets import MAX_MESSAGE_BYTES
from sayso.store.api_keys import create_first_key
from sayso.verifier import Verifier

SHUTDOWN_SECONDS = 15

_SETTINGS_VARIABLE = "SAYSO_WORKER_SETTINGS"
_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"sayso": {"level": "INFO"}, "python_multipart": {"level": "CRITICAL"}},
}


def serve(settings: Settings) -> None:
    for port in filter(None, [settings.port, settings.audiosocket_port]):
        _check_port(settings.host, port)
    with _verifier(settings) as verifier:
        verifier.site.current()  # Outdated templates are rebuilt once, and not by each worker.
        first_key = create_first_key(verifier.store)
    if first_key:
        print(f"Your first API key, shown only this once:\n\n    {first_key}\n")
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    print(f"Serving on http://{host}:{settings.port}", flush=True)

    os.environ[_SETTINGS_VARIABLE] = msgspec.json.encode(settings).decode()
    with ExitStack() as stack:
        if settings.workers > 1:
            metrics = stack.enter_context(tempfile.TemporaryDirectory(prefix="sayso-metrics-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics
        uvicorn.run(
            f"{__name__}:worker", factory=True, log_config=_LOGGING, **uvicorn_options(settings)
        )


def worker() -> FastAPI:
    settings = msgspec.json.decode(os.environ[_SETTINGS_VARIABLE], type=Settings)
    app = create_app(_verifier(settings), settings)
    open_file_limit()
    gc.freeze()  # Or every live call would stall while the collector walks the imported modules.
    return app


def uvicorn_options(settings: Settings) -> dict[str, Any]:
    return {
        "host": settings.host,
        "port": settings.port,
        "workers": settings.workers,
        "http": BoundedConnection,
        "ws_max_size": MAX_MESSAGE_BYTES,
        "ws_per_message_deflate": False,
        "timeout_graceful_shutdown": SHUTDOWN_SECONDS,
        # In its access log, and below this level, uvicorn writes whole URLs, names included.
        "access_log": False,
        "log_level": "warning",
        "proxy_headers": False,
        "server_header": False,
    }


def _verifier(settings: Settings) -> Verifier:
    return Verifier(
        settings.store, model=settings.model, security=settings.security, learn=settings.learn
    )


def _check_port(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise SaysoError(f"cannot listen on {host} port {port}: {cause}") from error
