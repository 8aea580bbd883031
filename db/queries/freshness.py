"""Keeps one rule for all that is derived from the data: after a change it is refreshed, or shown as out of date.

- Scores, kinds, counts and lists are computed from today's labels, and refer to intents by id. So they follow a label,
  an undo or a rename at once.
- A run's answers depend on the texts, and on which of its outputs are one intent. An edit deletes the answers that it
  touches, and a merge marks them all. `workflows.models.scoring.score_missing` then makes them again.
- Nearest samples and duplicates are found for new and edited samples by `refresh_likeness`.
- An edit deletes the evidence that it touches. Doubts, causes and out-of-fold answers are refreshed when the Errors
  page or a command needs them, which trains no network.
- The fold networks take as long as a few trainings, so after the first time they wait to be asked for.

Each stored part keeps the marks of the data that it was made from. Work that was under way during an edit stores
nothing about that dialogue. `lag_of` says what is behind, for the pages and the commands to show.
"""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, Connection, func, select

from db.data.datasets import Dataset, intent_topics
from db.data.lexicons import digest_of, read_lexicons
from db.labelling.labels import stated_intent_id
from db.models.about import EvidenceState, record_from
from db.models.edits import edited_since
from db.models.runs import Run
from db.queries import kinds
from db.queries.expressions import truncated, unindexed
from db.queries.scans import grouped, joined, outlasting_labels, remembered, scan, unscored, unscored_after
from db.schema.data import labels, turns
from db.schema.evidence import analyses, evidence
from db.schema.runs import edits, predictions
from db.schema.spans import span_log

_p, _e = predictions.c, evidence.c

AnalysisState = Literal["none", "inherited", "outdated", "current"]
Stage = Literal["none", "first", "refined"]


@dataclass(frozen=True)
class Lag:
    """A Lag says how far what is stored for a run is behind the data."""

    unscored: int  # samples that have no answer yet
    merged: bool  # whether the answers are from before a merge of intents
    unjudged: int  # samples that the run learned and that no figure counts, since they have no out-of-fold answer
    analysis: AnalysisState


def needs_scoring(dataset: Dataset, run: Run) -> bool:
    return run.capabilities.callable and (run.merged_since_scoring or unscored_after(dataset, run) is not None)


def evidence_state(connection: Connection, dataset_id: int) -> EvidenceState:
    return record_from(EvidenceState, connection.scalar(select(analyses.c.state).filter_by(dataset_id=dataset_id)))


def needs_likeness(dataset: Dataset, run: Run) -> bool:
    """Says whether samples may have been added or edited since their nearest samples were found."""
    found, last = run.evidence, run.turn_mark if run.capabilities.callable else _last_turn(dataset)
    return found.turn_mark is not None and (last > found.turn_mark or run.edit_mark != found.edit_mark)


def stage_of(run: Run) -> Stage:
    """Says what the evidence on show comes from: the linear models first, and refined, the fold networks too."""
    return "none" if not run.evidence.cross_validated else "refined" if run.evidence.refined else "first"


def needs_networks(run: Run) -> bool:
    """Says whether the fold networks have yet to be trained, or the data has moved too far from what they learned."""
    return run.evidence.trained_label_mark is None


def needs_refresh(dataset: Dataset, run: Run) -> bool:
    """Says whether the doubts and causes lag behind the data, or the run has yet to get its out-of-fold answers."""
    found, marks = run.evidence, [_last_turn(dataset), run.edit_mark, run.merges]
    if found.answered_marks != marks or not (run.is_analysed or found.run == run.id):
        return True
    return bool(relabelled(dataset, run)) or _names_changed(dataset, run)


def lists_digest(dataset: Dataset) -> int:
    """Gives a checksum of the name lists and the intents' topics, which the causes depend on."""
    return digest_of(read_lexicons(dataset)) ^ digest_of(
        {name: [topic] for name, topic in intent_topics(dataset).items()}
    )


def lag_of(dataset: Dataset, run: Run) -> Lag:
    waiting, own = _unscored_count(dataset, run) if run.capabilities.callable else 0, run.about.analysed
    state: AnalysisState = "none"
    if own or run.evidence.run == run.id:
        state = "current" if run.is_analysed and not waiting else "outdated"
    elif run.evidence.cross_validated:
        state = "inherited"
    whole = state == "current" and own and own.share == 1
    return Lag(waiting, run.merged_since_scoring, 0 if whole else _unjudged(dataset, run), state)


def without_likeness(dataset: Dataset) -> tuple[list[int], dict[str, int]]:
    """Gives the samples that were added or edited since the nearest samples were last found, and today's marks."""
    query = joined(dataset, None, turns.c.id).where(_e.familiarity.is_(None))
    with dataset.store.read() as connection:
        state = evidence_state(connection, dataset.id)
        changes = (turns.c.id > (state.turn_mark or 0), turns.c.id.in_(edited_since(dataset.id, state.edit_mark)))
        marks = {
            name: connection.scalar(select(func.max(table.c.id)).filter_by(dataset_id=dataset.id)) or 0
            for name, table in (("turn_mark", turns), ("edit_mark", edits))
        }
        return sorted({id for change in changes for id in connection.scalars(query.where(change))}), marks


def labels_seen(dataset: Dataset, run: Run, *where: ColumnElement[bool]) -> dict[int, int]:
    """Gives the intent id that each of these turns had when the run was trained, by turn id, as the log tells it.

    A run that scores an edited sample again has still learned its label.
    """
    later = labels.alias("later")
    undone = select(later.c.id).where(later.c.turn_id == labels.c.turn_id, later.c.undoes == labels.c.id)
    query = select(labels.c.turn_id, stated_intent_id).join_from(turns, labels)
    query = query.where(turns.c.dataset_id == dataset.id, *where, labels.c.id <= run.label_mark)
    query = query.where(labels.c.undoes.is_(None), ~undone.where(later.c.id <= run.label_mark).exists())
    return dict(dataset.store.rows(query.order_by(labels.c.source == "person", labels.c.id)))


def gate_spread(dataset: Dataset, run: Run, bins: int) -> list[int]:
    """Counts the run's stored gate values in equal bins from 0 to 1."""
    sizes = [0] * bins
    for place, size in grouped(dataset, run, [truncated(_p.gate * bins)], _p.gate.is_not(None)):
        sizes[min(place, bins - 1)] += size
    return sizes


@remembered
def _last_turn(dataset: Dataset) -> int:
    return dataset.store.scalar(select(func.max(turns.c.id)).filter_by(dataset_id=dataset.id)) or 0


@remembered
def _names_changed(dataset: Dataset, run: Run) -> bool:
    later = select(span_log.c.id).join(turns).where(span_log.c.id > run.evidence.span_mark)
    respanned = dataset.store.scalar(later.where(unindexed(turns.c.dataset_id) == dataset.id).limit(1))
    return respanned is not None or run.evidence.lexicon_digest != lists_digest(dataset)


@remembered
def _unscored_count(dataset: Dataset, run: Run) -> int:
    if (after := unscored_after(dataset, run)) is None:
        return 0
    return dataset.store.scalar(select(func.count()).where(unscored(dataset.id, run.id, after)))


@outlasting_labels
def _unjudged(dataset: Dataset, run: Run) -> int:
    parts = scan(dataset, run, select(func.count()).where(kinds.learned, kinds.judged.is_(None)))
    return sum(size for (size,) in parts)


@remembered
def relabelled(dataset: Dataset, run: Run) -> int:
    """Counts the labels that have changed since the doubts were worked out, which weigh each sample's neighbours."""
    touched = turns.c.id.in_(select(labels.c.turn_id).where(labels.c.id > (run.evidence.label_mark or 0)))
    changed = _e.suggested_intent_id.is_not(None) & turns.c.intent_id.is_distinct_from(_e.judged_intent_id)
    return dataset.store.scalar(joined(dataset, run, func.count()).where(touched, changed))
