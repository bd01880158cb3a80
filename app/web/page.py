"""Serves the page, under a policy that lets it run its own scripts and reach its own server, and nothing else."""

from hashlib import sha256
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
    files = {path.name: path for path in sorted([*_STATIC.glob("*"), _REPORT_STYLE]) if path.suffix in _MEDIA_TYPES}
    contents = {name: path.read_bytes() for name, path in files.items()}
    # Each view is a new load of the page. Under an address that changes with them, a browser can keep its files.
    current = sha256(b"".join(contents.values())).hexdigest()[:12]
    index = contents["index.html"].replace(b'"static/', f'"static/{current}/'.encode())

    @app.api_route("/static/{version}/{name}", methods=["GET", "HEAD"], include_in_schema=False)
    @app.api_route("/static/{name}", methods=["GET", "HEAD"], include_in_schema=False)
    async def static_file(name: str, version: str = "") -> Response:
        if name not in files:
            raise NotFound("The page has no such file")
        headers = _HEADERS | {"Cache-Control": "max-age=31536000, immutable"} if version == current else _HEADERS
        return Response(contents[name], media_type=_MEDIA_TYPES[files[name].suffix], headers=headers)

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> Response:
        return Response(index, media_type="text/html", headers=_HEADERS)
