"""What `sayso serve` was asked for, in a form that can be handed to its workers."""

from dataclasses import dataclass, field

MAX_REQUESTS = 64  # a worker clears this many in about a third of a second
MAX_CALLS = 400


@dataclass(frozen=True)
class Settings:
    store: str | None = field(default=None, repr=False)  # a URL may hold a password
    model: str | None = None
    security: str = "1%"
    learn: bool = False
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    audiosocket_port: int | None = None
    public_url: str | None = None
    twilio_token: str | None = field(default=None, repr=False)
    max_requests: int = MAX_REQUESTS  # in each worker, at once
    max_calls: int = MAX_CALLS
