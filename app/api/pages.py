"""The web page, the docs page and their files. Addresses are relative, so they work under any prefix."""

from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from wingspan.operations.demo import demo_csv

PAGE = Path(__file__).with_name("page")
PAGE_HEADERS = {
    # Plotly and Swagger UI write inline styles, and draw with data: images.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}


class _PageFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(PAGE_HEADERS)
        return response


files = _PageFiles(directory=PAGE, packages=[("plotly", "package_data"), ("fastapi_swagger", "resources")])
router = APIRouter(include_in_schema=False)


@router.get("/")
async def page() -> Response:
    return FileResponse(PAGE / "index.html", headers=PAGE_HEADERS)


@router.get("/docs")
async def docs() -> Response:
    return FileResponse(PAGE / "docs.html", headers=PAGE_HEADERS)


@router.get("/static/demo.csv")
async def demo() -> Response:
    return Response(demo_csv(), media_type="text/csv")
