"""The ASGI application: `uvicorn app.main:app`."""

import asyncio
import gc
import warnings
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from app import __version__
from app.api import models, pages, predicting, status, training
from app.api.access import Access, RefuseStrangers
from app.api.observing import ObserveRequests
from app.api.openapi import document_of
from app.api.problems import AnswerErrors, answer_error
from app.api.requests import each_option_once
from app.api.shortcut import Shortcut
from app.api.v2 import routes as v2
from app.service.operations import Service
from app.service.workers import keep_freed_memory
from app.settings import MIB, Settings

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
CORS = Middleware(
    CORSMiddleware,
    allow_origins=settings.origins,
    allow_methods=["*"],
    allow_headers=["*"],
    expose_headers=["*"],
    allow_private_network=True,
)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, object]]:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(WAITING_THREADS))
    with closing(Service(settings)) as service:
        if settings.demo:
            await service.trainer.add_demo()
        gc.freeze()  # a full collection would otherwise walk every imported object, mid-request
        keep_freed_memory(8 * MIB)
        yield {"service": service, "access": access}


class Application(FastAPI):
    __call__ = Starlette.__call__  # FastAPI's adds only telemetry and a fixed root path, and neither is used

    def build_middleware_stack(self) -> ASGIApp:
        """Without FastAPI's layers outside ours, whose jobs `AnswerErrors` and `read_body` do."""
        stack: Any = super().build_middleware_stack()
        while not isinstance(stack, ObserveRequests):
            stack = stack.app
        return stack

    def openapi(self) -> dict[str, Any]:
        return document_of(self)


app = Application(
    title="Wingspan",
    version=__version__,
    description=DESCRIPTION,
    lifespan=lifespan,
    middleware=[  # a request passes them from top to bottom
        Middleware(ObserveRequests, settings.log_requests),
        *([CORS] if settings.origins else []),
        Middleware(AnswerErrors),
        Middleware(RefuseStrangers, access),
        Middleware(Shortcut, access),
    ],
    dependencies=[Depends(each_option_once)],
    exception_handlers={HTTPException: answer_error, RequestValidationError: answer_error},
    generate_unique_id_function=lambda route: route.name,
    redirect_slashes=False,
    docs_url=None,  # `pages` has one that needs no internet
    redoc_url=None,
    telemetry={"tracing": False, "metrics": False, "logs": False},  # else each request looks for a provider
)
for resource in (training, predicting, models, status, v2, pages):
    app.include_router(resource.router)
app.mount("/static", pages.files)
