"""`/v1/stats`."""

from asyncio import to_thread
from typing import Annotated

from fastapi import APIRouter, Depends, Query

from sayso.server import shapes
from sayso.server.access import Voices, require_admin
from sayso.verifier import Stats

router = APIRouter(prefix="/v1/stats", tags=["stats"], dependencies=[Depends(require_admin)])


@router.get("")
async def stats(period: Annotated[shapes.Period, Query()], verifier: Voices) -> Stats:
    """Decisions by day and reason, and who fails most: by default, over the last 30 days."""
    return await to_thread(verifier.stats, period.since)
