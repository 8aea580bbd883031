"""Defines the command that scores a run, and the remarks on scores that other commands print too."""

from typing import Annotated, Any

from typer import Option

from commands.options import Commands, Device, Json, RunId
from commands.printing import print_json, print_table, remark
from db.data.datasets import Dataset
from db.models.runs import Run, chosen_run
from db.queries.freshness import needs_scoring
from gisnn.dialogue import Split
from workflows.models.repeats import repeats_of
from workflows.models.scoring import evaluation, is_measured, measure, score_if_answered
from workflows.outside.remarks import coverage_remarks

app = Commands()


@app.command()
def evaluate(
    dataset: Dataset,
    json: Json = False,
    split: Annotated[Split, Option(help="The split to score.")] = "test",
    run: RunId = None,
    device: Device = None,
) -> None:
    """Score a run against the current labels, and against the imported ones."""
    chosen = chosen_run(dataset, run)
    result = evaluation(dataset, refreshed(dataset, chosen, device), split)
    for sentence in coverage_remarks(dataset, chosen_run(dataset, chosen.id), split):
        remark(sentence)
    if json:
        print_json([result])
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
    if split == "test":
        remark_repeats(dataset, chosen)
    elif split == "train" and not chosen.about.imported:
        remark("The run learned these labels, so this flatters it. `gisnn errors` judges them out of fold.")
    elif split == "train" and chosen.about.outside:
        remark("These are its own answers. If it was trained on these samples, this flatters it.")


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
