"""Answers the labelling page's requests, one at a time, with no state but the workspace."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from hashlib import blake2b
from threading import Lock
from typing import Any

from cachetools import TTLCache

from analysis.labelling.informative import CANDIDATES, informative
from db.data.datasets import Dataset, created_at
from db.labelling import actions, items, reservations
from db.labelling.actions import Action
from db.labelling.items import Item, Said
from db.labelling.queues import Queue, Serving
from db.labelling.reservations import Rest
from db.labelling.settings import settings_of
from db.labelling.shown_spans import commonest_slots
from db.models.runs import Run, all_runs
from db.queries.spans import slot_names
from db.schema.data import turns
from gisnn.errors import InputError
from gisnn.spans import Span
from workflows.encoders.keeping import kept_vectors
from workflows.models.scoring import score_dialogues

_changed_over: TTLCache[str, bool] = TTLCache(1, ttl=0.35)
_turning = Lock()
_FORMER_KEYS = {"hand": "reservation", "role": "basis", "twins": "similar"}


@dataclass(frozen=True)
class Request:
    actions: Sequence[Action] = ()  # all that the page has had no answer to, oldest first
    fresh: bool = True  # whether the page has just opened
    have: Sequence[int] = ()  # the reserved samples that it need not be sent again
    run: int | None = None  # whose suggestions those carry
    exhausted: bool = False  # whether it was last told that its reservation is all there is
    outdated: Sequence[int] = ()  # samples that it holds with a suggestion for a text that has changed since


@dataclass(frozen=True)
class Answer:
    outcomes: Mapping[str, str | None]  # by event: None once it is on disk, or why it was refused
    upcoming: list[int]
    rest: Rest | None  # None where it is as before
    items: list[Item]
    gone: list[int]  # the samples that the page was to be sent, but that no longer exist
    changed: list[Said]  # the turns that the actions touched
    recent: list[dict[str, Any]] | None  # for a fresh page
    slot_order: list[str] | None  # for a fresh page: the slots, the commonest first


def action_from(sent: Mapping[str, Any]) -> Action:
    """Reads an action from a browser's outbox, where it may have waited since release 0.2.0."""
    fields = {_FORMER_KEYS.get(key, key): value for key, value in sent.items()}
    if fields.get("spans") is not None:
        fields["spans"] = tuple(Span(**span) for span in fields["spans"])
    return Action(**fields)


def serving_for(dataset: Dataset, run: Run | None, annotator: str, queue: Queue) -> Serving:
    return Serving(dataset, run, annotator, queue, settings_of(dataset), slot_names(dataset))


def run_to_serve(serving: Serving, earlier: Run | None) -> Run | None:
    """Moves pages to a new run one at a time, or a whole team's labels would wait while all reserve samples anew."""
    if not (serving.run and earlier) or earlier.id == serving.run.id:
        return serving.run
    with _turning:
        if not _changed_over:
            _changed_over["lately"] = True
            return serving.run
    return next((run for run in all_runs(serving.dataset) if run.id == earlier.id), serving.run)


def exchange(serving: Serving, request: Request) -> Answer:
    """Applies the page's actions and gives it samples. The same request can safely be repeated."""
    outcomes = actions.apply(serving.dataset, request.actions) if request.actions else {}
    current = not request.fresh and request.run == (serving.run and serving.run.id)
    refused = {action.item for action in request.actions if action.item and outcomes[action.event]}
    _score(serving, request.outdated)  # This comes first, since a queue may go by the predictions.
    upset = (
        not current
        or bool(refused)
        or any(action.similar or action.kind in ("undo", "restart") for action in request.actions)
    )
    choose = partial(_informative, serving)
    upcoming, rest = reservations.upcoming(serving, choose, CANDIDATES, exhausted=request.exhausted and not upset)
    if upset and not rest:
        rest = reservations.rest(serving, len(upcoming))
    recent = items.recent(serving) if request.fresh else None
    needed = {*upcoming, *(action["item"] for action in recent or ())} - set(request.have if current else ())
    needed |= {*request.outdated, *refused}
    _score(serving, needed)
    touched = {action.turn for action in request.actions if action.turn}
    found = items.items(serving, needed)
    gone = sorted(needed - {item.id for item in found})
    slot_order = commonest_slots(serving) if request.fresh else None
    return Answer(outcomes, upcoming, rest, found, gone, items.said(serving, touched), recent, slot_order)


def _informative(serving: Serving, confidence: Sequence[float | None], texts: Sequence[str], count: int) -> list[int]:
    return informative(confidence, texts, count, kept_vectors(serving.dataset, serving.run, texts))


def _score(serving: Serving, turn_ids: Collection[int]) -> None:
    """Scores those of the samples that were just typed, imported or mended, without waiting for a background job."""
    if turn_ids:
        score_at_once(serving.dataset, serving.run, partial(items.unscored_dialogues, serving, turn_ids))


def score_at_once(dataset: Dataset, run: Run | None, find: Callable[[], Collection[int]]) -> None:
    """Scores the dialogues whose ids `find` gives, if the run is one of our own: nobody is to wait for a URL."""
    if run and not run.about.outside and (dialogue_ids := find()):
        with suppress(InputError):  # Labelling goes on without suggestions, and the background job reports why.
            score_dialogues(_unvisited(dataset), run, turns.c.dialogue_id.in_(dialogue_ids))


def _unvisited(dataset: Dataset) -> Dataset:
    return replace(dataset, store=dataset.store.unvisited())


def outbox_names(dataset: Dataset) -> list[str]:
    """Gives the visitor's outbox and then, for one who has signed in, the outbox from before there were accounts.

    What a browser had not sent when the first account was added goes under the account that signs in there.
    """
    return list(dict.fromkeys([outbox_name(dataset), outbox_name(_unvisited(dataset))]))


def outbox_name(dataset: Dataset) -> str:
    """Names an outbox. It differs by account and dataset, even for two workspaces that one address serves in turn."""
    store = dataset.store
    owner = (store.backend.title, dataset.id, created_at(dataset), store.visitor and store.visitor.name)
    return blake2b(" ".join(str(part) for part in owner if part).encode(), digest_size=8).hexdigest()
