"""Defines the command that checks a run or a model file, and fails a build."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

import gisnn
from commands.options import Commands, DatasetName, Db, Device, RunId, reads_files
from commands.printing import print_table, remark, write_file
from db.data.datasets import Dataset, dataset_named, listed_choices, renamed_intents
from db.models.runs import Run, chosen_run, require_served
from db.serving.paired import paired_answers, taught_validation
from gisnn import formats
from gisnn.dialogue import Dialogue
from gisnn.errors import InputError
from gisnn.formats import ReadOptions
from gisnn.messages import shortened
from workflows.models.runs import device_setting, model_of
from workflows.models.scoring import score_missing
from workflows.serving.cases import all_cases, as_dialogues
from workflows.serving.checking import Paired, Result, results_of
from workflows.serving.guard import ENOUGH_DIALOGUES
from workflows.serving.junit import Check, junit_xml
from workflows.workspace import existing_store

app = Commands()

_SHOWN = 20
_SPLIT_TITLES = {"val": "validation", "test": "test"}


@dataclass
class _Source:
    """A _Source finds the runs and model files that were named. It opens the workspace only if one is a run."""

    db: str | None
    name: str
    device: str | None

    @cached_property
    def dataset(self) -> Dataset:
        return dataset_named(existing_store(self.db), self.name)

    def named(self, name: str) -> Run | Path:
        if name == "served":
            return require_served(self.dataset)
        return chosen_run(self.dataset, int(name)) if name.isascii() and name.isdigit() else Path(name)

    def results(self, model: Run | Path, dialogues: Sequence[Dialogue]) -> list[Result]:
        if isinstance(model, Path):
            results = results_of(loaded := gisnn.load(model, device=device_setting(self.device)), dialogues)
            if unknown := {one.expected for one in results} - set(loaded.intents):
                remark(f"{model} lacks these intents, so it fails their cases: {listed_choices(unknown)}.")
            return results
        return results_of(model_of(self.dataset, model, self.device), dialogues, renamed_intents(self.dataset))

    def on_split(self, run: Run | Path, other: Run | Path, split: Literal["val", "test"]) -> Paired:
        if isinstance(run, Path) or isinstance(other, Path):
            raise InputError("A model file is scored on a FILE of labelled samples. Give one.")
        run, other = (score_missing(self.dataset, one, device=self.device) for one in (run, other))
        for one in {run.id: run, other.id: other}.values():
            if split == "val" and len(taught := taught_validation(self.dataset, one)):
                remark(f"Run {one.id} was trained on {len(taught):,} of the validation dialogues, which flatter it.")
        if not len((pair := Paired(*paired_answers(self.dataset, run, other, [split]))).own):
            raise InputError(f"Nothing was checked: the {_SPLIT_TITLES[split]} split has no scored, labelled sample.")
        return pair


@app.command()
@reads_files
def check(
    options: ReadOptions,
    file: Annotated[Path | None, Argument(help="Labelled samples. Default: the must-pass cases.")] = None,
    run: RunId = None,
    model: Annotated[Path | None, Option(metavar="FILE", help="Check this model file, and not a run.")] = None,
    against: Annotated[
        str | None, Option(metavar="ID", help="Fail if significantly worse than this run, model file, or 'served'.")
    ] = None,
    min_accuracy: Annotated[float | None, Option(min=0, max=1, metavar="X", help="Fail under this accuracy.")] = None,
    split: Annotated[Literal["val", "test"], Option(help="Without FILE, the split for those two.")] = "val",
    junit: Annotated[Path | None, Option(metavar="FILE", help="Also write the outcome as JUnit XML.")] = None,
    device: Device = None,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """Check a run or a model file, and exit with 1 if it fails.

    Every must-pass case has to pass. So does every labelled sample of FILE, unless --min-accuracy or --against says
    how good the model must be on them.
    """
    source, group = _Source(db, dataset, device), file.stem if file else dataset
    if junit and junit.suffix.lower() != ".xml":  # It is replaced unasked, so it must not be cases or a model.
        raise InputError(f"--junit writes XML, which {junit} would misname. Call it {junit.with_suffix('.xml')}.")
    try:
        if model and run is not None:
            raise InputError("Give --run or --model, not both.")
        checked = model or chosen_run(source.dataset, run)
        other = None if against is None else source.named(against)
        graded = other is not None or min_accuracy is not None
        dialogues = _read(file, options) if file else _must_pass(source, needed=not graded)
        results = source.results(checked, dialogues) if dialogues else []
        checks = [] if file and graded else [_case_check(one) for one in results]
        if graded and file:
            pair = Paired.of(results, source.results(other, dialogues) if other else results)
            checks += _graded(pair, f"samples of {file}", min_accuracy, other)
        elif graded:
            pair = source.on_split(checked, other or checked, split)
            checks += _graded(pair, f"{_SPLIT_TITLES[split]} samples", min_accuracy, other)
    except (InputError, OSError) as error:
        if junit:  # An earlier report must not stand for this check.
            write_file(junit, junit_xml("gisnn check", group, [Check("check", "error", str(error))]))
        raise
    _print(checked, results, checks[0 if file and graded else len(results) :], each_counts=not (file and graded))
    if junit:
        write_file(junit, junit_xml(f"gisnn check: {_title(checked)}", group, checks))
    if any(one.outcome != "passed" for one in checks):
        raise Exit(1)


def _read(file: Path, options: ReadOptions) -> list[Dialogue]:
    if file.suffix.lower() == ".safetensors":
        raise InputError(f"FILE holds the cases. Name a model file with --model {file}.")
    (reading := formats.read_file(file, options)).require_clean()
    samples = [turn for dialogue in reading.dialogues for turn in dialogue.turns if turn.is_sample]
    if (unlabelled := sum(turn.intent is None for turn in samples)) == len(samples):
        raise InputError(f"Nothing was checked: {file} has no labelled sample.")
    if unlabelled:
        remark(f"Samples without a label, which were not checked: {unlabelled:,}.")
    return reading.dialogues


def _must_pass(source: _Source, *, needed: bool) -> list[Dialogue]:
    if not (cases := all_cases(source.dataset)) and needed:
        raise InputError(
            f"Nothing was checked: the dataset {source.name!r} has no must-pass case. Add one with `gisnn case add`, "
            "or give a FILE, --min-accuracy or --against."
        )
    return as_dialogues(cases)


def _case_check(result: Result) -> Check:
    name = f"{result.name}, turn {len(result.turns) - 1}: {shortened(result.turns[-1].text)}"
    if result.passed:
        return Check(name, "passed", "")
    said = "\n".join(f"{turn.speaker}: {turn.text}" for turn in result.turns)
    return Check(name, "failure", f"Expected {result.expected}, got {result.answer}.", said)


def _graded(pair: Paired, samples: str, least: float | None, other: Run | Path | None) -> Iterator[Check]:
    accuracy, on = float(pair.own.mean()), f"on {len(pair.own):,} {samples}"
    if least is not None:
        enough = accuracy >= least
        said = f"Accuracy is {accuracy:.4f} {on}, which is {'not ' * enough}under {least:g}."
        yield Check("accuracy", "passed" if enough else "failure", said)
    if other:
        said = f"It is {'not ' * (not pair.is_worse)}significantly worse than {_title(other)}: {accuracy:.3f} against "
        said += f"{pair.theirs.mean():.3f} {on} ({pair.difference.p_text})."
        if not pair.is_worse and pair.dialogues < ENOUGH_DIALOGUES:
            said += " So few dialogues can hide a large fall."
        yield Check("comparison", "failure" if pair.is_worse else "passed", said)


def _print(checked: Run | Path, results: Sequence[Result], grades: Sequence[Check], *, each_counts: bool) -> None:
    print(f"Checked {_title(checked)}.")
    if failed := [one for one in results if not one.passed]:
        rows = [
            (one.name, len(one.turns) - 1, shortened(one.turns[-1].text), one.expected, one.answer, one.confidence)
            for one in failed[:_SHOWN]
        ]
        print_table(["id", "turn", "text", "expected", "answer", "confidence"], rows)
    if len(failed) > _SHOWN:
        print(f"... and {len(failed) - _SHOWN:,} more.")
    if results and each_counts:
        whole = f"{len(results):,}"
        print(
            f"FAILED: {len(failed):,} of {whole} cases fail." if failed else f"Passed: {whole} of {whole} cases pass."
        )
    for grade in grades:
        print(f"{'Passed' if grade.outcome == 'passed' else 'FAILED'}: {grade.message}")


def _title(model: Run | Path) -> str:
    return str(model) if isinstance(model, Path) else f"run {model.id}"
