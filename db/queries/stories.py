"""Looks through a dataset for what is worth showing. Only samples that the run was not trained on are offered."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from sqlalchemy import ColumnElement, FromClause, case, distinct, func, select

from db.data.datasets import Dataset, is_sample
from db.data.dialogues import snapshot, stored_dialogues
from db.models.runs import Run
from db.queries import kinds
from db.queries.expressions import scrambled, truncated
from db.queries.scans import joined, listed, numbers
from db.schema.data import dialogues, labels, turns
from db.schema.runs import history_answers, predictions
from gisnn.data.corpus import Corpus
from gisnn.dialogue import Turn
from gisnn.text.keys import Bools, Floats, Ints

Place = tuple[int, str]
"""A Place names a sample by its turn's number and its dialogue's name."""

_p = predictions.c
_SEARCHED = 30_000  # held-out samples; the clearest of so many are clear enough
_OF_A_MEANING = 6
_PARTS = 2**20  # a probability is read as a whole number of so many parts
_right = _p.intent_id == turns.c.intent_id
_long = turns.c.position > 5  # a short dialogue is taken in at a glance, so those come first


@dataclass(frozen=True)
class UserTurns:
    """UserTurns have an item for each turn, dialogue after dialogue. An intent is given by its id, or as 0."""

    every: int  # they are of one dialogue in this many
    ids: Ints
    dialogue: Ints
    label: Ints
    tested: Bools  # whether it is a sample of the test split
    answer: Ints
    alone: Ints  # this, `gain` and `loss` are as in `predictions`
    gain: Floats
    loss: Floats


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

    A turn's metadata says where it is stored: its `dataset`, `split` and `place`. A training turn comes without its
    spans, since a run that has learned them is not to be judged by them.
    """
    named = stored_dialogues(dataset, dialogues.c.name.in_({name for _turn, name in places}))
    said = {
        dialogue.id: [
            Turn(one.text, one.speaker, one.intent, meta=origin | {"place": (at, dialogue.id)}, spans=spans)
            for at, one in enumerate(dialogue.turns)
            for spans in [None if dialogue.split == "train" else one.spans]
        ]
        for dialogue in (stored.dialogue for stored in named)
        for origin in [{"dataset": dataset.name, "split": dialogue.split}]
    }
    return {
        (turn, name): said[name][: turn + 1]
        for turn, name in places
        if turn < len(said.get(name, ())) and said[name][turn].speaker == "user"
    }


def last_log_entry(dataset: Dataset) -> int:
    return dataset.store.scalar(select(func.max(labels.c.id))) or 0


def thinned(dataset: Dataset, most: int) -> tuple[Corpus, int]:
    """Gives a corpus of one dialogue in n, so that about `most` turns or fewer remain, and gives n."""
    chosen, every = _thinning(dataset, most)
    return snapshot(dataset, *[chosen] * (every > 1)).corpus, every


def user_turns(dataset: Dataset, run: Run, most: int) -> UserTurns:
    """Gives the user turns of the dialogues that `thinned` keeps, with the run's stored answers."""
    chosen, every = _thinning(dataset, most)
    source: FromClause = turns
    for table in (predictions, history_answers):
        source = source.outerjoin(table, (table.c.run_id == run.id) & (table.c.turn_id == turns.c.id))
    answer = func.coalesce(_p.intent_id, history_answers.c.intent_id)
    tested = case((is_sample & (turns.c.split == "test"), 1))
    whole = [*turns.c["id", "dialogue_id", "intent_id"], answer, tested, _p.alone_intent_id]
    shares = [truncated(share * _PARTS) for share in (_p.gain, _p.loss)]
    query = select(*(listed(func.coalesce(one, 0)) for one in (*whole, *shares))).select_from(source)
    found = list(map(numbers, dataset.store.rows(query.where(chosen, turns.c.speaker == "user"))[0]))
    ids, dialogue, label, said, is_tested, alone, gain, loss = np.stack(found)[:, np.lexsort(found[:2])]
    return UserTurns(every, ids, dialogue, label, is_tested > 0, said, alone, gain / _PARTS, loss / _PARTS)


def _thinning(dataset: Dataset, most: int) -> tuple[ColumnElement[bool], int]:
    size = dataset.store.scalar(select(func.count()).where(turns.c.dataset_id == dataset.id))
    every = max(ceil(size / most), 1)
    # Scrambled, so that a file whose dialogues come in a repeating pattern is still sampled evenly.
    chosen = select(dialogues.c.id).where(dialogues.c.dataset_id == dataset.id, scrambled(dialogues.c.id) % every == 0)
    return turns.c.dialogue_id.in_(chosen) if every > 1 else turns.c.dataset_id == dataset.id, every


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
