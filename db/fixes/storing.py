"""Stores a plan in place of the one before it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import delete, exists, insert, select

from db.data.datasets import Dataset
from db.fixes.progress import work_in
from db.fixes.records import Proposal, Source, fixes_in
from db.queries.expressions import parts
from db.schema.data import turns
from db.schema.fixes import fix_samples, fixes, plans


@dataclass(frozen=True)
class NewFix:
    intent_ids: list[int]
    proposal: Proposal
    errors: Sequence[tuple[int, int]]  # each turn's id and its label's
    work: Sequence[tuple[int, int | None, int | None]]  # each turn's id, its label's, and that of the label to give


def save_plan(dataset: Dataset, run_id: int, source: Source, found: Sequence[NewFix]) -> None:
    """Stores the fixes, which come the best first. Of earlier plans, only the fixes that were taken up stay."""
    with dataset.store.write() as connection:
        work = work_in(connection, dataset.id)
        known = fixes_in(connection, dataset.id)
        idle = [fix.id for fix in known if work[fix.id].done < _least_work(fix.proposal) and not fix.applied_at]
        connection.execute(delete(fixes).where(fixes.c.id.in_(idle)))
        used = exists().where(fixes.c.plan_id == plans.c.id)
        connection.execute(delete(plans).filter_by(dataset_id=dataset.id).where(~used))
        plan = insert(plans).values(dataset_id=dataset.id, run_id=run_id, made_from=asdict(source))
        plan_id = connection.execute(plan.returning(plans.c.id)).scalar_one()
        for fix in found:
            row = {"plan_id": plan_id, "intent_ids": fix.intent_ids, "proposal": asdict(fix.proposal)}
            id = connection.execute(insert(fixes).values(row).returning(fixes.c.id)).scalar_one()
            rows: list[tuple] = [(id, False, turn, label, None) for turn, label in fix.errors]
            rows += [(id, True, *sample) for sample in fix.work]
            for part in parts(rows):
                asked = select(turns.c.id).where(turns.c.id.in_({row[2] for row in part}))
                there = set(connection.scalars(asked))  # an import may have been undone meanwhile
                kept = [row for row in part if row[2] in there]
                dataset.store.backend.insert_rows(connection, fix_samples, fix_samples.c.keys(), kept)


def _least_work(proposal: Proposal) -> float:
    """Any import brings a few examples of every sort, which does not take up the fixes that ask for them."""
    return proposal.effort / 2 if proposal.action in ("add_examples", "add_counter_examples") else 1
