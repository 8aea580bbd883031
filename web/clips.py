"""Serves the clips of turns, to whoever `Admission` has let in."""

import re

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from db.data.clips import ADDRESS, stored_clip
from gisnn.errors import InputError
from gisnn.formats.audio.sounds import as_wav
from web.answers import refusal

_HEADERS = {
    "accept-ranges": "bytes",
    "cache-control": "private, max-age=3600, immutable",  # an address names a content, and no proxy may keep it
    "content-security-policy": "default-src 'none'; media-src 'self'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
}
_DIGEST = re.compile("[0-9a-f]{64}")
_RANGE = re.compile(r"bytes=(?:(\d{1,18})-(\d{1,18})?|-(\d{1,18}))", re.ASCII)


def _answer(request: Request) -> Response:
    digest = request.path_params["digest"]
    try:
        clip = stored_clip(request.scope["gisnn.store"], digest) if _DIGEST.fullmatch(digest) else None
    except InputError as error:
        return refusal(request, error)
    if clip is None:
        return Response(status_code=404, headers={"cache-control": "no-store"})
    headers = _HEADERS | {"etag": f'"{digest}"'}
    if request.headers.get("if-none-match") == headers["etag"]:
        return Response(status_code=304, headers=headers)
    data = as_wav(clip.data) if clip.decoded else clip.data
    if (asked := _asked(request.headers.get("range", ""), len(data))) is None:
        return Response(data, 200, headers, clip.content_type)
    if not asked:
        return Response(status_code=416, headers={"content-range": f"bytes */{len(data)}"})
    headers["content-range"] = f"bytes {asked.start}-{asked.stop - 1}/{len(data)}"
    return Response(data[asked.start : asked.stop], 206, headers, clip.content_type)


def _asked(header: str, size: int) -> range | None:
    """Gives the bytes that a Range header asks for. Anything but one range gives None, and is answered whole."""
    if not (match := _RANGE.fullmatch(header)):
        return None
    first, last, tail = match.groups()
    if tail:
        return range(max(size - int(tail), 0), size)
    return range(int(first), min(int(last) + 1, size) if last else size)


ROUTES = [Route(f"{base}/{ADDRESS}{{digest}}", _answer) for base in ("", "/{base:path}")]
