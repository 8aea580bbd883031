"""Serves POST /api/predict, where a dialogue system asks a dataset's served run.

The answer is a `gisnn.results.Prediction` for the last turn. A model reads the first 512 characters of each turn,
and `unread` counts the rest of the last one. The answer has `spans` only where the model has slots, and
`under_threshold` only where the run has a threshold.
"""

from typing import Any

import numpy as np
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from db.data.datasets import SAMPLE, Dataset, all_datasets
from db.models.runs import require_served
from db.workspace.store import Store
from gisnn.data.corpus import Corpus
from gisnn.dialogue import Dialogue, Turn
from gisnn.errors import InputError
from gisnn.formats import limits, native, values
from gisnn.formats.json_records import parse_json
from gisnn.formats.values import Refusal
from gisnn.outside.model import ModelError
from web.answers import API, Refused, body_of, refusal
from workflows.models.runs import model_of
from workflows.serving.answering import answers
from workflows.workspace import dataset_setting

MAX_BYTES = 256 * 1024
_NATIVE_KEYS = {"role": "speaker", "Speaker": "speaker", "content": "text"}


def token_in(request: HTTPConnection) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def unauthorised() -> Refused:
    message = "Send the header 'Authorization: Bearer TOKEN', with a token from `gisnn user token NAME`."
    return Refused(401, message, www_authenticate="Bearer")


async def _answer(request: Request) -> Response:
    try:
        if request.scope["path"] != f"{API}predict":
            raise Refused(404, "There is no such address. The API has POST /api/predict.")
        if request.method != "POST":
            raise Refused(405, 'Use POST, with JSON such as {"turns": ["..."]}.', allow="POST")
        turns, name = _asked(await body_of(request, MAX_BYTES))
        name = name or request.query_params.get("dataset") or dataset_setting()
        return JSONResponse(await run_in_threadpool(_predict, request.scope["gisnn.store"], name, turns))
    except InputError as error:
        return refusal(request, error)


ROUTES = [Route(f"{API}{{rest:path}}", _answer, methods=["GET", "POST", "PUT", "PATCH", "DELETE"])]


def _asked(body: bytes) -> tuple[list[Turn], str | None]:
    """Gives the turns and the dataset's name from the body, which is a line of the native format."""
    try:
        record = values.as_object(parse_json(body.decode("utf-8-sig")), "the request")
        values.check_storable(record)
        if "turns" not in record:
            raise Refusal("the key 'turns' is missing.")
        turns = native.parse_turns([_with_native_keys(turn) for turn in values.as_list(record["turns"], "the turns")])
        for turn in turns:
            values.check_text(turn.text)
        if len(turns) > limits.DIALOGUE_TURNS:
            raise Refusal("a dialogue has at most {most:,} turns.", most=limits.DIALOGUE_TURNS)
        if not turns or turns[-1].speaker != "user" or not turns[-1].text.strip():
            raise Refusal("the last turn is the one to classify, so it must be the user's, and not empty.")
        return turns, values.as_name(record.get("dataset"), "dataset")
    except UnicodeDecodeError:
        raise Refused(400, "Bad request: it is not UTF-8.") from None
    except Refusal as cause:
        raise Refused(400, f"Bad request: {cause}") from None


def _with_native_keys(turn: Any) -> Any:
    """Reads a chat message's keys as the native ones, so that an assistant's turn is never taken for the user's."""
    if not isinstance(turn, dict):
        return turn
    return {own: turn[key] for key, own in _NATIVE_KEYS.items() if key in turn} | turn


def _predict(store: Store, name: str | None, turns: list[Turn]) -> dict[str, Any]:
    dataset = _dataset(store, name)
    run, corpus = require_served(dataset), Corpus.from_dialogues([Dialogue(turns)])
    try:
        answer = next(answers(run, model_of(dataset, run), corpus, np.array([len(turns) - 1])))
    except ModelError as error:
        raise Refused(502, f"The served run {run.id} is an outside model, and it failed. {error}") from None
    return answer | {"dataset": dataset.name, "run": run.id}


def _dataset(store: Store, name: str | None) -> Dataset:
    """Finds the dataset. It never guesses among several, or a new one would change what a dialogue system is told."""
    known = {dataset.name: dataset for dataset in all_datasets(store)}
    own = [one for one in known if one != SAMPLE] or list(known)
    wanted = name or (own[0] if len(own) == 1 else "default")
    if wanted not in known:
        choices = ", ".join(map(repr, known))
        raise Refused(404, f"There is no dataset {wanted!r}. Give the key 'dataset' one of: {choices}.")
    return known[wanted]
