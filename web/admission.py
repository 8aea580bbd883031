"""Decides who gets anything from the server. Pages, downloads, uploads, the socket and the API all pass here."""

import re
import secrets
from collections.abc import Callable, MutableMapping
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from db.workspace.access import Forbidden, SignedOut
from db.workspace.accounts import signing_secret
from db.workspace.store import Store
from gisnn.errors import InputError
from gisnn.messages import Message
from web import api, signing_in
from web.addresses import is_cross_site, is_local, is_loopback
from web.answers import API, Refused, refusal
from workflows.workspace import served_store

PASS = "x-gisnn-pass"
"""This is the header in which `Admission` tells a page whom it has let in."""

_DOWNLOAD = re.compile("(?<!/static)/media/")
_LOCAL = secrets.token_hex()  # the pass of somebody who needs no account; no client can know it


def visited_store(given: str | None) -> Store:
    """Gives the workspace for the bearer of a pass. A page served without `Admission` has none, and gets nothing."""
    if not given:
        raise Forbidden("Start the app with `gisnn`, or with `streamlit run app.py`.")
    return served_store().visited_by(None if given == _LOCAL else given)


class Admission:
    def __init__(self, app: ASGIApp, address: Callable[[], str | None]) -> None:
        """`address` gives the address that the server was told to listen on."""
        self.app, self.address = app, address

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or (scope["type"], scope["path"]) == ("http", "/_stcore/health"):
            await self.app(scope, receive, send)
            return
        request = HTTPConnection(scope)
        try:
            given, scope["gisnn.store"] = await run_in_threadpool(self._admit, request)
        except InputError as error:
            if scope["type"] == "websocket":
                await WebSocketClose(1008)(scope, receive, send)
            else:
                await (await _turn_away(Request(scope, receive), error))(scope, receive, send)
            return
        MutableHeaders(scope=scope)[PASS] = given
        if _DOWNLOAD.search(scope["path"]) and not scope["gisnn.store"].may("admin"):
            send = _only_a_report(Request(scope, receive), send)
        await self.app(scope, receive, _unframed(send))

    def _admit(self, request: HTTPConnection) -> tuple[str, Store]:
        path, secret = request.scope["path"], signing_secret(served_store())
        if not secret and not (is_loopback(self.address()) and is_local(request)):
            advice = Message("Add the first where the app runs: gisnn user add NAME --role admin")
            why = Message("This app can be reached from other machines, so it needs accounts.\n{advice}", advice=advice)
            raise Refused(403, why)
        if is_cross_site(request):
            why = Message("This request comes from another address. A proxy must pass on the Host header.")
            raise Refused(403, why)
        given: str | None = _LOCAL
        if secret:
            given = api.token_in(request) if path.startswith(API) else signing_in.token_in(request, secret)
        # The form may be sent from a second tab, by somebody who has signed in meanwhile.
        if not given or (secret and request.scope.get("method") == "POST" and not path.startswith(API)):
            raise SignedOut
        store = visited_store(given)
        if "/_stcore/upload_file/" in path:
            store.require("admin")
        return given, store


async def _turn_away(request: Request, error: InputError) -> Response:
    if not isinstance(error, SignedOut):
        return refusal(request, error)
    if request.scope["path"].startswith(API):
        return refusal(request, api.unauthorised())
    return await signing_in.answer(request)


def _only_a_report(request: Request, send: Send) -> Send:
    """Refuses every download but the report, since Streamlit gives a prepared file to whoever knows its address."""
    allowed = True

    async def sending(message: MutableMapping[str, Any]) -> None:
        nonlocal allowed
        if message["type"] == "http.response.start":
            allowed = MutableHeaders(scope=message).get("content-type", "").startswith("text/html")
            if not allowed:
                await refusal(request, Forbidden("Only an admin can do that."))(request.scope, request.receive, send)
        if allowed:
            await send(message)

    return sending


def _unframed(send: Send) -> Send:
    """Forbids other sites to show the app in a frame, where they could have people click on it unawares."""

    async def sending(message: MutableMapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).append("content-security-policy", "frame-ancestors 'self'")
        await send(message)

    return sending
