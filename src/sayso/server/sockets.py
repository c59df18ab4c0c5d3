"""Where streams connect: two WebSocket routes, and a TCP port for Asterisk."""

import asyncio
import re
from contextlib import suppress
from functools import partial

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status

from sayso.server.live_call import ShuttingDown
from sayso.server.monitoring import note_call
from sayso.server.settings import Settings
from sayso.server.switchboard import Switchboard
from sayso.server.wire import BrokenFrame, Parser
from sayso.server.wire.audiosocket import HANGUP_FRAME, AudioSocketParser
from sayso.server.wire.pcm import JAMBONZ_SUBPROTOCOL, PcmParser
from sayso.server.wire.twilio import TwilioParser, is_signed

MAX_MESSAGE_BYTES = 2**20  # ten seconds at 48 kHz
TWILIO_PATH = "/streams/twilio"

_CLOSE_CODES = {
    "unauthorized": status.WS_1008_POLICY_VIOLATION,
    "broken_frame": status.WS_1007_INVALID_FRAME_PAYLOAD_DATA,
    "overloaded": status.WS_1013_TRY_AGAIN_LATER,
    "shutting_down": status.WS_1012_SERVICE_RESTART,
}

_BROKEN_CODES = (  # uvicorn reports these as it does a hang-up
    status.WS_1002_PROTOCOL_ERROR,
    status.WS_1007_INVALID_FRAME_PAYLOAD_DATA,
    status.WS_1009_MESSAGE_TOO_BIG,
)

router = APIRouter()


@router.websocket(TWILIO_PATH)
async def twilio(socket: WebSocket) -> None:
    settings: Settings = socket.app.state.settings
    if settings.twilio_token:
        public_url = settings.public_url or f"https://{socket.headers.get('host')}"
        url = re.sub("^http", "ws", public_url).rstrip("/") + TWILIO_PATH
        signature = socket.headers.get("x-twilio-signature", "")
        if not is_signed(settings.twilio_token, url, signature):
            note_call(TwilioParser.adapter, "bad_signature")
            await socket.close()  # before it is accepted, this answers 403
            return
    await socket.accept()
    await _converse(socket, TwilioParser())


@router.websocket("/streams/pcm")
async def pcm(socket: WebSocket) -> None:
    is_jambonz = JAMBONZ_SUBPROTOCOL in socket.scope["subprotocols"]
    await socket.accept(JAMBONZ_SUBPROTOCOL if is_jambonz else None)
    await _converse(socket, PcmParser())


async def _converse(socket: WebSocket, parser: Parser) -> None:
    async def receive() -> str | bytes | None:
        message = await socket.receive()
        if message.get("code") == status.WS_1012_SERVICE_RESTART:
            raise ShuttingDown
        if message.get("code") in _BROKEN_CODES:
            raise BrokenFrame("a WebSocket frame is malformed or too large")
        text: str | None = message.get("text")
        return message.get("bytes") if text is None else text

    ending = await socket.app.state.switchboard.answer(parser, receive)
    with suppress(RuntimeError, WebSocketDisconnect):  # The other end has closed already.
        await socket.close(_CLOSE_CODES.get(ending, status.WS_1000_NORMAL_CLOSURE), ending)


async def listen_for_asterisk(settings: Settings, switchboard: Switchboard) -> asyncio.Server:
    return await asyncio.start_server(
        partial(_answer_asterisk, switchboard),
        settings.host,
        settings.audiosocket_port,
        reuse_port=settings.workers > 1,
    )


async def _answer_asterisk(
    switchboard: Switchboard, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    async def receive() -> bytes | None:
        with suppress(ConnectionError):
            return await reader.read(MAX_MESSAGE_BYTES) or None
        return None

    try:
        await switchboard.answer(AudioSocketParser(), receive)
        if not writer.is_closing():
            writer.write(HANGUP_FRAME)
    finally:
        writer.close()
