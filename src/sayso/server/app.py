"""The application that one worker runs."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException

from sayso.server import calls, profiles, sockets, stats, watchlist
from sayso.server.draining import seeing_calls_out
from sayso.server.gate import Gate
from sayso.server.health import Health
from sayso.server.live_call import ShuttingDown
from sayso.server.monitoring import exposition, log, note_error
from sayso.server.problems import MEDIA_TYPE, answer_framework_error
from sayso.server.settings import Settings
from sayso.server.switchboard import Switchboard
from sayso.units import Seconds
from sayso.verifier import Verifier

PAGE = Path(__file__).with_name("page")
THREADS = 4  # enough to score while others wait for the store; more only contend for the GIL
SWEEP_INTERVAL: Seconds = 60.0
STORE_WAIT: Seconds = 2.5  # one such wait and one probe end within five seconds

_open_routes = APIRouter(include_in_schema=False)


def create_app(verifier: Verifier, settings: Settings) -> FastAPI:
    """The app closes `verifier` when it stops."""
    app = FastAPI(
        title="sayso",
        summary="Voice passwords for telephone calls",
        version=version("sayso"),
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(
            [HTTPException, RequestValidationError], answer_framework_error
        ),
        lifespan=_lifespan,
    )
    app.state.verifier, app.state.settings = verifier, settings
    app.state.health = Health(verifier.store)
    app.state.switchboard = Switchboard(verifier, settings.max_calls)
    problem = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    routers = profiles.router, calls.router, stats.router, watchlist.router, sockets.router
    for router in (*routers, _open_routes):
        app.include_router(
            router, responses={"default": {"description": "An error", "content": problem}}
        )
    app.mount("/page", StaticFiles(directory=PAGE), name="page")
    app.add_middleware(Gate, store=verifier.store, max_requests=settings.max_requests)
    schema = app.openapi()  # FastAPI keeps this one, and cannot see the gate's check of keys.
    schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"key": []}]
    return app


@_open_routes.get("/")
async def page() -> Response:
    return FileResponse(PAGE / "index.html")


@_open_routes.get("/healthz")
async def health(request: Request) -> dict[str, str]:
    if request.app.state.switchboard.draining:
        raise ShuttingDown
    await request.app.state.health.check()
    return {"status": "ok"}


@_open_routes.get("/metrics")
async def metrics() -> Response:
    return Response(exposition(), media_type=CONTENT_TYPE_LATEST)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    state = app.state
    async with AsyncExitStack() as stack:
        stack.enter_context(state.verifier)
        threads = stack.enter_context(ThreadPoolExecutor(THREADS))
        asyncio.get_running_loop().set_default_executor(threads)
        await asyncio.to_thread(state.verifier.site.current)  # so that the first call need not
        state.verifier.store.limit_waits(STORE_WAIT)
        stack.callback(asyncio.create_task(_sweep(state.verifier)).cancel)
        if state.settings.audiosocket_port:
            asterisk = await sockets.listen_for_asterisk(state.settings, state.switchboard)
            stack.callback(asterisk.close)
        await stack.enter_async_context(seeing_calls_out(state.switchboard))
        log.info("worker ready")
        yield


async def _sweep(verifier: Verifier) -> None:
    while True:
        try:
            await asyncio.to_thread(verifier.sweep)
        except Exception as error:
            note_error(error)
        await asyncio.sleep(SWEEP_INTERVAL)
