"""Who has labelled what."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, func, select

from db.datasets import Dataset, is_sample
from db.expressions import unindexed
from db.labels import says, stands, stated_intent_id, suggested_intent_id
from db.queues import disputed, shared
from db.schema.data import labels, turns

_opinion = says(labels, opinion=True)


@dataclass(frozen=True)
class Work:
    annotator: str
    labels: int
    with_suggestion: int
    accepted: int  # of those, the labels that follow the suggestion


def work(dataset: Dataset) -> list[Work]:
    """The busiest annotator first."""
    tallies = (func.count(labels.c.suggested_intent_id), func.count().filter(suggested_intent_id == stated_intent_id))
    query = select(labels.c.annotator, func.count(), *tallies).join(turns).where(_of(dataset))
    query = query.where(_opinion).group_by(labels.c.annotator).order_by(func.count().desc(), labels.c.annotator)
    with dataset.store.read() as connection:
        return [Work(*row) for row in connection.execute(query)]


def shared_opinions(dataset: Dataset) -> list[tuple[int, str, int]]:
    """(turn id, annotator, intent id) for the turns that several annotators have labelled."""
    given = select(labels.c.turn_id, labels.c.annotator, stated_intent_id).where(labels.c.turn_id.in_(shared(dataset)))
    with dataset.store.read() as connection:
        return [tuple(row) for row in connection.execute(given.where(_opinion))]  # type: ignore[misc]


def unsettled(dataset: Dataset) -> int:
    query = select(func.count()).where(turns.c.id.in_(shared(dataset)), is_sample, disputed)
    with dataset.store.read() as connection:
        return connection.execute(query).scalar_one()


def taught_since(dataset: Dataset, label_mark: int, moment: datetime | None) -> int:
    """How many training samples people have labelled after that entry in the log, and after that moment."""
    query = select(func.count(labels.c.turn_id.distinct())).join(turns).where(_of(dataset))
    query = query.where(labels.c.id > label_mark, labels.c.source == "person", turns.c.split == "train", stands)
    with dataset.store.read() as connection:
        return connection.execute(query.where(labels.c.created_at > moment) if moment else query).scalar_one()


def can_teach(dataset: Dataset) -> bool:
    """Whether two intents or more have a label in the training split."""
    taught = select(turns.c.intent_id).filter_by(dataset_id=dataset.id, split="train")
    with dataset.store.read() as connection:
        found = connection.scalars(taught.where(is_sample, turns.c.intent_id.is_not(None)).distinct().limit(2))
        return len(found.all()) == 2


def _of(dataset: Dataset) -> ColumnElement[bool]:
    return unindexed(turns.c.dataset_id) == dataset.id
