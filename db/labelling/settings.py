"""Stores a dataset's labelling settings and its learning curve."""

from dataclasses import asdict, dataclass

from sqlalchemy import Table, delete, insert, select

from db.data.datasets import Dataset
from db.schema.labelling import curves, labelling_settings
from gisnn.dialogue import Split
from gisnn.errors import InputError

MAX_OPINIONS = 9
MAX_RETRAIN_EVERY = 100_000


@dataclass(frozen=True)
class Settings:
    overlap: int = 0  # the percentage of samples that several annotators label
    opinions: int = 2  # how many annotators those get
    retrain_every: int = 100  # labels; 0 is never

    def __post_init__(self) -> None:
        if not 0 <= self.overlap <= 100:
            raise InputError("The overlap is a percentage from 0 to 100, not {overlap}.", overlap=self.overlap)
        if not 2 <= self.opinions <= MAX_OPINIONS:
            raise InputError(
                "A sample in the overlap gets 2 to {most} annotators, not {count}.",
                most=MAX_OPINIONS,
                count=self.opinions,
            )
        if not 0 <= self.retrain_every <= MAX_RETRAIN_EVERY:
            raise InputError("Retrain every 1 to {most:,} labels, or give 0 for never.", most=MAX_RETRAIN_EVERY)


@dataclass(frozen=True)
class Curve:
    split: Split  # where accuracy was measured
    judged_on: int  # its labelled samples
    sizes: list[int]  # training labels
    accuracies: list[list[float]]  # for each size, one for each random draw of that many labels
    encoder: str | None = None  # the name of the one whose vectors the models had


def settings_of(dataset: Dataset) -> Settings:
    query = select(*labelling_settings.c[*Settings.__annotations__]).filter_by(dataset_id=dataset.id)
    return Settings(*next(iter(dataset.store.rows(query)), ()))


def save_settings(dataset: Dataset, settings: Settings) -> None:
    _replace(dataset, labelling_settings, asdict(settings))


def curve_of(dataset: Dataset) -> Curve | None:
    rows = dataset.store.rows(select(*curves.c[*Curve.__annotations__]).filter_by(dataset_id=dataset.id))
    return Curve(*rows[0]) if rows else None


def save_curve(dataset: Dataset, curve: Curve) -> None:
    _replace(dataset, curves, asdict(curve))


def _replace(dataset: Dataset, table: Table, values: dict) -> None:
    with dataset.store.write() as connection:
        connection.execute(delete(table).filter_by(dataset_id=dataset.id))
        connection.execute(insert(table).values(dataset_id=dataset.id, **values))
