"""The ASGI application: `uvicorn app.main:app`."""

import asyncio
import gc
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing

from starlette.routing import Router
from starlette.types import ASGIApp

from app.api import predicting, status
from app.api.access import Access
from app.api.direct import Matcher
from app.api.gate import Gate
from app.api.v2 import routes as v2
from app.service.operations import Service
from app.settings import MIB, Settings

# These threads only wait, for a worker or the store; too few would let one slow wait hold up the rest.
WAITING_THREADS = 128


def create_app(settings: Settings) -> Gate:
    @asynccontextmanager
    async def lifespan(app: object) -> AsyncIterator[dict[str, Service]]:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(WAITING_THREADS))
        with closing(Service(settings)) as service:
            if settings.demo:
                await service.add_demo()
            _settle_memory()
            yield {"service": service}

    direct = Matcher([*predicting.router.routes, *status.router.routes, *v2.router.routes])
    return Gate(Access(settings), direct, _load_framework, Router(lifespan=lifespan))


def _load_framework() -> ASGIApp:
    from app.api import framework

    return framework.app


def _settle_memory() -> None:
    gc.freeze()  # a full collection would otherwise walk every imported object, mid-request
    # Having freed a block this large, glibc keeps twice as much between requests. Else it returns each
    # batch's arrays to the kernel and faults them in again (see M_MMAP_THRESHOLD in mallopt(3)).
    bytes(4 * MIB)


app = create_app(Settings.from_environment())
