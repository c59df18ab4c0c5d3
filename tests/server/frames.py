"""What each kind of switch sends for one call, written from the protocols' descriptions."""

import base64
import io
import json
import socket
import struct
import uuid
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from websockets import ConnectionClosed
from websockets.sync.client import connect

from sayso.audio import read_audio


def spoken(path, silence=3):
    return np.r_[read_audio(path).samples, np.zeros(8000 * silence, np.int16)]


def chunks(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def mulaw(samples):
    file = io.BytesIO()
    soundfile.write(file, samples, 8000, "ULAW", format="RAW")
    return file.getvalue()


def twilio_media(payload, track="inbound"):
    media = {"track": track, "timestamp": "0", "payload": base64.b64encode(payload).decode()}
    return json.dumps({"event": "media", "sequenceNumber": "3", "media": media})


def twilio(token, samples):
    media_format = {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}
    start = {"customParameters": {"token": token}, "mediaFormat": media_format}
    return [
        json.dumps({"event": "connected", "protocol": "Call"}),
        json.dumps({"event": "start", "start": start}),
        *map(twilio_media, chunks(mulaw(samples), 160)),
    ]


def pcm(token, samples):
    return [json.dumps({"token": token, "sampleRate": 8000}), *chunks(samples.tobytes(), 333)]


def frame(kind, payload=b""):
    return struct.pack(">BH", kind, len(payload)) + payload


def audiosocket(token, samples):
    sound = (frame(0x10, chunk) for chunk in chunks(samples.tobytes(), 320))
    return [frame(0x01, uuid.UUID(token).bytes), *sound]


FRAMES = {"twilio": twilio, "pcm": pcm, "audiosocket": audiosocket}
PRESS = {
    "twilio": lambda key: json.dumps({"event": "dtmf", "dtmf": {"digit": key}}),
    "pcm": lambda key: json.dumps({"event": "dtmf", "dtmf": key, "duration": "1600"}),
    "audiosocket": lambda key: frame(0x03, key.encode()),
}


def dial(server, adapter, messages, hang_up=False):
    """Send the messages, and wait for the server to end the call. Return what it gave as cause."""
    if adapter == "audiosocket":
        address = ("127.0.0.1", server.settings.audiosocket_port)
        with socket.create_connection(address, timeout=60) as line, suppress(ConnectionError):
            line.sendall(b"".join(messages))
            assert hang_up or line.recv(10) == frame(0x00)
        return None
    with connect(server.url(adapter), proxy=None) as line:
        with suppress(ConnectionClosed):
            for message in messages:
                line.send(message)
        if not hang_up:
            with pytest.raises(ConnectionClosed):
                line.recv(timeout=60)
    return line.close_reason
