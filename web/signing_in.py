"""Serves the sign-in form and sets its cookie. The form is at whatever address was asked for, so deep links work."""

import time
from hashlib import sha256
from urllib.parse import parse_qsl

from anyio import CapacityLimiter, to_thread
from itsdangerous import BadSignature, TimestampSigner
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from starlette.requests import HTTPConnection, Request
from starlette.responses import RedirectResponse, Response

from db.workspace import accounts
from db.workspace.accounts import SIGNED_IN_FOR
from gisnn.errors import InputError
from gisnn.messages import Message
from web.answers import Refused, body_of, refusal
from workflows.workspace import served_store

_SECONDS = int(SIGNED_IN_FOR.total_seconds())
_MAX_FORM = 16_384

_guesses = MovingWindowRateLimiter(MemoryStorage())
_hashing = CapacityLimiter(2)  # each takes 64 MB
# One address is stopped long before it could lock a name out for the others.
_FOR_NAME_AT_ADDRESS = RateLimitItemPerMinute(5, multiples=5)
_FOR_ADDRESS = RateLimitItemPerMinute(50, multiples=5)
_FOR_NAME = RateLimitItemPerMinute(100, multiples=60)


def token_in(request: HTTPConnection, secret: str) -> str | None:
    try:
        return _signer(secret).unsign(request.cookies.get(_cookie_name(secret), ""), _SECONDS).decode()
    except BadSignature:
        return None


async def answer(request: Request) -> Response:
    """Answers somebody who is not signed in."""
    name = ""
    try:
        if request.method != "POST":
            raise Refused(401, "")
        form = dict(parse_qsl((await body_of(request, _MAX_FORM)).decode(errors="replace")))
        name = form.get("name", "")
        return await to_thread.run_sync(_sign_in, request, name, form.get("password", ""), limiter=_hashing)
    except InputError as error:
        return refusal(request, error, name=name)


def _sign_in(request: Request, name: str, password: str) -> Response:
    address, who = request.client.host if request.client else "", accounts.plain_name(name)
    limits = [(_FOR_NAME_AT_ADDRESS, f"{address} {who}"), (_FOR_ADDRESS, address), (_FOR_NAME, who)]
    if free := [_guesses.get_window_stats(*limit).reset_time for limit in limits if not _guesses.test(*limit)]:
        seconds = int(max(free) - time.time()) + 1
        why = Message("Too many wrong passwords. Try again in {seconds} min.", seconds=-(-seconds // 60))
        raise Refused(429, why, retry_after=str(seconds))
    store = served_store()
    token, secret = accounts.sign_in(store, name, password), accounts.signing_secret(store)
    if not token or not secret:
        for limit in limits:
            _guesses.hit(*limit)
        raise Refused(401, Message("That name and password do not match."))
    _guesses.clear(*limits[0])
    response = RedirectResponse(f"?{request.url.query}", 303)  # the same path, and so never another site
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    signed = _signer(secret).sign(token).decode()
    response.set_cookie(_cookie_name(secret), signed, _SECONDS, secure=secure, httponly=True, samesite="lax")
    return response


def _signer(secret: str) -> TimestampSigner:
    return TimestampSigner(secret, digest_method=sha256)


def _cookie_name(secret: str) -> str:
    """Names the cookie after its workspace, since a browser shares cookies among the ports of a host."""
    return f"gisnn-{sha256(secret.encode()).hexdigest()[:8]}"
