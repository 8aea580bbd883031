"""Defines the commands for labelling."""

import re
from contextlib import closing
from dataclasses import asdict, replace
from statistics import mean
from typing import Annotated

from typer import Argument, Option

from analysis.labelling.agreement import agreement as agreement_of
from commands.options import Commands, Db, Json, turn_id_of
from commands.printing import print_json, print_table, remark, showing_progress
from db.data import intents
from db.data.datasets import Dataset
from db.labelling import actions, annotators, items, labels, spans
from db.labelling.settings import save_settings, settings_of
from db.queries.spans import slot_names
from gisnn.errors import InputError
from gisnn.spans import Span, Spans
from workflows import jobs
from workflows.labelling.curve import learning_curve
from workflows.workspace import default_annotator, open_store

app = Commands()

Annotator = Annotated[str | None, Option(metavar="NAME", help="Default: your user name.")]


def _given_spans(dataset: Dataset, options: list[str], *, none: bool) -> Spans | None:
    if not options and not none:
        return None
    if options and none:
        raise InputError("Give --span or --no-spans, not both.")
    if not slot_names(dataset):
        raise InputError("This dataset has no slots. Add one with: gisnn slot add NAME")
    given = []
    for option in options:
        if not (parts := re.fullmatch(r"(\d{1,9}):(\d{1,9}):(.+)", option)):
            raise InputError(f"A span is START:END:SLOT, such as 1:4:singer, not {option!r}.")
        given.append(Span(int(parts[1]), int(parts[2]), parts[3].strip()))
    return tuple(given)


@app.command()
def label(
    dataset: Dataset,
    dialogue: str,
    turn: int,
    intent: Annotated[str | None, Argument(help="Leave it out to give only spans.")] = None,
    annotator: Annotator = None,
    settle: Annotated[bool, Option("--settle", help="This label settles a disagreement.")] = False,
    blind: Annotated[bool, Option("--blind", help="It was given without seeing others' labels.")] = False,
    new: Annotated[bool, Option("--new", help="Add the intent if the dataset does not have it.")] = False,
    span: Annotated[
        list[str] | None,
        Option(metavar="START:END:SLOT", help="A span: characters count from 0, and END is left out. Give each one."),
    ] = None,
    no_spans: Annotated[bool, Option("--no-spans", help="Record that the turn has no spans.")] = False,
) -> None:
    """Record a label, all of a turn's spans, or both. Turns count from 0."""
    given = _given_spans(dataset, span or [], none=no_spans)
    if intent is None and (given is None or settle or blind or new):
        raise InputError("Give an INTENT. Only --span and --no-spans can do without one.")
    known = {name: one.name for one in intents.all_intents(dataset) for name in (one.name, *one.former_names)}
    turn_id, name = turn_id_of(dataset, dialogue, turn), intent and intent.strip()
    if settle and blind:
        raise InputError("A label that settles a disagreement is not blind. Give --settle or --blind, not both.")
    who = annotator or default_annotator()
    basis: labels.Basis | None = "settles" if settle else "blind" if blind else None
    try:
        actions.record(dataset, turn_id, name, given, annotator=who, basis=basis, new_intent=new)
    except labels.UnknownIntent as error:
        raise InputError(f"{error} To add it as a new intent, give --new.") from error
    except spans.UnknownSlot as error:
        raise InputError(f"{error} The slots are: {', '.join(slot_names(dataset))}.") from error
    if name is None:
        return
    if name not in known:
        remark(f"{name!r} is a new intent.")
    elif known[name] != name:
        remark(f"{name!r} is a former name of {known[name]!r}, which is the label.")


@app.command()
def mend(dataset: Dataset, dialogue: str, turn: int, text: str, annotator: Annotator = None) -> None:
    """Change a misrecognised text. The original is kept, and exported beside it."""
    actions.mend(dataset, turn_id_of(dataset, dialogue, turn), text, annotator=annotator or default_annotator())


@app.command()
def history(dataset: Dataset, dialogue: str, turn: int, json: Json = False) -> None:
    """Show every label, flag, mend and change of spans of a turn, oldest first."""
    found = items.history(dataset, turn_id_of(dataset, dialogue, turn))
    rows = [asdict(one) | {"time": one.time and one.time.isoformat(timespec="seconds")} for one in found]
    if json:
        print_json({key: value for key, value in row.items() if (key, value) != ("spans", None)} for row in rows)
    else:
        columns = [name for name in items.Happening.__annotations__ if name != "spans"]
        print_table(columns, [[row[name] for name in columns] for row in rows])


@app.command()
def agreement(dataset: Dataset, json: Json = False) -> None:
    """Show how far annotators agree: Krippendorff's alpha, and Cohen's kappa for each pair."""
    found, unsettled = agreement_of(annotators.shared_opinions(dataset)), annotators.unsettled(dataset)
    if json:
        print_json([asdict(found) | {"unsettled": unsettled}])
        return
    print_table(["samples with several labels", "alpha", "unsettled"], [[found.samples, found.alpha, unsettled]])
    print()
    print_table(["annotator", "annotator", "samples", "same", "kappa"], [list(vars(p).values()) for p in found.pairs])


@app.command("annotator")
def name_annotator(browser: str, name: str, db: Db = None) -> None:
    """Name a browser's annotator, such as guest-3fa9c2. All that it has labelled then goes under the name."""
    with closing(open_store(db)) as store:
        remark(f"Labelled turns that now go under {name!r}: {annotators.name_browsers(store, [browser], name):,}.")


@app.command()
def labelling(
    dataset: Dataset,
    overlap: Annotated[int | None, Option(help="The percentage of samples that several annotators label.")] = None,
    opinions: Annotated[int | None, Option(help="How many annotators each of those gets.")] = None,
    retrain_every: Annotated[int | None, Option(help="Labels between retrainings; 0 is never.")] = None,
) -> None:
    """Show or change the settings of the labelling page."""
    given = {"overlap": overlap, "opinions": opinions, "retrain_every": retrain_every}
    if changes := {name: value for name, value in given.items() if value is not None}:
        save_settings(dataset, replace(settings_of(dataset), **changes))
    print_json([asdict(settings_of(dataset))])


@app.command()
def curve(dataset: Dataset, json: Json = False) -> None:
    """Draw the learning curve: accuracy against the number of training labels."""
    with showing_progress() as shown, jobs.in_this_process(dataset, "curve", shown) as progress:
        drawn = learning_curve(dataset, progress=progress)
    if json:
        print_json([asdict(drawn)])
        return
    rows = [(size, mean(all), min(all), max(all)) for size, all in zip(drawn.sizes, drawn.accuracies, strict=True)]
    print_table(["labels", f"{drawn.split} accuracy", "lowest", "highest"], rows)
