"""The server's half of the labelling page: one request in, one answer out, and no state but the workspace."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from threading import Lock
from typing import Any

from cachetools import TTLCache

from analysis.queues import CANDIDATES, informative
from db import actions, hands, items
from db.actions import Action
from db.datasets import Dataset, created_at
from db.hands import Rest
from db.items import Item, Said
from db.queues import Queue, Serving
from db.runs import Run, all_runs
from db.settings import settings_of

_changed_over: TTLCache[str, bool] = TTLCache(1, ttl=0.35)
_turning = Lock()


@dataclass(frozen=True)
class Request:
    actions: Sequence[Action] = ()  # all that the page has had no answer to, oldest first
    fresh: bool = True  # whether the page has just opened
    have: Sequence[int] = ()  # the samples of the hand that it need not be sent again
    run: int | None = None  # whose suggestions those carry
    exhausted: bool = False  # whether it was last told that the hand is all there is


@dataclass(frozen=True)
class Answer:
    outcomes: Mapping[str, str | None]  # by event: None once it is on disk, or why it was refused
    hand: list[int]
    rest: Rest | None  # None where it is as before
    items: list[Item]
    changed: list[Said]  # the turns that the actions touched
    recent: list[dict[str, Any]] | None  # for a fresh page


def serving_for(dataset: Dataset, run: Run | None, annotator: str, queue: Queue) -> Serving:
    return Serving(dataset, run, annotator, queue, settings_of(dataset))


def run_to_serve(serving: Serving, earlier: Run | None) -> Run | None:
    """A new run means a new hand. Pages change over one at a time, or a whole team's labels would wait for that."""
    if not (serving.run and earlier) or earlier.id == serving.run.id:
        return serving.run
    with _turning:
        if not _changed_over:
            _changed_over["lately"] = True
            return serving.run
    return next((run for run in all_runs(serving.dataset) if run.id == earlier.id), serving.run)


def exchange(serving: Serving, request: Request) -> Answer:
    """Safe to repeat with the same request."""
    outcomes = actions.apply(serving.dataset, request.actions) if request.actions else {}
    current = not request.fresh and request.run == (serving.run and serving.run.id)
    upset = not current or any(action.twins or action.kind in ("undo", "restart") for action in request.actions)
    hand, rest = hands.hand(serving, informative, CANDIDATES, exhausted=request.exhausted and not upset)
    if upset and not rest:
        rest = hands.rest(serving, len(hand))
    recent = items.recent(serving) if request.fresh else None
    needed = {*hand, *(action["item"] for action in recent or ())} - set(request.have if current else ())
    touched = {action.turn for action in request.actions if action.turn}
    return Answer(outcomes, hand, rest, items.items(serving, needed), items.said(serving, touched), recent)


def outbox_name(dataset: Dataset) -> str:
    """Differs between accounts and between datasets, even of two workspaces that one address serves in turn."""
    store = dataset.store
    owner = (store.backend.title, dataset.id, created_at(dataset), store.visitor and store.visitor.name)
    return blake2b(" ".join(str(part) for part in owner if part).encode(), digest_size=8).hexdigest()
