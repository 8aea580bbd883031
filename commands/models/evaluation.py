"""Defines the command that scores a run, and the remarks on scores that other commands print too."""

from typing import Annotated, Any

from typer import Option

from analysis.scores.intervals import wilson
from commands.filtering import known_key
from commands.options import Commands, Device, Json, RunId
from commands.printing import print_json, print_table, remark
from db.data.datasets import Dataset
from db.models.runs import Run, chosen_run
from db.queries.filtering import Filter
from db.queries.freshness import needs_scoring
from db.search.groups import Period, grouping
from gisnn.dialogue import Split
from gisnn.errors import InputError
from workflows.models.repeats import repeats_of
from workflows.models.scoring import evaluation, is_measured, measure, score_if_answered
from workflows.outside.remarks import coverage_remarks

app = Commands()


@app.command()
def evaluate(
    dataset: Dataset,
    json: Json = False,
    split: Annotated[Split, Option(help="The split to score.")] = "test",
    by: Annotated[str | None, Option(metavar="KEY", help="Also score each value of this metadata key.")] = None,
    period: Annotated[Period | None, Option(help="How --by groups dates. Default: by their span.")] = None,
    run: RunId = None,
    device: Device = None,
) -> None:
    """Score a run against the current labels, and against the imported ones."""
    if period and by is None:
        raise InputError("--period groups the dates of a metadata key. Name that with --by.")
    key, chosen = None if by is None else known_key(dataset, by), chosen_run(dataset, run)
    result = evaluation(dataset, refreshed(dataset, chosen, device), split)
    for sentence in coverage_remarks(dataset, chosen_run(dataset, chosen.id), split):
        remark(sentence)
    groups = _by_metadata(dataset, chosen_run(dataset, chosen.id), split, key, period) if key else []
    if json:
        print_json([result | ({"by_metadata": groups} if key else {})])
        return
    keys = ["n", "accuracy", "macro_f1", "weighted_f1", "ece"]
    versions = {"current": result, "imported": result["against_imported"]}
    print_table(["labels", *keys], [(name, *map(scores.get, keys)) for name, scores in versions.items() if scores])
    if "by_slot" in result:
        by_slot = [(slot, *scores.values()) for slot, scores in result["by_slot"].items()]
        whole = [result[f"slot_{key}"] for key in ("n", "precision", "recall", "f1")]
        print()
        print_table(["slot", "spans", "precision", "recall", "f1"], [("(all)", *whole), *by_slot])
        print(f"\n{slot_summary(result)}")
    elif chosen.capabilities.slots:
        remark("There are no slot scores. They take annotated samples outside the training split.")
    if key:
        print()
        rows = [(_title(one), one["n"], one["wrong"], one["accuracy"], *one["interval"]) for one in groups]
        print_table([key, "n", "wrong", "accuracy", "95% from", "to"], rows)
    if split == "test":
        remark_repeats(dataset, chosen)
    elif split == "train" and not chosen.about.imported:
        remark("The run learned these labels, so this flatters it. `gisnn errors` judges them out of fold.")
    elif split == "train" and chosen.about.outside:
        remark("These are its own answers. If it was trained on these samples, this flatters it.")


def _by_metadata(dataset: Dataset, run: Run, split: Split, key: str, period: Period | None) -> list[dict[str, Any]]:
    """Gives each group's `value`, which is null where there is none, or its `range`, and its scores."""
    found = grouping(dataset, run, Filter(splits=(split,)), key, period, most=None)
    if period and not found.period:
        remark(f"The values of {key!r} are not dates, so --period does nothing.")
    if split == "train":
        remark(f"The scores by {key!r} are out of fold, and leave out what `gisnn errors` has not analysed.")
    lines = []
    for group in found.groups:
        filter, size, wrong = group.filter, group.counted.samples, group.counted.wrong
        named = {"range": filter.meta_range[1:]} if filter.meta_range else {"value": next(iter(filter.meta[1:]), None)}
        scores = {"accuracy": 1 - wrong / size, "interval": wilson(size - wrong, size)}
        lines.append(named | {"n": size, "wrong": wrong} | scores)
    return lines


def _title(group: dict[str, Any]) -> str:
    return "..".join(dict.fromkeys(group["range"])) if "range" in group else group["value"] or "(no value)"


def slot_summary(scores: dict[str, Any]) -> str:
    f1, frames = ("none" if scores[key] is None else f"{scores[key]:.3f}" for key in ("slot_f1", "frame_accuracy"))
    size = scores["slot_samples"]
    return f"Slot F1 {f1} and frame accuracy {frames}, on {size:,} annotated {'sample' if size == 1 else 'samples'}."


def remark_repeats(dataset: Dataset, run: Run) -> None:
    if repeats := repeats_of(dataset, run):
        remark(repeats.sentence())


def refreshed(dataset: Dataset, run: Run, device: str | None) -> Run:
    """Gives the run with its answers brought up to date. If that takes its model, it is measured again too."""
    if needs_scoring(dataset, run) and not is_measured(dataset, run := score_if_answered(dataset, run, remark, device)):
        measure(dataset, run, device)
    return chosen_run(dataset, run.id)
