"""Says who has labelled what, and under which name."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, delete, func, insert, select, union

from db.data.datasets import Dataset, checked_name, is_sample
from db.labelling import labels as log
from db.labelling.browsers import KEY
from db.labelling.labels import annotator_name, stands, stated_intent_id, suggested_intent_id
from db.labelling.queues import disputed, shared
from db.models.runs import Run
from db.queries import spans
from db.queries.expressions import unindexed
from db.schema.data import labels, turns
from db.schema.labelling import browsers
from db.schema.spans import span_log
from db.workspace.accounts import plain_name
from db.workspace.store import Store
from gisnn.errors import InputError
from gisnn.messages import Message


@dataclass(frozen=True)
class Work:
    annotator: str
    labels: int
    with_suggestion: int
    accepted: int  # of those, the labels that follow the suggestion


def name_browsers(store: Store, keys: Collection[str], name: str) -> int:
    """Puts all the work of those browsers under the name. Gives the number of turns that they have labelled."""
    if wrong := next((key for key in keys if not KEY.fullmatch(key)), None):
        raise InputError(
            "A browser without a name is called something like guest-3fa9c2, not {wrong!r}.", wrong=wrong[:40]
        )
    if KEY.fullmatch(name := plain_name(checked_name(name, Message("An annotator")))):
        raise InputError("Names like {name!r} are kept for browsers without a name. Choose another.", name=name)
    own = select(labels.c.turn_id).where(labels.c.annotator.in_(keys), stands).distinct()
    with store.write() as connection:
        connection.execute(delete(browsers).where(browsers.c.key.in_(keys)))
        connection.execute(insert(browsers), [{"key": key, "name": name} for key in set(keys)])
        labelled = connection.scalars(own).all()
        log.refresh_current(connection, labelled)  # One name has one vote, so a majority may have changed.
    return len(labelled)


def work(dataset: Dataset) -> list[Work]:
    """Counts each annotator's labels, and gives the busiest annotator first."""
    sizes = (func.count(labels.c.suggested_intent_id), func.count().filter(suggested_intent_id == stated_intent_id))
    query = select(annotator_name.label("who"), func.count(), *sizes).join_from(labels, turns).where(_of(dataset))
    query = query.where(log.is_latest(labels)).group_by("who").order_by(func.count().desc(), "who")
    return [Work(*row) for row in dataset.store.rows(query)]


def shared_opinions(dataset: Dataset) -> list[tuple[int, str, int]]:
    """Gives (turn id, annotator, intent id) of the blind labels on the turns that several annotators have labelled."""
    given = select(labels.c.turn_id, annotator_name, stated_intent_id).where(labels.c.turn_id.in_(shared(dataset)))
    return [tuple(row) for row in dataset.store.rows(given.where(log.is_opinion(labels)))]


def unsettled(dataset: Dataset) -> int:
    query = select(func.count()).where(turns.c.id.in_(shared(dataset)), is_sample, disputed)
    return dataset.store.scalar(query)


def taught_since(dataset: Dataset, run: Run | None, moment: datetime | None) -> int:
    """Counts the training turns that people have given a label or spans since the run read the data, and the moment."""
    marks = (run.label_mark, run.about.span_mark) if run else (0, 0)
    parts = []
    for entries, standing, mark in zip((labels, span_log), (stands, spans.stands), marks, strict=True):
        query = select(entries.c.turn_id).join(turns).where(_of(dataset), turns.c.split == "train")
        query = query.where(entries.c.id > mark, entries.c.source == "person", standing)
        parts.append(query.where(entries.c.created_at > moment) if moment else query)
    return dataset.store.scalar(select(func.count()).select_from(union(*parts).subquery()))


def can_teach(dataset: Dataset) -> bool:
    """Says whether two intents or more have a label in the training split."""
    taught = select(turns.c.intent_id).filter_by(dataset_id=dataset.id, split="train")
    return len(dataset.store.rows(taught.where(is_sample, turns.c.intent_id.is_not(None)).distinct().limit(2))) == 2


def _of(dataset: Dataset) -> ColumnElement[bool]:
    return unindexed(turns.c.dataset_id) == dataset.id
