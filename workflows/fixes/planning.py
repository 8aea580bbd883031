"""Makes the plan of fixes for a run."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from analysis.fixes.candidates import Evidence, Findings
from analysis.fixes.ranking import Tried, ranked_fixes
from analysis.fixes.trials import Trials
from db.data.datasets import Dataset
from db.data.intents import all_intents
from db.data.lexicons import digest_of, read_lexicons
from db.fixes.evidence import evidence_of
from db.fixes.records import Proposal, Source
from db.fixes.storing import NewFix, save_plan
from db.models.runs import Run
from db.queries.kinds import KINDS
from gisnn.data.corpus import NO_LABEL, TEST
from gisnn.messages import Message
from gisnn.progress import Progress, silent
from gisnn.text.keys import Ints
from workflows.diagnosis.evidence import Analysis
from workflows.models.scoring import score_missing


def make_plan(dataset: Dataset, run: Run, *, progress: Progress = silent) -> None:
    """Proposes fixes for the run's errors, tries each, and stores the plan. It builds on the stored analysis."""
    run = run if run.about.outside else score_missing(dataset, run)
    analysis, lexicons = Analysis.open(dataset), read_lexicons(dataset)
    kept = analysis.corpus.split != TEST
    trials, turn_ids = Trials(analysis.corpus.select(kept), lexicons), analysis.turn_ids[kept]
    ids = dict(zip(analysis.corpus.intents, analysis.intent_ids, strict=True))
    intent_ids = [ids[name] for name in trials.corpus.intents]
    rows = evidence_of(dataset, run, turn_ids[trials.labelled].tolist())
    evidence = _evidence(rows, turn_ids, intent_ids)
    if run.about.imported and (held_out := evidence.answered & trials.validation).any():
        evidence = replace(evidence, answered=held_out)  # It may have been trained on the others.
    archived = tuple(intent_ids.index(one.id) for one in all_intents(dataset) if one.archived and one.id in intent_ids)
    found, count = ranked_fixes(Findings(trials, evidence, archived), progress)
    source = Source(
        label_mark=analysis.label_mark,
        turn_mark=analysis.turn_mark,
        edit_mark=analysis.edit_mark,
        merged=run.merges,
        lexicon_digest=digest_of(lexicons),
        listed=sum(map(len, lexicons.values())),
        share=analysis.share,
        trials=count,
        own_model=not run.about.imported,
        own_errors=bool(evidence.answered.any()),
    )
    progress(1, Message("Storing the plan"))
    save_plan(dataset, run.id, source, [_new_fix(one, trials, turn_ids, intent_ids) for one in found])


def _evidence(rows: list[Any], turn_ids: Ints, intent_ids: list[int]) -> Evidence:
    row_of = {id: row for row, id in enumerate(turn_ids.tolist())}
    places, at = {id: place for place, id in enumerate(intent_ids)}, [row_of[row.id] for row in rows]

    def column(name: str) -> Any:
        values = np.full(len(turn_ids), None, object)
        values[at] = [getattr(row, name) for row in rows]
        return values

    def intents(name: str) -> Any:
        return np.array([places.get(id, NO_LABEL) for id in column(name)], np.int64)

    bits = np.array([value or 0 for value in column("kind_bits")], np.int64)
    return Evidence(
        kinds={name: bits >> place & 1 == 1 for place, name in enumerate(KINDS)},
        **{name: intents(name) for name in ("answer", "suggested", "word_intent")},
        **{name: column(name).astype(bool) for name in ("by_person", "reviewed")},
        answered=column("answer").astype(bool),
        **{name: column(name) for name in ("word", "name", "slot")},
    )


def _new_fix(tried: Tried, trials: Trials, turn_ids: Ints, intent_ids: list[int]) -> NewFix:
    def ids(places: Ints) -> list[Any]:
        return [None if place == NO_LABEL else intent_ids[place] for place in places.tolist()]

    fix, label = tried.candidate, trials.corpus.label
    measured = asdict(tried.forecast) if tried.forecast else {"trial": None}
    sizes = {"validation": trials.validation, "out_of_fold": trials.training}
    measured |= {name: int((tried.judges & split).sum()) for name, split in sizes.items()}
    fields: dict[str, Any] = {**fix.about, **measured, "action": fix.action, "ceiling": round(tried.ceiling, 4)}
    proposed = np.full(len(fix.work), NO_LABEL) if fix.proposed is None else fix.proposed
    return NewFix(
        [intent_ids[place] for place in fix.intents],
        Proposal(effort=fix.effort, intents=[trials.corpus.intents[place] for place in fix.intents], **fields),
        errors=list(zip(turn_ids[tried.errors].tolist(), ids(label[tried.errors]), strict=True)),
        work=list(zip(turn_ids[fix.work].tolist(), ids(label[fix.work]), ids(proposed), strict=True)),
    )
