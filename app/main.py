"""The ASGI application: `uvicorn app.main:app`."""

import asyncio
import gc
import os
import warnings
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send
from threadpoolctl import threadpool_limits

from app.api import aligning, model_files, models, pages, predicting, status, training
from app.api.access import Access, RefuseStrangers
from app.api.metrics import count_rows
from app.api.observing import ObserveRequests
from app.api.openapi import document_of
from app.api.problems import AnswerErrors, answer_error
from app.api.requests import each_option_once
from app.api.shortcut import Shortcut
from app.api.v2 import routes as v2
from app.process import configure_process, keep_freed_memory
from app.service.service import Service
from app.settings import Settings
from wingspan import __version__
from wingspan.schemas.limits import MIB

# These threads only wait, for a worker or the store; too few would let one slow wait hold up the rest.
WAITING_THREADS = 128
DESCRIPTION = (
    "Tells insects apart by their measurements. The body holds the data and the query string holds the "
    "options. To send a spreadsheet, pick its type under *Request body*. The examples are synthetic."
)

# It is about FastAPI's own parameters. FastAPI silences it, but not for a schema that is built late.
warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)

settings = Settings()
access = Access(settings)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, object]]:
    configure_process()
    threadpool_limits(
        int(os.environ["OPENBLAS_NUM_THREADS"])
    )  # under uvicorn's own command, numpy came first
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(WAITING_THREADS))
    with closing(Service(settings, count_rows)) as service:
        if settings.demo:
            await service.trainer.add_demo()
        gc.freeze()  # a full collection would otherwise walk every imported object, mid-request
        keep_freed_memory(8 * MIB)
        yield {"service": service, "access": access}


def with_middleware(routes: ASGIApp) -> ASGIApp:
    """From the innermost outward, so a request passes them from the bottom up."""
    app: ASGIApp = Shortcut(routes, access)
    app = RefuseStrangers(app, access)
    app = AnswerErrors(app)
    if settings.origins:
        app = CORSMiddleware(
            app,
            allow_origins=settings.origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["*"],
            allow_private_network=True,
        )
    return ObserveRequests(app, settings.log_requests)


class Application(FastAPI):
    """Our middleware stands around FastAPI and not within it, so that a prediction need not enter it."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._outermost = with_middleware(super().__call__)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._outermost(scope, receive, send)

    def openapi(self) -> dict[str, Any]:
        return document_of(self)


app = Application(
    title="Wingspan",
    version=__version__,
    description=DESCRIPTION,
    lifespan=lifespan,
    middleware=[
        Middleware(AnswerErrors)
    ],  # here too, or FastAPI would answer a route's error with a bare 500
    dependencies=[Depends(each_option_once)],
    exception_handlers={HTTPException: answer_error, RequestValidationError: answer_error},
    generate_unique_id_function=lambda route: route.name,
    redirect_slashes=False,
    docs_url=None,  # `pages` has one that needs no internet
    redoc_url=None,
    telemetry={"tracing": False, "metrics": False, "logs": False},  # else each request looks for a provider
)
for resource in (training, predicting, aligning, models, model_files, status, v2, pages):
    app.include_router(resource.router)
app.mount("/static", pages.files)
