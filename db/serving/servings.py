"""Changes the served run. Nothing else does, so a run that has only been saved never answers."""

from sqlalchemy import Connection, delete, insert

from db.data.datasets import Dataset
from db.models.predictions import set_about
from db.models.runs import Run, Serving, Verdict, run_row, serving_in
from db.schema.serving import servings, verdicts


def record_serving(dataset: Dataset, run: Run) -> None:
    """Serves the run at a person's request. The guard then measures from this run."""
    with dataset.store.write() as connection:
        now = serving_in(connection, dataset.id)
        if not now or now.run_id != run.id:
            set_about(connection, run.id, kept=True)
            went_back = now is not None and run.id < now.run_id
            _begin(connection, dataset, run.id, chosen=went_back or bool(run.about.outside), best_run=run.id)


def record_verdict(dataset: Dataset, run_id: int, verdict: Verdict, *, seen: Serving | None, best_run: int) -> bool:
    """Stores the verdict on a new run, and serves it unless it is held.

    The run was judged against what was `seen` to be served. If that has changed, this does nothing and gives False.
    """
    with dataset.store.write() as connection:
        if serving_in(connection, dataset.id) != seen:
            return False
        connection.execute(delete(verdicts).filter_by(run_id=run_row(connection, run_id).id))
        connection.execute(insert(verdicts).values(run_id=run_id, **vars(verdict)))
        if verdict.outcome != "held":
            _begin(connection, dataset, run_id, chosen=False, best_run=best_run)
    return True


def _begin(connection: Connection, dataset: Dataset, run_id: int, *, chosen: bool, best_run: int) -> None:
    row = {"run_id": run_row(connection, run_id).id, "chosen": chosen, "best_run": best_run}
    connection.execute(insert(servings).values(dataset_id=dataset.id, **row))
