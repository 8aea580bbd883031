"""Checks runs against a dataset's must-pass cases, and writes the cases as a file."""

from collections.abc import Sequence

from db.data.datasets import Dataset
from db.models.runs import Run
from db.queries.scans import remembered
from db.serving.cases import Case, add_sample_case, add_typed_case, all_cases, remove_case
from gisnn import formats
from gisnn.dialogue import Dialogue, Turn
from gisnn.errors import InputError
from gisnn.predictor import Predictor, predict_many
from workflows.models.runs import model_of
from workflows.serving.checking import Result, results_of

__all__ = ["Case", "add_sample_case", "add_typed_case", "all_cases", "remove_case"]


def as_dialogues(cases: Sequence[Case]) -> list[Dialogue]:
    return [Dialogue(case.turns, f"case-{case.id}", "test" if case.from_test else None) for case in cases]


def answer_of(model: Predictor, turns: Sequence[Turn]) -> str:
    return predict_many(model, [turns])[0].intent


@remembered
def case_results(dataset: Dataset, run: Run, device: str | None = None) -> dict[int, Result]:
    """Gives the run's answer to each case, by the case's id. With no case it loads no model."""
    cases = all_cases(dataset)
    results = results_of(model_of(dataset, run, device), as_dialogues(cases)) if cases else []
    return {case.id: result for case, result in zip(cases, results, strict=True)}


def export_cases(dataset: Dataset, format: str = "native") -> formats.Written:
    dataset.store.require("admin")
    if not (cases := all_cases(dataset)):
        raise InputError("The dataset {name!r} has no must-pass case.", name=dataset.name)
    return formats.write(as_dialogues(cases), format)
