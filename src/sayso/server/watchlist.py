"""`/v1/watchlist`."""

from asyncio import to_thread
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query

from sayso.server import shapes
from sayso.server.access import Voices, require_admin
from sayso.server.profiles import unescaped
from sayso.server.uploads import AUDIO_BODY, Upload
from sayso.verifier import WatchedVoice

router = APIRouter(
    prefix="/v1/watchlist", tags=["watchlist"], dependencies=[Depends(require_admin)]
)

Label = Annotated[str, Path(examples=["case-114"])]


@router.get("")
async def list_watchlist(verifier: Voices) -> list[WatchedVoice]:
    """In order of label."""
    return await to_thread(verifier.watchlist)


@router.post("/{label}/takes", openapi_extra=AUDIO_BODY)
async def watch(
    label: Label, audio: Upload, options: Annotated[shapes.AudioOptions, Query()], verifier: Voices
) -> WatchedVoice:
    """Put a voice on the watchlist, or add a recording to one that is there."""
    return await to_thread(verifier.watch, unescaped(label), audio, **options.model_dump())


@router.delete("/{label}", status_code=204)
async def unwatch(label: Label, verifier: Voices) -> None:
    """Erase a voice."""
    await to_thread(verifier.unwatch, unescaped(label))
