"""Tells where a request comes from."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

_OF_PROXIES = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via")


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return ip_address(host or "").is_loopback
    return host == "localhost"


def is_local(request: HTTPConnection) -> bool:
    """Says whether it comes from this machine, through no proxy, and not by another site's name pointed here."""
    ends = [(request.scope.get(end) or [None])[0] for end in ("server", "client")]
    with suppress(ValueError):
        named = urlsplit(f"//{request.headers.get('host', '')}").hostname
        return all(map(is_loopback, [*ends, named])) and not any(name in request.headers for name in _OF_PROXIES)
    return False


def is_cross_site(request: HTTPConnection) -> bool:
    """Says whether a page of another address made the request. Programs other than browsers name no origin."""
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2].lower() != request.headers.get("host", "").lower()
