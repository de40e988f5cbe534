"""The ASGI application: `uvicorn app.main:app`."""

import asyncio
import gc
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from functools import cache, partial

from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from app import __version__
from app.api import pages, predicting, status, training, versions
from app.api.access import Access
from app.api.gate import Gate
from app.api.openapi import describe_app
from app.api.v2 import routes as v2
from app.service.operations import Service
from app.settings import MIB, Settings

# These threads only wait, for a worker or the store; too few would let one slow wait hold up the rest.
WAITING_THREADS = 128


def create_app(settings: Settings) -> Gate:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, Service]]:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(WAITING_THREADS))
        with closing(Service(settings)) as service:
            if settings.demo:
                await service.add_demo()
            gc.freeze()  # a full collection would otherwise walk every imported object, mid-request
            # Once glibc has freed a block this large, it keeps memory between requests instead of asking anew.
            bytes(4 * MIB)
            yield {"service": service}

    app = FastAPI(
        title="Wingspan",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys((Exception, HTTPException), _leave_to_gate),
    )
    for module in (training, predicting, versions, status, v2, pages):
        app.include_router(module.router)
    app.openapi = cache(partial(describe_app, app))  # type: ignore[method-assign]

    routes = [route for route in predicting.router.routes + v2.router.routes if isinstance(route, APIRoute)]
    return Gate(app, Access(settings), direct=[route for route in routes if route.methods == {"POST"}])


async def _leave_to_gate(request: Request, error: Exception) -> Response:
    raise error


app = create_app(Settings.from_environment())
