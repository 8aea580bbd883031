"""Defines the commands that list, add and remove slots."""

from commands.options import Commands, Json
from commands.printing import print_json, print_table, remark
from db.data.datasets import Dataset
from db.labelling import spans

app = Commands()
slot_app = Commands(help="List, add and remove slots: kinds of name, such as singer.", no_args_is_help=True)
app.add_typer(slot_app, name="slot")


@slot_app.command("list")
def list_slots(dataset: Dataset, json: Json = False) -> None:
    """List the slots, with the number of spans that each has."""
    counts = spans.slot_counts(dataset)
    if json:
        print_json({"name": name, "spans": count} for name, count in counts.items())
    else:
        print_table(["slot", "spans"], counts.items())


@slot_app.command()
def add(dataset: Dataset, name: str) -> None:
    """Add a slot."""
    if not spans.add_slot(dataset, name):
        remark(f"There is already a slot {name.strip()!r}.")


@slot_app.command()
def remove(dataset: Dataset, name: str) -> None:
    """Remove a slot that has no spans."""
    spans.remove_slot(dataset, name)
