"""Defines the commands that make a run of a model that was not trained here, and look after it."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from commands.models.serving import print_standing, remark_unanswered
from commands.options import Commands, Device, Json, Yes
from commands.printing import confirm, print_json, print_table, remark, showing_progress
from db.data.datasets import Dataset
from db.models.runs import Run, chosen_run
from db.queries.coverage import coverage_of
from gisnn.errors import InputError
from gisnn.outside import opening
from gisnn.outside.files import Columns, read_predictions
from gisnn.outside.origin import Access, Api, Takes
from workflows.models.runs import activate as make_active
from workflows.models.runs import device_setting
from workflows.models.scoring import scores_of
from workflows.outside import calling, files, names
from workflows.outside.matching import Numbering
from workflows.outside.remarks import all_remarks, origin_sentence

app = Commands()

_TOKEN_HELP = "A URL's token, which is kept on this machine and outside the workspace."
Token = Annotated[str | None, Option(envvar="GISNN_MODEL_TOKEN", help=_TOKEN_HELP)]
Timeout = Annotated[float | None, Option(min=0.01, max=86_400, help="Seconds a call. Default: 10 for a URL, else 300.")]
Column = Annotated[str | None, Option(metavar="NAME", help="Guessed by default.")]

_FILES, _CALLED = ("predictions", "logged"), ("python", "url", "hf")
_FOR: dict[str, tuple[str, ...]] = {}
"""These are the kinds of model that each option is for."""
_FOR |= dict.fromkeys(("id_column", "turn_column", "turns", "sheet", "encoding", "skip_bad"), ("predictions",))
_FOR |= dict.fromkeys(("predicted_column", "confidence_column", "extend"), _FILES)
_FOR |= dict.fromkeys(("history", "separator", "batch"), _CALLED)
_FOR |= {"takes": ("python",), "api": ("url",), "timeout": ("python", "url")}


@app.command()
def add(
    dataset: Dataset,
    name: Annotated[str, Argument(help="What to call the run.")],
    predictions: Annotated[Path | None, Option(metavar="FILE", help="A table or JSON Lines of its answers.")] = None,
    logged: Annotated[bool, Option("--logged", help="The `predicted` column that the imported logs had.")] = False,
    python: Annotated[str | None, Option(metavar="MODULE:NAME", help="A function or a scikit-learn pipeline.")] = None,
    url: Annotated[str | None, Option(help="A server that speaks /api/predict or Rasa's /model/parse.")] = None,
    hf: Annotated[str | None, Option(metavar="NAME_OR_FOLDER", help="A Hugging Face text classifier.")] = None,
    mapped: Annotated[list[str] | None, Option("--map", metavar="THEIRS=OURS", help="Can be repeated.")] = None,
    activate: Annotated[bool, Option("--activate", help="Make it the run that the pages show.")] = False,
    extend: Annotated[bool, Option("--extend", help="Add the answers to the last run of that name.")] = False,
    id_column: Column = None,
    turn_column: Column = None,
    predicted_column: Column = None,
    confidence_column: Column = None,
    turns: Annotated[Numbering | None, Option(help="How the file counts turns. Default: position, from 0.")] = None,
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None,
    encoding: Annotated[str | None, Option(help="Guessed by default.")] = None,
    skip_bad: Annotated[bool, Option("--skip-bad", help="Take the good rows of a file that has bad ones.")] = False,
    history: Annotated[int | None, Option(min=0, max=1000, help="Earlier turns to give it.")] = None,
    separator: Annotated[str | None, Option(help="What joins turns into one text. Default: a line feed.")] = None,
    takes: Annotated[Takes | None, Option(help="What a function takes. Default: by its parameter's name.")] = None,
    api: Annotated[Api | None, Option(help="What a URL speaks. Default: by its path.")] = None,
    token: Token = None,
    timeout: Timeout = None,
    batch: Annotated[int | None, Option(min=1, help="Samples to ask about at a time.")] = None,
    device: Device = None,
) -> None:
    """Add a model that was not trained here as a run: its answers in a file, a function, a URL or a classifier."""
    _check_options(locals())
    name, mapping = files.run_name(name), _pairs(mapped or [])
    if predictions or logged:
        earlier = _run_named(dataset, name) if extend else None
        if predictions:
            columns = {"id": id_column, "turn": turn_column, "predicted": predicted_column}
            given = Columns(**columns, confidence=confidence_column, sheet=sheet, encoding=encoding)
            found = read_predictions(predictions.read_bytes(), str(predictions), given)
            answers = files.from_file(dataset, found, numbering=turns, skip_bad=skip_bad)
        else:
            answers = files.from_log(dataset, predicted_column, confidence_column, without=earlier)
        if earlier:
            added = files.extend_run(dataset, earlier, answers, mapping=mapping)
        else:
            added = files.add_run(dataset, name, answers, mapping=mapping)
        if activate:
            make_active(dataset, added.run.id)
        report_added(dataset, added)
        return
    with showing_progress() as progress:
        if python:
            origin = opening.function_origin(python, access := Access(folder=str(Path.cwd())), takes)
        else:
            origin, access = (
                opening.server_origin(url, token, api) if url else opening.classifier_origin(hf or "", progress)
            )
        chosen: dict[str, Any] = {"history": history, "separator": separator, "timeout": timeout, "batch": batch}
        origin = replace(origin, **{key: value for key, value in chosen.items() if value is not None})
        how: dict[str, Any] = {"mapping": mapping, "activate": activate, "device": device_setting(device)}
        run = calling.add_model(dataset, name, origin, access, **how, progress=progress)
    print(f"Run {run.id}, {run.model}, is added. {origin_sentence(run)}")
    _report(dataset, run)
    print_standing(dataset, run)


@app.command("map")
def map_names(
    dataset: Dataset,
    run: int,
    pairs: Annotated[list[str] | None, Argument(metavar="[THEIRS=OURS]...")] = None,
    suggested: Annotated[bool, Option("--suggested", help="Take the suggestions that the list shows.")] = False,
    json: Json = False,
) -> None:
    """List an outside model's names for intents, or say which intent each means.

    NAME=NAME makes a new intent, and NAME= takes a mapping back.
    """
    names.require_outside(chosen := chosen_run(dataset, run))
    if mapping := (names.suggestions(dataset, chosen) if suggested else {}) | _pairs(pairs or []):
        names.map_names(dataset, chosen, mapping)
    likely = names.suggestions(dataset, chosen := chosen_run(dataset, run))
    header = ["name", "intent", "answers", "suggested"]
    rows = [
        (one.name, None if one.unknown else one.intent, one.answers, likely.get(one.name))
        for one in coverage_of(dataset, chosen).names
    ]
    if json:
        print_json(dict(zip(header, row, strict=True)) for row in rows)
    else:
        print_table(header, [(name, intent or "(unknown)", *more) for name, intent, *more in rows])


@app.command()
def coverage(dataset: Dataset, run: int, json: Json = False) -> None:
    """Say where an outside run's answers are from, which samples have none, and which rows were left out."""
    names.require_outside(chosen := chosen_run(dataset, run))
    found = coverage_of(dataset, chosen)
    if json:
        labelled = {split: asdict(share) for split, share in found.labelled.items()}
        lacks = {"unmatched_rows": found.unmatched, "unknown": {one.name: one.answers for one in found.unknown}}
        print_json([{"run": run, **asdict(found.all), "labelled": labelled, **lacks}])
        return
    shares = {"all": found.all} | {f"labelled, {split}": share for split, share in found.labelled.items()}
    print(origin_sentence(chosen))
    print_table(["samples", "count", "answered"], [(name, one.samples, one.answered) for name, one in shares.items()])
    for sentence in all_remarks(dataset, chosen):
        remark(sentence)


@app.command()
def allow(
    dataset: Dataset,
    run: int,
    folder: Annotated[Path | None, Option(help="Where its module or its classifier is.")] = None,
    url: Annotated[str | None, Option(help="Its URL, if that has moved or holds a secret.")] = None,
    token: Token = None,
    timeout: Timeout = None,
    revoke: Annotated[bool, Option("--revoke", help="Stop calling it, and forget its token.")] = False,
    yes: Yes = False,
    device: Device = None,
) -> None:
    """Let a run's function, URL or classifier be called on this machine, as is needed after a restore or a move."""
    chosen = chosen_run(dataset, run)
    if revoke:
        calling.disallow(dataset, chosen)
        print(f"Run {run} is no longer called. It keeps its answers.")
        remark_unanswered(dataset.store)
        return
    given = Access(str(folder.absolute()) if folder else None, url, token)
    confirm(calling.allowance_question(chosen, given), given=yes)
    with showing_progress() as progress:
        calling.allow(dataset, chosen, given, timeout=timeout, device=device_setting(device), progress=progress)
    print(f"Run {run} may be called on this machine.")


def report_added(dataset: Dataset, added: files.Added) -> None:
    print(added.summary())
    for note in added.notes:
        remark(note)
    _report(dataset, chosen_run(dataset, added.run.id))


def _report(dataset: Dataset, run: Run) -> None:
    if scores := scores_of(dataset, run):
        print(f"Test accuracy {scores.accuracy:.3f}, macro F1 {scores.macro_f1:.3f}, on {scores.n:,} samples.")
    if (found := coverage_of(dataset, run)).all.missing:
        remark(f"Samples without an answer: {found.all.missing:,} of {found.all.samples:,}.")
    for sentence in all_remarks(dataset, run):
        remark(sentence)
    if found.unknown:
        remark(f"`gisnn model map {run.id}` lists the names, and maps them.")
    if not run.active:
        remark(f"It is not the active run. `gisnn model activate {run.id}` shows it on the pages.")


def _check_options(given: dict[str, Any]) -> None:
    """Refuses an option that means nothing for this kind of model, so that none is silently passed over."""
    kinds = [kind for kind in (*_FILES, *_CALLED) if given[kind]]
    if len(kinds) != 1:
        raise InputError("Give exactly one of --predictions, --logged, --python, --url and --hf.")
    for option, suited in _FOR.items():
        if given[option] is not None and given[option] is not False and kinds[0] not in suited:
            others = " or ".join(f"--{kind}" for kind in suited)
            raise InputError(f"--{option.replace('_', '-')} is for {others}, not for --{kinds[0]}.")


def _pairs(given: list[str]) -> dict[str, str]:
    pairs = [(theirs.strip(), ours.strip()) for theirs, _, ours in (pair.rpartition("=") for pair in given)]
    if bad := [pair for pair, parts in zip(given, pairs, strict=True) if not parts[0]]:
        raise InputError(f"Map a name as THEIRS=OURS, such as LABEL_0=music.play, and not as {bad[0]!r}.")
    return dict(pairs)


def _run_named(dataset: Dataset, name: str) -> Run:
    known = files.file_runs(dataset)
    if run := next((run for run in known if run.model == name), None):
        return run
    others = ", ".join(dict.fromkeys(run.model for run in known)) or "none"
    raise InputError(f"No run that was made from a file is named {name!r}. Those that there are: {others}.")
