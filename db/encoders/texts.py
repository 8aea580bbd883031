"""Reads enough of a dataset's texts to tell its language."""

from sqlalchemy import select

from db.data.datasets import Dataset
from db.schema.data import turns

_ENOUGH = 500


def first_texts(dataset: Dataset) -> list[str]:
    query = select(turns.c.text).filter_by(dataset_id=dataset.id, speaker="user").limit(_ENOUGH)
    return [text for (text,) in dataset.store.rows(query)]
