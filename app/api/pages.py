"""The web page, the docs page and their files. Addresses are relative, so they work under any prefix."""

from importlib.util import find_spec
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse

from app.errors import NotFound
from app.service.demo import demo_csv

PAGE = Path(__file__).with_name("page")
PAGE_HEADERS = {
    # Plotly writes inline styles and draws its heat maps as data: images.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}


def _installed(package: str) -> Path:
    """A package's folder, found without the cost of importing it."""
    spec = find_spec(package)
    assert spec and spec.origin, f"{package} is not installed"
    return Path(spec.origin).parent


LIBRARY_FILES = {
    "plotly.min.js": _installed("plotly") / "package_data",
    "swagger-ui-bundle.js": _installed("fastapi_swagger") / "resources",
    "swagger-ui.css": _installed("fastapi_swagger") / "resources",
}

router = APIRouter(include_in_schema=False)


@router.get("/")
async def page() -> Response:
    return FileResponse(PAGE / "index.html", headers=PAGE_HEADERS)


@router.get("/docs")
async def docs() -> Response:
    response = get_swagger_ui_html(
        openapi_url="openapi.json",
        title="Wingspan API",
        swagger_js_url="static/swagger-ui-bundle.js",
        swagger_css_url="static/swagger-ui.css",
        swagger_favicon_url="static/icon.svg",
        swagger_ui_parameters={"validatorUrl": None},
    )
    response.headers["X-Frame-Options"] = "DENY"
    return response


@router.get("/static/demo.csv")
async def demo() -> Response:
    return Response(demo_csv(), media_type="text/csv")


@router.get("/static/{name}")
def static_file(request: Request) -> Response:
    name = request.path_params["name"]
    if name in LIBRARY_FILES:
        return FileResponse(LIBRARY_FILES[name] / name, headers={"Cache-Control": "max-age=86400"})
    if name not in {file.name for file in PAGE.iterdir()}:
        raise NotFound("There is no such static file.")
    return FileResponse(PAGE / name, headers=PAGE_HEADERS)
