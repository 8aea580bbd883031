"""Makes the plan of fixes for a run."""

from db.data.datasets import Dataset
from db.models.runs import Run
from gisnn.progress import Progress, silent


def make_plan(dataset: Dataset, run: Run, *, progress: Progress = silent) -> None:
    """Proposes fixes for the run's errors, tries each, and stores the plan."""
