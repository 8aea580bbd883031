"""Defines the commands that manage a dataset's must-pass cases."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from commands.options import Commands, Json, Overwrite, SystemTurns, turn_id_of, typed_dialogue
from commands.printing import print_json, print_table, remark, require_free, write_file
from db.data.datasets import Dataset
from gisnn import formats
from gisnn.errors import InputError
from gisnn.formats.native import turn_record
from gisnn.messages import shortened
from workflows.serving import cases
from workflows.serving.cases import Case

app = Commands()
case_app = Commands(help="Keep the cases that a run must pass to be served.", no_args_is_help=True)
app.add_typer(case_app, name="case")


@case_app.command()
def add(
    dataset: Dataset,
    turns: Annotated[list[str], Argument(metavar="TURN...", help="The dialogue, oldest turn first.")],
    intent: Annotated[str, Option(metavar="NAME", help="The intent that the last turn must get.")],
    system: SystemTurns = None,
) -> None:
    """Make a must-pass case of a typed dialogue."""
    _announce(cases.add_typed_case(dataset, typed_dialogue(turns, system), intent))


@case_app.command()
def mark(
    dataset: Dataset,
    dialogue: str,
    turn: int,
    intent: Annotated[str | None, Option(metavar="NAME", help="What it must get while it has no label.")] = None,
) -> None:
    """Make a must-pass case of a sample, which must then get its label. Turns count from 0."""
    case = cases.add_sample_case(dataset, turn_id_of(dataset, dialogue, turn), intent)
    _announce(case)
    if intent and intent != case.intent:
        remark("That is the sample's label, which counts before --intent. `gisnn label` changes it.")


@case_app.command("list")
def list_cases(dataset: Dataset, json: Json = False) -> None:
    """List the must-pass cases. `gisnn check` runs them."""
    found = cases.all_cases(dataset)
    if json:
        print_json(
            {"case": one.id, "turns": list(map(turn_record, one.turns)), "id": one.dialogue, "from_test": one.from_test}
            for one in found
        )
        return
    rows = [
        (one.id, one.dialogue, len(one.turns) - 1, shortened(one.turns[-1].text), one.intent, "yes" * one.from_test)
        for one in found
    ]
    print_table(["case", "dialogue", "turn", "text", "intent", "from the test split"], rows)


@case_app.command()
def remove(dataset: Dataset, case: int) -> None:
    """Remove a must-pass case. Its sample stays."""
    if not (found := next((one for one in cases.all_cases(dataset) if one.id == case), None)):
        raise InputError(f"The dataset {dataset.name!r} has no case {case}. See `gisnn case list`.")
    cases.remove_case(dataset, case)
    print(f"Removed case {case}, in which {[turn.text for turn in found.turns]} had to get {found.intent}.")


@case_app.command()
def export(
    dataset: Dataset,
    file: Path,
    format: Annotated[str | None, Option(help=f"Default: by extension. {', '.join(formats.WRITE_FORMATS)}.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write the must-pass cases as a file, for `gisnn check FILE`."""
    written = cases.export_cases(dataset, format or formats.format_of(file))
    require_free(file, overwrite=overwrite)
    write_file(file, written.data, dataset.store)
    for sentence in written.left_out:
        remark(sentence)


def _announce(case: Case) -> None:
    print(f"Case {case.id}: {shortened(case.turns[-1].text)!r} must get {case.intent}.")
    if case.from_test:
        remark("It is from the test split, so `gisnn check` runs it, but it holds no run back from being served.")
