"""Deletes a dataset."""

from sqlalchemy import delete

from db.data.datasets import Dataset
from db.encoders.files import drop_unused
from db.importing.audio import drop_unused_clips
from db.models.allowances import disallow
from db.models.runs import runs_in
from db.schema.data import datasets, turns
from db.workspace.jobs import require_idle


def delete_dataset(dataset: Dataset) -> None:
    """Deletes the dataset with its dialogues, labels and runs, and the clips, encoders and tokens that only it used."""
    with dataset.store.write() as connection:
        require_idle(dataset.store, connection, dataset.id)
        for run in runs_in(connection, dataset.id):
            if run.about.outside:
                disallow(connection, run.about.outside)
        # The turns go first, or each intent that goes would have them all searched for its uses.
        connection.execute(delete(turns).filter_by(dataset_id=dataset.id))
        connection.execute(delete(datasets).filter_by(id=dataset.id))
        drop_unused(connection)
        drop_unused_clips(connection)
