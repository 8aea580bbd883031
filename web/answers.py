"""Writes refusals, as a page for people and as JSON for programs."""

from typing import Any

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from db.workspace.access import Forbidden
from drawing.language import COOKIE, TAGS, for_locale, speaking
from drawing.templating import render, stylesheet
from gisnn.errors import InputError
from gisnn.messages import Message

API = "/api/"
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
}


class Refused(InputError):
    def __init__(self, status: int, message: str, **headers: str) -> None:
        super().__init__(message)
        self.status, self.headers = status, {name.replace("_", "-"): value for name, value in headers.items()}


def refusal(request: Request, error: InputError, **values: Any) -> Response:
    """Answers with the error. One that names no status is the workspace's. `values` go to the page."""
    status = error.status if isinstance(error, Refused) else 403 if isinstance(error, Forbidden) else 503
    headers = error.headers if isinstance(error, Refused) else {}
    if request.scope["path"].startswith(API):
        return JSONResponse({"error": str(error)}, status, headers)
    language = for_locale(request.cookies.get(COOKIE) or request.headers.get("accept-language", "")[:2])
    with speaking(language):
        page = render("sign_in", tag=TAGS[language], styles=Markup(stylesheet()), message=error.message, **values)
    return HTMLResponse(page, status, _HEADERS | headers)


async def body_of(request: Request, most: int) -> bytes:
    """Reads the request's body, and refuses it as soon as it is too long."""
    body, declared = b"", int(request.headers.get("content-length", 0))
    if declared <= most:
        async for chunk in request.stream():
            if len(body := body + chunk) > most:
                break
        else:
            return body
    raise Refused(413, Message("A request has at most {most:,} bytes.", most=most))
