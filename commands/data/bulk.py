"""Defines the commands that find more samples like some, and that label many at once."""

import re
from typing import Annotated
from uuid import uuid4

from typer import Argument, Option

from commands.data.labels import Annotator
from commands.options import Commands, Json, Yes
from commands.printing import confirm, print_json, print_table, remark
from db.data.datasets import Dataset
from db.labelling import bulk, labels
from db.models.runs import active_run
from db.queries import samples
from db.queries.filtering import Filter
from gisnn.errors import InputError
from gisnn.messages import shortened
from workflows.labelling.alike import MAX_LISTED, most_alike
from workflows.workspace import default_annotator

app = Commands()
bulk_app = Commands(help="Find more samples like some, and label many at once.", no_args_is_help=True)
app.add_typer(bulk_app, name="bulk")

Places = Annotated[list[str], Argument(metavar="DIALOGUE:TURN...", help="Samples, such as d120:2. Turns count from 0.")]


@bulk_app.command()
def like(
    dataset: Dataset,
    places: Places,
    unlabelled: Annotated[bool, Option("--unlabelled", help="List only samples without a label.")] = False,
    limit: Annotated[int, Option(min=1, max=MAX_LISTED, help="How many to list.")] = 25,
    json: Json = False,
) -> None:
    """List the samples that are most like these, the most alike first."""
    run, filter = active_run(dataset), Filter(outcome="unlabelled" if unlabelled else None)
    alike = most_alike(dataset, run, _turn_ids(dataset, places), filter)
    if alike.searched < alike.matching:
        remark(f"Only the newest {alike.searched:,} of {alike.matching:,} samples were searched.")
    rows = [
        (one.dialogue, one.turn, round(alike.likeness[one.turn_id], 3), one.split, one.label, one.text)
        for one in samples.at_ids(dataset, run, list(alike.likeness)[:limit])
    ]
    columns = ["id", "turn", "likeness", "split", "intent", "text"]
    if json:
        print_json(dict(zip(columns, row, strict=True)) for row in rows)
    else:
        print_table(columns, [(*row[:-1], shortened(row[-1])) for row in rows], ragged=True)


@bulk_app.command()
def label(
    dataset: Dataset,
    intent: str,
    places: Places,
    annotator: Annotator = None,
    new: Annotated[bool, Option("--new", help="Add the intent if the dataset does not have it.")] = False,
    yes: Yes = False,
) -> None:
    """Give the samples one intent, after showing what will change. Test samples are left out."""
    turn_ids, who = _turn_ids(dataset, places), annotator or default_annotator()
    try:
        seen = bulk.preview(dataset, turn_ids, intent, annotator=who, new_intent=new)
    except labels.UnknownIntent as error:
        raise InputError(f"{error} To add it as a new intent, give --new.") from error
    _show(dataset, seen)
    if seen.labelled:
        confirm(f"Label {seen.labelled:,} as {seen.intent!r}?", given=yes)
    done = bulk.label_many(dataset, turn_ids, intent, annotator=who, event=uuid4().hex, seen=seen.seen, new_intent=new)
    if done.left_out.changed:
        remark(f"Left as they were, since their labels had just changed: {done.left_out.changed:,}.")
    remark(f"Labelled: {done.labelled:,}. To take that back: gisnn bulk undo {done.id}")


@bulk_app.command("list")
def list_actions(dataset: Dataset, json: Json = False) -> None:
    """List the bulk actions that can be undone, the oldest first."""
    columns = ["id", "time", "annotator", "intent", "labels"]
    rows = [
        (one.id, one.time.isoformat(timespec="seconds"), one.annotator, one.intent, one.labelled)
        for one in reversed(bulk.recent_actions(dataset))
    ]
    if json:
        print_json(dict(zip(columns, row, strict=True)) for row in rows)
    else:
        print_table(columns, rows)


@bulk_app.command()
def undo(dataset: Dataset, id: Annotated[int, Argument(min=1, max=2**31 - 1)], annotator: Annotator = None) -> None:
    """Take back one of the annotator's bulk actions. Labels that were given since stay."""
    report_undone(bulk.undo_many(dataset, id, annotator=annotator or default_annotator()))


def report_undone(undone: bulk.Undone) -> None:
    remark(f"Labels taken back: {undone.labels:,}.")
    if undone.kept:
        remark(f"Samples that keep a label given since: {undone.kept:,}.")
    if undone.withdrew_intent:
        remark("The intent that it added has gone too.")
    if undone.archived_intent:
        remark("The intent that it added has been archived.")
    if undone.stopped_training:
        remark("The training that they started has been cancelled.")
    if undone.learned_by:
        remark(f"Run {undone.learned_by} has learned them. To be rid of that: gisnn train")


def _turn_ids(dataset: Dataset, given: list[str]) -> list[int]:
    places = []
    for place in given:
        if not (parts := re.fullmatch(r"(.+):(\d{1,9})", place, re.DOTALL)):
            raise InputError(f"A sample is DIALOGUE:TURN, such as d120:2, not {place!r}.")
        places.append((parts[1], int(parts[2])))
    known = samples.ids_by_place(dataset, {name for name, _ in places})
    for name, turn in places:
        if (name, turn) not in known:
            raise InputError(f"The dataset {dataset.name!r} has no sample at turn {turn} of a dialogue {name!r}.")
    return [known[place] for place in places]


def _show(dataset: Dataset, seen: bulk.Preview) -> None:
    if seen.changes:
        print_table(["samples", "from", "to"], [(count, old, seen.intent) for old, count in seen.changes.items()])
    counts = {
        "With a colleague's label, which this replaces": seen.by_others,
        "With a flag, which a label closes": seen.flagged,
        "With this label already": seen.left_out.already,
    }
    for what, count in counts.items():
        if count:
            remark(f"{what}: {count:,}.")
    if seen.test_ids:
        places = " ".join(f"{one.dialogue}:{one.turn}" for one in samples.at_ids(dataset, None, seen.test_ids))
        remark(f"Test samples are left out, to be labelled one by one with `gisnn label`: {places}")
