"""Defines the commands that say where a run goes wrong, and why."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from commands.filtering import Meta, MetaMissing, MetaRange, by_metadata
from commands.options import Commands, Device, Json, Overwrite, RunId
from commands.printing import (
    print_json,
    print_table,
    remark,
    require_free,
    require_other_file,
    showing_progress,
    write_file,
)
from db.causes.reasons import Why, why
from db.causes.unexplained import patterns
from db.data.datasets import Dataset, intent_names
from db.models import runs
from db.models.runs import Run, chosen_run
from db.queries import counts, samples
from db.queries.filtering import Filter
from db.queries.freshness import lag_of
from gisnn.errors import InputError
from gisnn.messages import shortened
from workflows import jobs
from workflows.diagnosis.analysis import analyse, is_complete, outdate
from workflows.diagnosis.table_4 import Error, lacks_table_4, train_table_4, with_models
from workflows.models.scoring import score_if_answered
from workflows.models.training import train_run
from workflows.outside.remarks import coverage_remarks

_REPORT_START = re.compile(rb'\s*<!doctype html>\s*<html lang="[\w-]+" class="g-report">')

app = Commands()
Again = Annotated[bool, Option("--again", help="Analyse afresh, from today's labels.")]
Table4 = Annotated[bool, Option("--table-4", help="Also train the paper's four models, whose answers --json gives.")]

_SUSPECTS_SHOWN = 50


@app.command()
def errors(
    dataset: Dataset,
    json: Json = False,
    again: Again = False,
    table_4: Table4 = False,
    meta: Meta = None,
    meta_range: MetaRange = None,
    meta_missing: MetaMissing = None,
    run: RunId = None,
    device: Device = None,
) -> None:
    """List the errors with the evidence for their causes, and rank the causes. Analyses the run if need be."""
    scope = by_metadata(dataset, Filter(), meta, meta_range, meta_missing)
    chosen = analysed_run(dataset, run, device, again=again, table_4=table_4)
    found = samples.wrong_or_of_a_kind(dataset, chosen) if json else samples.find(dataset, chosen, Filter("wrong"))
    if scope.narrowing:
        within = set(samples.listed_ids(dataset, chosen, scope, "file"))
        found = [one for one in found if one.turn_id in within]
    told = why(dataset, chosen, found)
    found = [one for one in found if one.turn_id in told]
    if json:
        print_json(_line(error, told[error.sample.turn_id]) for error in with_models(dataset, chosen, found))
        return
    rows = []
    for one in found:
        reasons = " ".join(reason.sentence for reason in told[one.turn_id].reasons if one.kinds)
        kinds, text = ", ".join(one.causes), shortened(one.text)
        rows.append([one.dialogue, one.turn, one.split, one.label, one.predicted, kinds, text, reasons])
    print_table(["dialogue", "turn", "split", "label", "predicted", "kinds", "text", "evidence"], rows, ragged=True)
    _print_causes(dataset, chosen, scope)
    if unjudged := lag_of(dataset, chosen).unjudged:
        remark(f"Training samples outside the analysis, which count as neither right nor wrong: {unjudged:,}.")


def _line(error: Error, told: Why) -> dict[str, object]:
    sample = error.sample
    return {
        "id": sample.dialogue,
        "turn": sample.turn,
        "split": sample.split,
        "label": sample.label,
        "predicted": sample.predicted,
        "out_of_fold": sample.learned,
        "kinds": sample.kinds,
        "models": error.models,
        "text": sample.text,
        "without_history": told.facts.alone,
        "mended": sample.mended if "sound_alike" in sample.kinds else None,
        "history": told.facts.history,
        "evidence": {one.kind: {"sentence": one.sentence} | one.evidence for one in told.reasons if sample.kinds},
    }


def _print_causes(dataset: Dataset, run: Run, scope: Filter) -> None:
    """Prints each cause's share among errors beside its share among right answers, and the unexplained by pattern."""
    whole, causes = counts.by_cause(dataset, run, scope)
    rows = []
    for name, one in causes.items():
        shares = one.wrong / max(whole.wrong, 1), (one.samples - one.wrong) / max(whole.samples - whole.wrong, 1)
        rows.append([name, one.samples, one.wrong, one.wrong / max(whole.samples, 1), *shares])
    print()
    header = ["cause, in all splits", "samples", "wrong", "accuracy lost", "share of errors", "share of right answers"]
    print_table(header, [row for row in rows if row[1]])
    if groups := patterns(dataset, run, scope):
        names = intent_names(dataset)
        print()
        print_table(
            ["unexplained: label", "predicted", "characters", "phrase", "wrong"],
            [
                [names[one.labels[0]], names[one.predicted[0]], " to ".join(map(str, one.length)), one.phrase, size]
                for one, size in groups
            ],
        )


@app.command()
def suspects(
    dataset: Dataset, json: Json = False, again: Again = False, run: RunId = None, device: Device = None
) -> None:
    """List the labelled samples, the likeliest wrong label first. Trains the models that this lacks."""
    chosen = analysed_run(dataset, run, device, again=again)
    lines = [
        {"id": one.dialogue, "turn": one.turn, "label": one.label, "suggested": one.suggested, "score": one.doubt}
        | {"split": one.split, "text": one.text}
        for one in samples.by_doubt(dataset, chosen, None if json else _SUSPECTS_SHOWN)
    ]
    if json:
        print_json(lines)
    else:
        print_table(list(lines[0]), [list(line.values()) for line in lines])
        remark(f"These are the first {len(lines)}. --json lists them all.")


def analysed_run(
    dataset: Dataset, run_id: int | None, device: str | None, *, again: bool = False, table_4: bool = False
) -> Run:
    """Gives the run with its analysis complete. Without any run, it trains one first."""
    if run_id is None and not runs.all_runs(dataset):
        with showing_progress() as shown, jobs.in_this_process(dataset, "train", shown, model="default") as progress:
            train_run(dataset, device=device, progress=progress)
    run = score_if_answered(dataset, chosen_run(dataset, run_id), remark, device)
    for sentence in coverage_remarks(dataset, run):
        remark(sentence)
    run = outdate(dataset, run) if again else run
    if not is_complete(dataset, run):
        with showing_progress() as shown, jobs.in_this_process(dataset, "analyse", shown, run=run.id) as progress:
            run = chosen_run(dataset, run.id)  # an earlier job may have done the work meanwhile
            run = analyse(dataset, run, device=device, progress=progress)
    if table_4 and lacks_table_4(dataset, run):
        with showing_progress() as shown, jobs.in_this_process(dataset, "table_4", shown, run=run.id) as progress:
            train_table_4(dataset, run, device=device, progress=progress)
    return run


@app.command()
def report(
    dataset: Dataset,
    file: Path,
    language: Annotated[str | None, Option(help="en or zh. Default: the system's.")] = None,
    against: Annotated[int | None, Option(metavar="ID", help="The run to compare with. Default: the previous.")] = None,
    run: RunId = None,
    overwrite: Overwrite = False,
) -> None:
    """Write one offline HTML page: scores, error kinds, what changed since the previous run, and the stories."""
    from drawing.language import LANGUAGES, for_locale
    from workflows.demo import report as reporting
    from workflows.demo.demo_run import DemoRun

    spoken = for_locale(language or os.environ.get("LC_ALL") or os.environ.get("LANG"))
    if language and not language.lower().startswith(spoken):
        raise InputError(f"There is no language {language!r}. Choose from: {', '.join(LANGUAGES)}.")
    require_other_file(file, dataset.store)
    require_free(file, overwrite=overwrite or _may_be_rewritten(file))
    chosen = chosen_run(dataset, run)
    other = None if against is None else chosen_run(dataset, against)
    write_file(file, reporting.report(DemoRun(dataset, chosen), spoken, against=other), dataset.store)


def _may_be_rewritten(file: Path) -> bool:
    """Says whether the file is an earlier report, of any release, or is empty, as one made by `mktemp` is."""
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return not (start := opened.read(200)) or bool(_REPORT_START.match(start))
    return False
