"""Reads the stored evidence behind samples' kinds, with today's texts and labels of the turns that it names."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, case, select

from db.data.datasets import Dataset, names_in, topics_in
from db.models.runs import Run
from db.queries import kinds
from db.queries.expressions import inlined
from db.queries.samples import Sample
from db.queries.scans import joined
from db.schema.data import dialogues, turns
from db.schema.evidence import evidence
from db.schema.runs import predictions

_e = evidence.c
_INTENTS = ("word_intent_id", "phrase_intent_id", "name_part_intent_id", "misleading_intent_id")
_TEXTS = ("word", "phrase", "name_part", "new_name", "meant_name", "unseen", "familiarity")


@dataclass(frozen=True)
class Quoted:
    """A Quoted is a turn that the evidence about a sample names."""

    turn_id: int
    dialogue: str
    turn: int
    text: str
    label: str | None

    def as_json(self) -> dict[str, Any]:
        return {"id": self.dialogue, "turn": self.turn, "text": self.text, "label": self.label}


@dataclass(frozen=True)
class Facts:
    """Facts are what is stored about the causes of one sample. The fields are named as in the table `evidence`."""

    examined: bool  # see `db.queries.kinds.examined`
    history: str | None  # among `db.queries.kinds.HISTORY`
    alone: str | None  # see `db.queries.kinds.own_alone`
    earlier: Quoted | None  # the turn that tells its intent
    misleading: Quoted | None  # the turn that a misled run followed, where one can be named
    alike: list[Quoted]  # training samples with nearly the same words
    example: Quoted | None  # a training sample with its `phrase` or its `name_part`
    word_intent: str | None
    phrase_intent: str | None
    name_part_intent: str | None
    misleading_intent: str | None
    overlapping: str | None  # the intent that overlaps with its label
    figures: dict[str, Any]
    word: str | None
    phrase: str | None
    name_part: str | None
    new_name: str | None
    meant_name: str | None
    unseen: str | None
    familiarity: float | None


def facts_about(dataset: Dataset, run: Run, found: Sequence[Sample]) -> dict[int, Facts]:
    """Gives the facts by turn id. A turn that has been deleted since the analysis is left out of them."""
    history = case(*((rule, name) for name, rule in kinds.HISTORY.items())).label("history")
    named = _e["earlier_turn_id", "earlier_intent_id", "figures", *_INTENTS, *_TEXTS]
    query = joined(dataset, run, turns.c.id, turns.c.dialogue_id, history, kinds.own_alone.label("alone"), *named)
    query = query.add_columns(kinds.overlapping.label("overlapping"))
    with dataset.store.read() as connection:
        names, topics = names_in(connection, dataset.id), topics_in(connection, dataset.id)
        rows = connection.execute(query.where(turns.c.id.in_(inlined([one.turn_id for one in found])))).all()
        wanted = {row.earlier_turn_id for row in rows if row.earlier_turn_id}
        wanted |= {id for row in rows for key in ("alike", "example") for id in (row.figures or {}).get(key, ())}
        misled = {row.dialogue_id for row in rows if row.history == "misled"}
        said = _said_in(connection, run, misled)
        quoted = _quoted(connection, wanted | {id for own in said.values() for id in own}, names)
    samples, facts = {one.turn_id: one for one in found}, {}
    for row in rows:
        sample, figures, misleading = samples[row.id], row.figures or {}, None
        if row.history == "misled":
            read = {id: names.get(own or 0) for id, own in said[row.dialogue_id].items()}
            read[row.earlier_turn_id] = read.get(row.earlier_turn_id) or names.get(row.earlier_intent_id)
            earlier = [quoted[id] for id in said[row.dialogue_id] if quoted[id].turn < sample.turn]
            misleading = _followed(sample, [(one, read[one.turn_id]) for one in earlier], topics)
        stored = {name: getattr(row, name) for name in _TEXTS}
        stored |= {name.removesuffix("_id"): names.get(getattr(row, name)) for name in _INTENTS}
        facts[row.id] = Facts(
            row.figures is not None,
            row.history,
            names.get(row.alone),
            quoted.get(row.earlier_turn_id),
            misleading,
            [quoted[id] for id in figures.get("alike", ()) if id in quoted and quoted[id].label],
            next((quoted[id] for id in figures.get("example", ()) if id in quoted), None),
            overlapping=names.get(row.overlapping),
            figures=figures,
            **stored,
        )
    return facts


def _followed(sample: Sample, earlier: list[tuple[Quoted, str | None]], topics: dict[str, str]) -> Quoted | None:
    """Gives the latest of the earlier user turns whose intent has the topic of the answer, or else the only turn."""
    same = [turn for turn, intent in earlier if intent and sample.judged and topics[intent] == topics[sample.judged]]
    return same[-1] if same else earlier[0][0] if sample.turn == len(earlier) == 1 else None


def _said_in(connection: Connection, run: Run, dialogue_ids: Collection[int]) -> dict[int, dict[int, int | None]]:
    """Gives the label, or else the run's answer, of each user turn of these dialogues, in order and by ids."""
    answered = (predictions.c.run_id == run.id) & (predictions.c.turn_id == turns.c.id)
    query = select(turns.c.dialogue_id, turns.c.id, turns.c.intent_id, predictions.c.intent_id)
    query = query.outerjoin(predictions, answered)
    query = query.where(turns.c.dialogue_id.in_(inlined(sorted(dialogue_ids))), turns.c.speaker == "user")
    said: dict[int, dict[int, int | None]] = {id: {} for id in dialogue_ids}
    for dialogue_id, id, label, answer in connection.execute(query.order_by(turns.c.position)):
        said[dialogue_id][id] = label or answer
    return said


def _quoted(connection: Connection, turn_ids: Collection[int], names: dict[int, str]) -> dict[int, Quoted]:
    query = select(turns.c.id, dialogues.c.name, *turns.c["position", "text", "intent_id"]).join_from(turns, dialogues)
    rows = connection.execute(query.where(turns.c.id.in_(inlined(sorted(turn_ids)))))
    return {id: Quoted(id, name, turn, text, names.get(label)) for id, name, turn, text, label in rows}
