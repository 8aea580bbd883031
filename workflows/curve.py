"""The learning curve."""

from db.datasets import Dataset
from gisnn.progress import Progress


def learning_curve(dataset: Dataset, *, progress: Progress) -> None:
    raise NotImplementedError
