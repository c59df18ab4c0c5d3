"""HTTP and Twilio clients that do almost nothing, so that they can share the server's cores."""

import asyncio
import base64
import io
import json
import time

import soundfile

from sayso.audio.spectrum import RATE
from sayso.units import Ints

LOOPBACK = "127.0.0.1"
FRAME_SECONDS = 0.02
FRAME_SAMPLES = round(FRAME_SECONDS * RATE)
UPGRADE = (
    b"GET /streams/twilio HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\n"
    b"Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)


class Connection:
    """One HTTP/1.1 connection, kept open for the length of an `async with`."""

    def __init__(self, port: int, key: str = "") -> None:
        self._port, self._key = port, key

    async def __aenter__(self) -> "Connection":
        self._reader, self._writer = await asyncio.open_connection(LOOPBACK, self._port)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._writer.close()

    async def request(self, target: str, body: bytes = b"", extra: str = "") -> tuple[int, dict]:
        """`target` is a method and a path, and `extra` more header lines."""
        head = f"{target} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self._key}\r\n"
        self._writer.write(f"{head}{extra}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        reply = await self._reader.readuntil(b"\r\n\r\n")
        length = int(reply.partition(b"content-length: ")[2].partition(b"\r")[0])
        return int(reply[9:12]), json.loads(await self._reader.readexactly(length))

    async def create_call(self, name: str) -> dict:
        wanted, as_json = json.dumps({"profile": name}), "Content-Type: application/json\r\n"
        return (await self.request("POST /v1/calls", wanted.encode(), as_json))[1]

    async def stream(self, token: str, frames: list[bytes]) -> float:
        """Send frames in real time. Return the seconds from the last one to the server's close."""
        self._writer.write(UPGRADE)
        await self._reader.readuntil(b"\r\n\r\n")
        self._writer.write(
            _text({"event": "start", "start": {"customParameters": {"token": token}}})
        )
        due = time.perf_counter()
        for frame in frames:
            due += FRAME_SECONDS
            await asyncio.sleep(due - time.perf_counter())
            self._writer.write(frame)
        await self._reader.readexactly(2)
        return time.perf_counter() - due  # If this client has fallen behind, that counts too.


def mulaw(samples: Ints, container: str) -> bytes:
    file = io.BytesIO()
    soundfile.write(file, samples, RATE, "ULAW", format=container)
    return file.getvalue()


def media_frames(payload: bytes) -> list[bytes]:
    frames = []
    for number, start in enumerate(range(0, len(payload), FRAME_SAMPLES)):
        chunk = base64.b64encode(payload[start : start + FRAME_SAMPLES]).decode()
        media = {"track": "inbound", "chunk": str(number), "timestamp": "0", "payload": chunk}
        frames.append(_text({"event": "media", "media": media, "streamSid": "MZ" + "0" * 32}))
    return frames


def _text(message: dict) -> bytes:
    """A WebSocket text frame, masked with zeros."""
    data = json.dumps(message).encode()
    size = bytes([0x80 | len(data)]) if len(data) < 126 else b"\xfe" + len(data).to_bytes(2)
    return b"\x81" + size + bytes(4) + data
