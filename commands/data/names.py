"""Defines the commands for name lists and for slots."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from commands.options import Commands, Json
from commands.printing import print_json, print_table, remark
from db.data.datasets import Dataset
from db.data.lexicons import Change, lexicon_sizes
from db.labelling import spans
from db.queries.spans import slot_names
from gisnn.errors import InputError
from workflows.data import name_lists
from workflows.data.name_lists import Found
from workflows.data.transfer import read_lexicon

app = Commands()


@app.command()
def lexicons(
    dataset: Dataset,
    title: Annotated[str | None, Argument(help="The list to show or to change.")] = None,
    slot: Annotated[
        str | None, Option(metavar="NAME", help="Show the names in this slot's spans, in the training split.")
    ] = None,
    search: Annotated[str, Option(metavar="TEXT", help="Show only names with this text, or this pinyin.")] = "",
    limit: Annotated[int, Option(min=0, metavar="N", help="Show this many names. 0 shows all.")] = 50,
    add: Annotated[list[str] | None, Option(metavar="NAME", help="Add this name. A new title starts a list.")] = None,
    add_file: Annotated[Path | None, Option(metavar="FILE", help="Add the names in this file, one a line.")] = None,
    remove_name: Annotated[list[str] | None, Option(metavar="NAME", help="Remove this name.")] = None,
    remove: Annotated[str | None, Option(metavar="TITLE", help="Leave this list out of later trainings.")] = None,
    json: Json = False,
) -> None:
    """List the dataset's name lists, or show, search or change one."""
    changing = bool(add or add_file or remove_name)
    if sum(one is not None for one in (title, slot, remove)) > 1:
        raise InputError("Give only one of a list's title, --slot and --remove.")
    if changing and (title is None or search):
        raise InputError("To change a list, give its title and no --search, as in `gisnn lexicons songs --add NAME`.")
    if title is not None and changing:
        if not add and not add_file:
            name_lists.require_list(dataset, title)
        from_file = read_lexicon(add_file.read_bytes(), str(add_file))[1] if add_file else []
        change = name_lists.change_list(dataset, title, add=[*(add or []), *from_file], remove=remove_name or [])
        _print_change(change, json=json)
    elif title is not None:
        name_lists.require_list(dataset, title)
        _print_names(name_lists.find_listed(dataset, title, search, size=limit), labelled=False, json=json)
    elif slot is not None:
        if slot not in slot_names(dataset):
            raise InputError("There is no slot {name!r}.", name=slot)
        _print_names(name_lists.find_labelled(dataset, slot, search, size=limit), labelled=True, json=json)
    elif search:
        raise InputError("To search, give a list's title or --slot, as in `gisnn lexicons songs --search TEXT`.")
    else:
        if remove:
            name_lists.remove_list(dataset, remove)
        _print_sizes(dataset, json=json)


def _print_sizes(dataset: Dataset, *, json: bool) -> None:
    lists, slots = lexicon_sizes(dataset), name_lists.slot_sizes(dataset)
    if json:
        print_json({"title": title, "names": size} for title, size in lists.items())
        print_json({"slot": slot, "names": size} for slot, size in slots.items())
        return
    print_table(["title", "names"], lists.items())
    if slots:
        print()
        print_table(["slot", "names in training spans"], slots.items())


def _print_names(found: Found, *, labelled: bool, json: bool) -> None:
    if json:
        print_json(
            {"name": one.text} | ({"spans": one.spans, "heard": one.heard} if labelled else {}) for one in found.names
        )
    elif labelled:
        rows = [(one.text, one.spans, ", ".join(text for text in one.heard if text != one.text)) for one in found.names]
        print_table(["name", "spans", "heard as"], rows)
    else:
        print_table(["name"], [(one.text,) for one in found.names])
    if len(found.names) < found.total:
        remark(f"These are {len(found.names):,} of {found.total:,} names. --limit 0 shows all.")


def _print_change(change: Change, *, json: bool) -> None:
    if json:
        print_json([{"title": change.title, "added": change.added, "removed": change.removed, "names": change.size}])
    else:
        print_table(
            ["title", "added", "removed", "names"],
            [(change.title, len(change.added), len(change.removed), change.size)],
        )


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
