"""Who has labelled what."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Select, func, select

from db.datasets import Dataset, is_sample
from db.labels import says, stands, stated_intent_id, suggested_intent_id
from db.queues import disputed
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
    query = select(labels.c.annotator, func.count(), *tallies).join(turns).where(turns.c.dataset_id == dataset.id)
    query = query.where(_opinion).group_by(labels.c.annotator).order_by(func.count().desc(), labels.c.annotator)
    with dataset.store.read() as connection:
        return [Work(*row) for row in connection.execute(query)]


def shared_opinions(dataset: Dataset) -> list[tuple[int, str, int]]:
    """(turn id, annotator, intent id) for the turns that several annotators have labelled."""
    given = select(labels.c.turn_id, labels.c.annotator, stated_intent_id).where(labels.c.turn_id.in_(_shared(dataset)))
    with dataset.store.read() as connection:
        return [tuple(row) for row in connection.execute(given.where(_opinion))]  # type: ignore[misc]


def unsettled(dataset: Dataset) -> int:
    query = select(func.count()).where(turns.c.id.in_(_shared(dataset)), is_sample, disputed)
    with dataset.store.read() as connection:
        return connection.execute(query).scalar_one()


def taught_since(dataset: Dataset, label_mark: int, moment: datetime | None) -> int:
    """How many training samples people have labelled after that entry in the log, and after that moment."""
    query = select(func.count(labels.c.turn_id.distinct())).join(turns).where(turns.c.dataset_id + 0 == dataset.id)
    query = query.where(labels.c.id > label_mark, labels.c.source == "person", turns.c.split == "train", stands)
    with dataset.store.read() as connection:
        return connection.execute(query.where(labels.c.created_at > moment) if moment else query).scalar_one()


def intents_taught(dataset: Dataset) -> int:
    """How many intents have a label in the training split."""
    query = select(func.count(turns.c.intent_id.distinct())).filter_by(dataset_id=dataset.id, split="train")
    with dataset.store.read() as connection:
        return connection.execute(query.where(is_sample)).scalar_one()


def _shared(dataset: Dataset) -> Select:
    entry, turn = labels.alias(), turns.alias()
    query = select(entry.c.turn_id).join(turn, turn.c.id == entry.c.turn_id).where(turn.c.dataset_id == dataset.id)
    query = query.where(entry.c.annotator.is_not(None)).group_by(entry.c.turn_id)
    return query.having(func.count(entry.c.annotator.distinct()) > 1)
