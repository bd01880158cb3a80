"""Serves the page, under a policy that lets it run its own scripts and reach its own server, and nothing else."""

from pathlib import Path

from fastapi import FastAPI, Response

from app import export
from app.domain.errors import NotFound

_STATIC = Path(__file__).parent / "static"
_REPORT_STYLE = Path(export.__file__).parent / "templates" / "report.css"
# Spelled out, since a browser refuses a module with the wrong type and Windows often guesses one.
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def mount_page(app: FastAPI) -> None:
    files = {path.name: path for path in (*_STATIC.glob("*"), _REPORT_STYLE) if path.suffix in _MEDIA_TYPES}

    @app.api_route("/static/{name}", methods=["GET", "HEAD"], include_in_schema=False)
    def static_file(name: str) -> Response:
        if name not in files:
            raise NotFound("The page has no such file")
        return Response(files[name].read_bytes(), media_type=_MEDIA_TYPES[files[name].suffix], headers=_HEADERS)

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    def page() -> Response:
        return static_file("index.html")
