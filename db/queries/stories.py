"""Looks through a dataset for what is worth showing. Only samples that the run was not trained on are offered."""

from math import ceil

from sqlalchemy import ColumnElement, distinct, func, select

from db.data.datasets import Dataset
from db.data.dialogues import snapshot, stored_dialogues
from db.models.runs import Run
from db.queries import kinds
from db.queries.expressions import scrambled
from db.queries.scans import joined
from db.schema.data import dialogues, turns
from db.schema.runs import predictions
from gisnn.data.corpus import Corpus
from gisnn.dialogue import Turn

Place = tuple[int, str]
"""A Place names a sample by its turn's number and its dialogue's name."""

_p = predictions.c
_SEARCHED = 30_000  # held-out samples; the clearest of so many are clear enough
_OF_A_MEANING = 6
_right = _p.intent_id == turns.c.intent_id
_long = turns.c.position > 5  # a short dialogue is taken in at a glance, so those come first


def shifts(dataset: Dataset, run: Run, limit: int) -> list[Place]:
    """Gives right answers with a low gate value, which are the likeliest to be at a new topic."""
    return _places(dataset, run, _right, (_long, _p.gate.asc().nulls_last()), limit)


def rescues(dataset: Dataset, run: Run, limit: int) -> list[Place]:
    """Gives right answers to which the history adds most. The evidence may be of other models, so it only ranks."""
    return _places(dataset, run, _right & (kinds.gain > 0), (_long, kinds.gain.desc()), limit)


def misreadings(dataset: Dataset, run: Run, limit: int) -> list[Place]:
    """Gives wrong answers where the history takes most from the label."""
    wanted = ~_right & (kinds.alone == turns.c.intent_id)
    return _places(dataset, run, wanted, (_long, kinds.loss.desc().nulls_last()), limit)


def ambiguous(dataset: Dataset, run: Run, limit: int) -> list[list[Place]]:
    """Gives a few samples of each meaning for texts that the run rightly reads in several ways."""
    unseen = _unseen(dataset)
    texts = joined(dataset, run, turns.c.text).where(unseen, _right).group_by(turns.c.text)
    texts = texts.having(func.count(distinct(turns.c.intent_id)) > 1)
    texts = texts.order_by(func.sum(kinds.gain).desc().nulls_last()).limit(limit)
    rank = func.row_number().over(
        partition_by=(turns.c.text, turns.c.intent_id), order_by=(turns.c.position > 2, kinds.gain.desc().nulls_last())
    )
    with dataset.store.read() as connection:
        found: dict[str, list[Place]] = {text: [] for text in connection.scalars(texts)}
        best = joined(
            dataset, run, *turns.c["text", "position", "dialogue_id"], kinds.gain.label("gain"), rank.label("rank")
        )
        ranked = best.where(unseen, _right, turns.c.text.in_(found)).subquery()
        query = select(*ranked.c["text", "position"], dialogues.c.name).where(ranked.c.rank <= _OF_A_MEANING)
        query = query.join_from(ranked, dialogues, ranked.c.dialogue_id == dialogues.c.id)
        for row in connection.execute(query.order_by(ranked.c.gain.desc().nulls_last())):
            found[row.text].append((row.position, row.name))
    return list(found.values())


def turns_at(dataset: Dataset, places: list[Place]) -> dict[Place, list[Turn]]:
    """Gives each sample after its history. A place that holds no user turn is left out.

    A turn's metadata says where it is stored: its `dataset`, `split` and `place`.
    """
    named = stored_dialogues(dataset, dialogues.c.name.in_({name for _turn, name in places}))
    said = {
        dialogue.id: [
            Turn(one.text, one.speaker, one.intent, meta=origin | {"place": (at, dialogue.id)})
            for at, one in enumerate(dialogue.turns)
        ]
        for dialogue in (stored.dialogue for stored in named)
        for origin in [{"dataset": dataset.name, "split": dialogue.split}]
    }
    return {
        (turn, name): said[name][: turn + 1]
        for turn, name in places
        if turn < len(said.get(name, ())) and said[name][turn].speaker == "user"
    }


def thinned(dataset: Dataset, most: int) -> tuple[Corpus, int]:
    """Gives a corpus of one dialogue in n, so that about `most` turns or fewer remain, and gives n."""
    size = dataset.store.scalar(select(func.count()).where(turns.c.dataset_id == dataset.id))
    every = max(ceil(size / most), 1)
    # Scrambled, so that a file whose dialogues come in a repeating pattern is still sampled evenly.
    chosen = select(dialogues.c.id).where(dialogues.c.dataset_id == dataset.id, scrambled(dialogues.c.id) % every == 0)
    return snapshot(dataset, *[turns.c.dialogue_id.in_(chosen)] * (every > 1)).corpus, every


def _unseen(dataset: Dataset) -> ColumnElement[bool]:
    """Is true of the first held-out turns that have a history."""
    held_out = (turns.c.dataset_id == dataset.id) & (turns.c.split != "train") & (turns.c.position > 0)
    first = select(turns.c.id).where(held_out).order_by(turns.c.id).limit(_SEARCHED).subquery()
    low, high = dataset.store.rows(select(func.min(first.c.id), func.max(first.c.id)))[0]
    return held_out & turns.c.id.between(low or 0, high or 0)


def _places(dataset: Dataset, run: Run, wanted: ColumnElement[bool], order: tuple, limit: int) -> list[Place]:
    """Gives the best sample of each intent, then the second best of each, and so on."""
    rank = func.row_number().over(partition_by=turns.c.intent_id, order_by=(*order, turns.c.id)).label("rank")
    ranked = joined(dataset, run, *turns.c["position", "dialogue_id", "intent_id"], rank)
    best = ranked.where(_unseen(dataset), wanted).order_by(rank, turns.c.intent_id).limit(limit).subquery()
    query = select(best.c.position, dialogues.c.name).join_from(best, dialogues, best.c.dialogue_id == dialogues.c.id)
    return [(turn, name) for turn, name in dataset.store.rows(query.order_by(best.c.rank, best.c.intent_id))]
