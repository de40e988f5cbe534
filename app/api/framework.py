"""The FastAPI application, which serves training, versions and pages, and describes every route."""

from functools import cache, partial

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from app import __version__
from app.api import pages, predicting, status, training, versions
from app.api.direct import DirectRouter
from app.api.openapi import describe_app
from app.api.v2 import routes as v2


async def _leave_to_gate(request: Request, error: Exception) -> Response:
    raise error


app = FastAPI(
    title="Wingspan",
    version=__version__,
    docs_url=None,
    redoc_url=None,
    redirect_slashes=False,
    generate_unique_id_function=lambda route: route.name,
    exception_handlers=dict.fromkeys((Exception, HTTPException), _leave_to_gate),
)
for router in (training.router, predicting.router, versions.router, status.router, v2.router, pages.router):
    if isinstance(router, DirectRouter):
        for method, path, endpoint, details in router.routes:
            app.add_api_route(path, endpoint, methods=[method], **details)
    else:
        app.include_router(router)
app.openapi = cache(partial(describe_app, app))  # type: ignore[method-assign]
