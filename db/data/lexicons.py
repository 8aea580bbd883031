"""Stores a dataset's name lists."""

from sqlalchemy import delete, insert, select

from db.data.datasets import Dataset
from db.schema.data import lexicons


def lexicon_sizes(dataset: Dataset) -> dict[str, int]:
    query = select(lexicons.c.title, lexicons.c.size).where(lexicons.c.dataset_id == dataset.id)
    return dict(dataset.store.rows(query.order_by(lexicons.c.title)))


def read_lexicons(dataset: Dataset) -> dict[str, list[str]]:
    query = select(lexicons.c.title, lexicons.c.names).where(lexicons.c.dataset_id == dataset.id)
    return {title: names.split("\n") for title, names in dataset.store.rows(query.order_by(lexicons.c.title))}


def save_lexicons(dataset: Dataset, lists: dict[str, list[str]]) -> None:
    """Saves name lists by title. Each replaces the stored list of that title, and an empty one removes it."""
    with dataset.store.write() as connection:
        for title, names in lists.items():
            connection.execute(delete(lexicons).filter_by(dataset_id=dataset.id, title=title))
            if names:
                row = {"dataset_id": dataset.id, "title": title, "size": len(names), "names": "\n".join(names)}
                connection.execute(insert(lexicons).values(row))
