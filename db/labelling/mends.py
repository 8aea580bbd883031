"""Reads where the mending of a turn stands, for a page that mends it outside any queue."""

from dataclasses import dataclass

from sqlalchemy import func, select

from db.data.datasets import Dataset
from db.labelling.browsers import is_by
from db.queries.expressions import unindexed
from db.schema.data import turns
from db.schema.labelling import actions


@dataclass(frozen=True)
class Mending:
    mark: int  # the last action on the turn, so that a choice can name the view that it was made on
    undoable: str | None  # the event of the mend that gave the present text, if it is the annotator's own
    before: str  # the text that this mend replaced


def mending_of(dataset: Dataset, turn_id: int, annotator: str) -> Mending:
    of_turn = (unindexed(actions.c.dataset_id) == dataset.id, actions.c.turn_id == turn_id)
    last = select(*actions.c["event", "before"], is_by(actions.c.annotator, annotator).label("own"))
    last = last.where(*of_turn, actions.c.kind == "mend", actions.c.stands).order_by(actions.c.id.desc()).limit(1)
    with dataset.store.read() as connection:
        mark, mend = connection.scalar(select(func.max(actions.c.id)).where(*of_turn)), connection.execute(last).first()
    return Mending(mark or 0, mend.event, mend.before) if mend and mend.own else Mending(mark or 0, None, "")


def dialogues_of(dataset: Dataset, turn_id: int | None) -> list[int]:
    """Gives the id of the turn's dialogue, or none if the turn has gone."""
    return [
        id for (id,) in dataset.store.rows(select(turns.c.dialogue_id).filter_by(id=turn_id, dataset_id=dataset.id))
    ]
