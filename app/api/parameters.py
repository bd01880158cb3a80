"""What routes take from a request."""

import re
from typing import Annotated

from fastapi import Depends, Header, Request, Security
from fastapi.security import HTTPBearer
from pydantic import AfterValidator

from app.domain.errors import NotFound
from app.domain.strings import Storable
from app.wiring import Service

_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
# The gate has checked the key by now. This only puts the scheme in the OpenAPI document.
_bearer = HTTPBearer(auto_error=False, description="An API key. A server with no keys ignores it.")


def possible_id(text: str) -> str:
    """Keeps text that a database would choke on, such as NUL, away from it."""
    if not _ID.fullmatch(text):
        raise NotFound(f"Nothing has the id {text[:64]!r}.")
    return text


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _tenant(request: Request, _: Annotated[object, Security(_bearer)]) -> str:
    tenant: str = request.state.caller.tenant
    return tenant


CurrentService = Annotated[Service, Depends(_service)]
Tenant = Annotated[str, Depends(_tenant)]
Id = Annotated[str, AfterValidator(possible_id)]
IdempotencyKey = Annotated[
    Annotated[str, Storable] | None,
    Header(max_length=255, description="Sending a request again under the same key gives the first one's thread."),
]
