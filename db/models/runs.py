"""Reads runs. A run is a model that has been added to a dataset, with its predictions."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, func, select

from db.data.datasets import Dataset, names_in
from db.models.about import About, EvidenceState, Marks, record_from
from db.models.allowances import capabilities_here
from db.models.weights import file_of
from db.queries.expressions import unindexed
from db.queries.spans import stands
from db.schema.data import labels, turns
from db.schema.evidence import analyses
from db.schema.runs import edits, predictions, runs
from db.schema.serving import servings, verdicts
from db.schema.spans import span_log
from db.workspace.store import Store
from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.predictor import Capabilities
from gisnn.recipes import RECIPES, TABLE_4

Outcome = Literal["passed", "unproven", "held"]
"""A new run was served, or was served though validation had too little to judge it by, or was held back."""


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str


@dataclass(frozen=True)
class Serving:
    """A Serving says which run the API answers with, and how that came about."""

    run_id: int
    chosen: bool  # whether a person went back to it, or asked for an outside model
    since: datetime
    best_run: int  # on validation, of those served since a person last asked for one; it may have been deleted
    way_back: int | None  # the last other run that was served


@dataclass(frozen=True)
class Run:
    """A Run is as it was when it was read. Its last three fields say what its dataset had at that moment."""

    id: int
    model: str
    active: bool
    intent_ids: list[int]
    label_mark: int
    turn_mark: int
    created_at: datetime
    capabilities: Capabilities
    about: About
    evidence: EvidenceState
    edit_mark: int
    served: bool

    @property
    def title(self) -> str:
        return RECIPES[self.model].title if self.model in RECIPES else self.model

    @property
    def encoder_title(self) -> str | None:
        """Names the run's pretrained encoder, and says whether training changed it."""
        if not (encoder := self.about.encoder):
            return None
        if self.about.fine_tuned:
            return Message("{name}, fine-tuned", name=encoder["name"])
        return Message("{name}, frozen", name=encoder["name"])

    @property
    def brought_intents(self) -> list[int]:
        """Gives the ids of the intents that came with an imported model. With no record, any may have."""
        recorded = self.about.brought_intents
        return self.intent_ids if recorded is None and self.about.imported else recorded or []

    @property
    def merges(self) -> int:
        """Counts the model's outputs that have been merged into another of them."""
        return len(self.intent_ids) - len(set(self.intent_ids))

    @property
    def merged_since_scoring(self) -> bool:
        """Says whether outputs were merged since scoring. They add up, so the stored answers may be out of date.

        An outside model's answer stays its own after a merge.
        """
        return not self.about.outside and self.about.scored_merges != self.merges

    @property
    def marks(self) -> Marks:
        return Marks(self.turn_mark, self.edit_mark, self.merges)

    @property
    def is_analysed(self) -> bool:
        """Says whether the run has an analysis of its own, with no sample scored, edited or merged since."""
        return self.about.analysed == self.marks

    @property
    def slices(self) -> About | EvidenceState:
        """Gives the record that has its weak slices: its own or, until a run of ours is analysed, the dataset's."""
        return self.evidence if self.about.weak_slices is None and not self.about.outside else self.about


def all_runs(dataset: Dataset) -> list[Run]:
    """Gives the dataset's runs, the newest first."""
    with dataset.store.read() as connection:
        return runs_in(connection, dataset.id)


def runs_in(connection: Connection, dataset_id: int) -> list[Run]:
    last_edit = select(func.coalesce(func.max(edits.c.id), 0)).filter_by(dataset_id=dataset_id).scalar_subquery()
    state = select(analyses.c.state).filter_by(dataset_id=dataset_id).scalar_subquery()
    served = select(servings.c.run_id).filter_by(dataset_id=dataset_id).order_by(servings.c.id.desc()).limit(1)
    of_dataset = (state, last_edit, runs.c.id.is_not_distinct_from(served.scalar_subquery()))
    query = select(*runs.c[*list(Run.__annotations__)[:-3]], *of_dataset).filter_by(dataset_id=dataset_id)
    found = []
    for *own, can, known, evidence, edit, is_served in connection.execute(query.order_by(runs.c.id.desc())).all():
        about = record_from(About, known)
        here = capabilities_here(connection, record_from(Capabilities, can), about)
        found.append(Run(*own, here, about, record_from(EvidenceState, evidence), edit, is_served))  # type: ignore[call-arg]
    return found


def active_run(dataset: Dataset) -> Run | None:
    return next((run for run in all_runs(dataset) if run.active), None)


def served_run(dataset: Dataset) -> Run | None:
    """Gives the run that the API answers with. There is none until the guard or a person has served one."""
    return next((run for run in all_runs(dataset) if run.served), None)


def require_served(dataset: Dataset) -> Run:
    if run := served_run(dataset):
        return run
    chosen_run(dataset)  # It says so if there is no run at all.
    raise InputError("The dataset {name!r} serves no run. Serve one with `gisnn model serve ID`.", name=dataset.name)


def serving_of(dataset: Dataset) -> Serving | None:
    with dataset.store.read() as connection:
        return serving_in(connection, dataset.id)


def serving_in(connection: Connection, dataset_id: int) -> Serving | None:
    latest = select(servings).filter_by(dataset_id=dataset_id).order_by(servings.c.id.desc()).limit(1)
    if not (last := connection.execute(latest).first()):
        return None
    before = connection.execute(latest.where(servings.c.run_id != last.run_id)).first()
    return Serving(last.run_id, last.chosen, last.created_at, last.best_run, before.run_id if before else None)


def needed_for_serving(connection: Connection, dataset_id: int) -> set[int]:
    """Gives the runs that no tidying may remove: the served one, the way back, and the best that the guard knows."""
    now = serving_in(connection, dataset_id)
    return {id for id in (now.run_id, now.way_back, now.best_run) if id} if now else set()


def require_unserved(connection: Connection, dataset_id: int, run_id: int) -> None:
    if (now := serving_in(connection, dataset_id)) and now.run_id == run_id:
        if run_row(connection, run_id).active:
            raise InputError(
                "Run {run} is the active one, and is served. Activate and serve another first.", run=run_id
            )
        raise InputError("Run {run} is the served one. Serve another before you delete it.", run=run_id)


def verdicts_of(dataset: Dataset) -> dict[int, Verdict]:
    """Gives what the guard decided about each run that it has judged, by the run's id."""
    query = select(verdicts).join(runs).where(runs.c.dataset_id == dataset.id)
    return {run_id: Verdict(*verdict) for run_id, *verdict in dataset.store.rows(query)}


def chosen_run(dataset: Dataset, run_id: int | None = None) -> Run:
    """Gives that run, or by default the active one."""
    known, name = all_runs(dataset), dataset.name
    if run := next((run for run in known if run.id == run_id or (run_id is None and run.active)), None):
        return run
    if not known:
        raise InputError("The dataset {dataset!r} has no model yet. Train one with `gisnn train`.", dataset=name)
    ids = ", ".join(str(run.id) for run in known)
    raise InputError("The dataset {name!r} has no run {run}. Choose from: {ids}.", name=name, run=run_id, ids=ids)


def previous_run(dataset: Dataset, run: Run) -> Run | None:
    """Gives the run that this one is compared with by default.

    That is the run that it continued, or the last of its model, or the last that was not trained only for Table 4.
    """

    def distance(other: Run) -> tuple[bool, ...]:
        return other.id != run.about.continued_from, other.model != run.model, other.model in TABLE_4

    return min((other for other in all_runs(dataset) if other.id < run.id), key=distance, default=None)


def model_file(store: Store, run_id: int, start: int = 0, end: int | None = None) -> bytes:
    with store.read() as connection:
        return _found(file_of(connection, run_id, start, end), run_id)


def run_row(connection: Connection, run_id: int) -> Any:
    """Gives the run as it is stored now, which may differ from a `Run` that was read earlier."""
    return _found(connection.execute(select(runs).filter_by(id=run_id)).first(), run_id)


def _found(stored: Any, run_id: int) -> Any:
    if stored is None:
        raise InputError("Run {run} has been deleted meanwhile.", run=run_id)
    return stored


def run_intents(dataset: Dataset, run: Run) -> list[str]:
    """Gives today's names for the model's outputs."""
    with dataset.store.read() as connection:
        names = names_in(connection, dataset.id)
        return [names[id] for id in run_row(connection, run.id).intent_ids]


def changed_since(dataset: Dataset, run: Run) -> dict[int, str]:
    """Gives the split of each turn whose label or spans are not those that the run saw, by turn id."""
    own = (predictions.c.run_id == run.id) & (predictions.c.turn_id == turns.c.id)
    query = (
        select(turns.c.id, turns.c.split)
        .outerjoin(predictions, own)
        .where(turns.c.id.in_(select(labels.c.turn_id).where(labels.c.id > run.label_mark)))
        .where(unindexed(turns.c.dataset_id) == dataset.id)
        .where(turns.c.intent_id.is_distinct_from(predictions.c.seen_intent_id))
    )
    respanned = select(turns.c.id, turns.c.split).join(span_log).where(unindexed(turns.c.dataset_id) == dataset.id)
    respanned = respanned.where(span_log.c.id > run.about.span_mark, span_log.c.source != "repeat", stands)
    return dict([*dataset.store.rows(query), *dataset.store.rows(respanned)])
