"""Asks a server that speaks our POST /api/predict, or Rasa's POST /model/parse. Each takes one sample a request.

No message holds a token: the URL is shown as `public_url` gives it, and what a server says has the secrets taken out.
"""

import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlencode, urljoin, urlsplit, urlunsplit

import requests

from gisnn.formats.json_records import parse_json
from gisnn.formats.values import Refusal, shown
from gisnn.messages import Message, sentences
from gisnn.outside.answers import Answer, answer_of
from gisnn.outside.model import ModelError, Question, joined
from gisnn.outside.origin import HIDDEN, Access, Origin
from gisnn.outside.waiting import TooSlow, within

PATHS = {"gisnn": "/api/predict", "rasa": "/model/parse"}
CONNECTIONS = 4
PAUSES = (0.5, 2.0)
"""A request that may succeed later is tried again after each of these many seconds."""

_LONGEST_PAUSE, _MOST_BYTES, _MOST_REDIRECTS, _SHOWN = 30, 4 * 2**20, 3, 200
_TRIED_AGAIN = (408, 425, 429, 500, 502, 503, 504)
_PUBLIC_KEYS = ("dataset",)
_PLAIN_PART = re.compile(r"[A-Za-z]{0,12}\d{0,2}([-_.]([A-Za-z]{1,12}\d{0,2}|\d{1,2})){0,2}")


class _Reply(NamedTuple):
    status: int
    headers: Any
    body: bytes


class _Failure(Exception):
    def __init__(self, cause: str, *, passing: bool = False, pause: float = 0) -> None:
        self.cause, self.passing, self.pause = cause, passing, pause


def whole_url(given: str, api: str | None = None) -> tuple[str, str]:
    """Gives the URL to call, and the API that it speaks. A URL without a path gets that API's."""
    try:
        parts = urlsplit(given.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and given.isprintable()
    except ValueError:
        usable = False
    if not usable:
        raise ModelError("The URL must be like http://localhost:8501/api/predict or https://example.org/model/parse.")
    api = api or ("rasa" if parts.path.rstrip("/").endswith(PATHS["rasa"]) else "gisnn")
    return urlunsplit(parts._replace(path=parts.path if parts.path.strip("/") else PATHS[api], fragment="")), api


def public_url(url: str) -> str:
    """Hides what may be a secret: a name and a password, the query, and each part of the path that is no plain word."""
    parts = urlsplit(url)
    host = f"{HIDDEN}@{parts.netloc.rpartition('@')[2]}" if "@" in parts.netloc else parts.netloc
    path = "/".join(part if _PLAIN_PART.fullmatch(part) else HIDDEN for part in parts.path.split("/"))
    pairs = parse_qsl(parts.query, keep_blank_values=True)
    public = [urlencode([pair]) for pair in pairs if pair[0] in _PUBLIC_KEYS]
    return urlunsplit((parts.scheme, host, path, "&".join(public + [HIDDEN] * (len(public) < len(pairs))), ""))


class Server:
    """A Server is an `Ask`. One that is not `patient` has somebody waiting, and tries each request only once."""

    def __init__(self, origin: Origin, access: Access, *, patient: bool = True) -> None:
        self._origin, self._url, self._token = origin, access.url or "", (access.token or "").strip()
        self._pauses, self._session = PAUSES if patient else (), requests.Session()
        if not re.fullmatch(r"[ -~]*", self._token):
            raise ModelError("The token has characters that a request cannot carry.")
        # Rasa takes its own kind of token in the query, and a JSON Web Token in the header.
        in_query = origin.form == "rasa" and self._token and not self._token.startswith("eyJ")
        self._query = {"token": self._token} if in_query else {}

    def __call__(self, questions: Sequence[Question]) -> list[Answer]:
        failures, stop = list[ModelError](), Event()

        def answer(question: Question) -> Answer | None:
            try:
                return None if stop.is_set() else self._answer(question, stop)
            except ModelError as error:
                failures.append(error)
                stop.set()
                return None

        with ThreadPoolExecutor(CONNECTIONS) as pool:
            try:
                answers = list(pool.map(answer, questions))
            finally:
                stop.set()
        if failures:
            raise failures[0]
        return [one for one in answers if one]

    def _answer(self, question: Question, stop: Event) -> Answer:
        if self._origin.form == "rasa":
            body: dict[str, Any] = {"text": joined(question, self._origin.separator)}
        else:
            body = {"turns": [{"speaker": turn.speaker, "text": turn.text} for turn in question]}
        pauses = list(self._pauses)
        while True:
            try:
                return self._read(self._reply(body))
            except _Failure as failure:
                if failure.passing and pauses and not stop.wait(max(pauses.pop(0), failure.pause)):
                    continue
                tries = len(self._pauses) - len(pauses) + 1
                asked = {"url": self._origin.address, "text": shown(question[-1].text), "cause": failure.cause}
                said = [Message("{url} was asked about {text}, and {cause}", **asked)]
                said += [Message("It was tried {count} times.", count=tries)] * (tries > 1)
                raise ModelError(sentences(said)) from None

    def _reply(self, body: dict[str, Any]) -> _Reply:
        try:
            return within(self._origin.timeout, lambda: self._following(body))
        except (TooSlow, requests.Timeout):
            cause = Message("gave no answer in {seconds:g} s (see --timeout).", seconds=self._origin.timeout)
            raise _Failure(cause, passing=True) from None
        except requests.exceptions.SSLError:
            raise _Failure(Message("has a certificate that is not trusted, or does not speak HTTPS.")) from None
        except requests.RequestException as error:  # whose own text has the whole URL
            reasons = [one.strerror for one in _chain(error) if isinstance(getattr(one, "strerror", None), str)]
            reason = self._scrubbed(reasons[-1] if reasons else type(list(_chain(error))[-1]).__name__)
            raise _Failure(Message("the connection failed ({reason}).", reason=reason), passing=True) from None

    def _following(self, body: dict[str, Any]) -> _Reply:
        """Follows a redirect only within the same server, so that neither the token nor the text goes to another."""
        reply = self._post(url := self._url, body)
        for _ in range(_MOST_REDIRECTS):
            if reply.status not in (307, 308):
                break
            try:
                target = urljoin(url, reply.headers.get("location", ""))
                if _server_of(target) != _server_of(url):
                    break
            except ValueError:
                break
            reply = self._post(url := urlunsplit(urlsplit(target)._replace(netloc=urlsplit(url).netloc)), body)
        return reply

    def _post(self, url: str, body: dict[str, Any]) -> _Reply:
        def with_token(request: Any) -> Any:
            request.headers["Authorization"] = f"Bearer {self._token}"
            return request

        options: dict[str, Any] = {"params": self._query, "auth": with_token if self._token else None, "json": body}
        request = self._session.prepare_request(requests.Request("POST", url, **options))
        settings = self._session.merge_environment_settings(url, {}, True, None, None)
        # The adapter never looks at a redirect, where the session would read its whole body.
        with self._session.get_adapter(url).send(request, timeout=self._origin.timeout, **settings) as response:
            data = b""
            for chunk in response.iter_content(2**16):
                if len(data := data + chunk) > _MOST_BYTES:
                    raise _Failure(Message("answered with more than {most} MB.", most=_MOST_BYTES // 2**20))
            return _Reply(response.status_code, response.headers, data)

    def _read(self, reply: _Reply) -> Answer:
        status, text = reply.status, reply.body.decode("utf-8-sig", errors="replace")
        if 300 <= status < 400:
            place = "?"
            with suppress(ValueError):
                place = self._scrubbed(public_url(urljoin(self._url, reply.headers.get("location", ""))))
            raise _Failure(Message("redirects to {place!r}. If the model is there, give that URL.", place=place))
        if status in (401, 403):
            raise _Failure(Message("refused access ({status}). Check the token; see --token.", status=status))
        if not 200 <= status < 300:
            after = reply.headers.get("retry-after", "")
            cause = Message("answered with the error {status}: {body!r}.", status=status, body=self._scrubbed(text))
            pause = min(int(after), _LONGEST_PAUSE) if re.fullmatch("[0-9]{1,9}", after) else 0
            raise _Failure(cause, passing=status in _TRIED_AGAIN, pause=pause)
        with suppress(Refusal):
            record = parse_json(text)
            if isinstance(record, dict) and isinstance(record.get("intent"), str | dict):
                return answer_of(record)
        wanted = Message("JSON with an `intent`, and confidences from 0 to 1")
        raise _Failure(Message("answered {body!r}, which is not {wanted}.", body=self._scrubbed(text), wanted=wanted))

    def _scrubbed(self, text: str) -> str:
        """Gives the start of what a server said, without any secret that it repeats."""
        parts = urlsplit(self._url)
        user = [unquote(one or "") for one in (parts.username, parts.password)]
        secrets = [self._token, *user, b64encode(":".join(user).encode()).decode() if any(user) else ""]
        secrets += [value or key for key, value in parse_qsl(parts.query, True) if key not in _PUBLIC_KEYS]
        secrets += [unquote(part) for part in parts.path.split("/") if not _PLAIN_PART.fullmatch(part)]
        forms = {form for one in secrets for form in (one, quote(one), quote_plus(one), one.replace("/", "\\/"))}
        for secret in sorted(filter(None, forms), key=len, reverse=True):
            text = text.replace(secret, HIDDEN)
        return " ".join(text.split())[:_SHOWN]


def _server_of(url: str) -> tuple:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port


def _chain(error: BaseException | None) -> Iterator[Any]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
