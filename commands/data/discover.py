"""Defines the command that finds groups of samples that may be a new intent, and accepts or dismisses one."""

from typing import Annotated, Any
from uuid import uuid4

from typer import Option

from commands.data.bulk import report_undone
from commands.options import Commands, Device, Json, turn_id_of
from commands.printing import print_json, print_table, remark, showing_progress
from db.data.datasets import Dataset
from db.discovery import deciding
from db.labelling.bulk import MAX_SAMPLES, label_mark
from gisnn.errors import InputError
from gisnn.messages import shortened
from workflows import jobs
from workflows.discovery import groups
from workflows.discovery.groups import Group, Member
from workflows.workspace import default_annotator

app = Commands()


def _group_option(help: str) -> Any:
    return Option(metavar="ID", help=help)


@app.command()
def discover(
    dataset: Dataset,
    json: Json = False,
    show: Annotated[int | None, _group_option("List the group's samples.")] = None,
    accept: Annotated[int | None, _group_option("Label the group's samples, but for test samples. Needs --as.")] = None,
    intent: Annotated[str | None, Option("--as", metavar="INTENT", help="A new intent, or one that exists.")] = None,
    without: Annotated[list[str] | None, Option(metavar="DIALOGUE:TURN", help="A stray to leave unlabelled.")] = None,
    undo: Annotated[int | None, _group_option("Take back the labels, and the intent if it was new.")] = None,
    dismiss: Annotated[int | None, _group_option("Put the group away, so that it is not offered again.")] = None,
    bring_back: Annotated[int | None, _group_option("Offer a dismissed group again.")] = None,
    done: Annotated[bool, Option("--done", help="List the groups that were accepted or dismissed.")] = False,
    annotator: Annotated[str | None, Option(metavar="NAME", help="Default: your login name.")] = None,
    device: Device = None,
) -> None:
    """List groups of samples that may be a new intent, the likeliest first. Needs neither labels nor a model."""
    if done + sum(one is not None for one in (show, accept, undo, dismiss, bring_back)) > 1:
        raise InputError("Give only one of --show, --accept, --undo, --dismiss, --bring-back and --done.")
    if (accept is None) != (intent is None) or (without and accept is None):
        raise InputError("--accept ID needs --as INTENT. That option and --without are for --accept only.")
    annotator = annotator or default_annotator()
    if show is not None:
        _print_members(groups.members_of(dataset, groups.group_with(dataset, show).id), json)
    elif accept is not None and intent is not None:
        _accept(dataset, accept, intent, without or [], annotator)
    elif undo is not None:
        report_undone(groups.undo_accepting(dataset, undo, annotator=annotator))
    elif dismiss is not None:
        groups.dismiss(dataset, dismiss, annotator=annotator)
        remark(f"Dismissed group {dismiss}. `gisnn discover --bring-back {dismiss}` offers it again.")
    elif bring_back is not None:
        groups.bring_back(dataset, bring_back)
        remark(f"Group {bring_back} is {groups.group_with(dataset, bring_back).state}.")
    elif done:
        _print_done(dataset, json)
    else:
        _bring_up_to_date(dataset, device)
        _print_open(dataset, json)


def _bring_up_to_date(dataset: Dataset, device: str | None) -> None:
    def is_due() -> bool:
        last = groups.last_discovery(dataset)
        return not last or groups.why_outdated(dataset, last) is not None

    if is_due():
        with showing_progress() as shown, jobs.in_this_process(dataset, "discover", shown) as progress:
            if is_due():  # an earlier job may have done the work meanwhile
                from workflows.discovery.finding import discover

                discover(dataset, device=device, progress=progress)


def _accept(dataset: Dataset, group_id: int, intent: str, without: list[str], annotator: str) -> None:
    seen, group = label_mark(dataset), groups.group_with(dataset, group_id)
    groups.require_open(group)
    members = {member.turn_id: member for member in groups.members_of(dataset, group_id)}
    strays = set()
    for place in without:
        dialogue, _colon, turn = place.rpartition(":")
        if not (dialogue and turn.isdecimal()):
            raise InputError(f"--without takes a dialogue's id and a turn, such as d17:0, and not {place!r}.")
        if (turn_id := turn_id_of(dataset, dialogue, int(turn))) not in members:
            raise InputError(f"{place} is not in group {group_id}. `gisnn discover --show {group_id}` lists it.")
        strays.add(turn_id)
    chosen = [id for id, member in members.items() if id not in strays and not member.is_test]
    chosen, rest = chosen[:MAX_SAMPLES], chosen[MAX_SAMPLES:]
    if not chosen:
        raise InputError(f"That leaves no sample of group {group_id} to label.")
    action = deciding.accept(dataset, group_id, chosen, intent, annotator=annotator, event=uuid4().hex, seen=seen)
    new = "the new intent " * action.made_intent
    remark(f"Labelled {action.labelled:,} samples as {new}{action.intent!r}.")
    if rest:
        remark(f"One action labels the {MAX_SAMPLES:,} most typical. `gisnn discover` looks again for the rest.")
    if group.tests:
        remark(
            f"Test samples are never labelled in bulk. `gisnn discover --show {group_id}` lists its {group.tests:,}."
        )
    remark(f"`gisnn train` learns from them, and `gisnn discover --undo {group_id}` takes them back.")


def _print_open(dataset: Dataset, json: bool) -> None:
    found = groups.waiting_groups(dataset)
    if json:
        print_json(_fields(dataset, group) for group in found)
    elif found:
        typical = groups.typical_members(dataset, [group.id for group in found])
        rows = [
            [group.id, group.name, group.size, group.kind, group.nearest, " / ".join(map(_said, typical[group.id][:3]))]
            for group in found
        ]
        print_table(["id", "name", "samples", "kind", "nearest intent", "typical samples"], rows, ragged=True)
        remark("`gisnn discover --show ID` lists a group, and `--accept ID --as INTENT` labels it.")
    if not found:
        remark("No group of samples stands out as a new intent.")
    if (last := groups.last_discovery(dataset)) and last.source.unread:
        remark(f"The oldest {last.source.unread:,} unlabelled samples were not read.")


def _print_done(dataset: Dataset, json: bool) -> None:
    found = [*groups.stored_groups(dataset, "accepted"), *groups.stored_groups(dataset, "dismissed")]
    if json:
        print_json(_fields(dataset, group) for group in found)
    else:
        rows = [[group.id, group.name, group.state, group.intent, group.decided_by] for group in found]
        print_table(["id", "name", "state", "intent", "by"], rows)


def _print_members(members: list[Member], json: bool) -> None:
    if json:
        fields = ("text", "previous", "label", "edge", "by_history")
        print_json(
            _place(one) | {name: getattr(one, name) for name in fields} | {"test": one.is_test} for one in members
        )
    else:
        notes = ["test" if one.is_test else "edge" if one.edge else "" for one in members]
        rows = [
            [f"{one.dialogue}:{one.turn}", one.label, note, _said(one)]
            for one, note in zip(members, notes, strict=True)
        ]
        print_table(["sample", "label", "note", "text"], rows, ragged=True)


def _said(member: Member) -> str:
    history = f"{shortened(member.previous)} → " if member.by_history and member.previous else ""
    return history + shortened(member.text)


def _place(member: Member) -> dict[str, Any]:
    return {"id": member.dialogue, "turn": member.turn}


def _fields(dataset: Dataset, group: Group) -> dict[str, Any]:
    members = groups.members_of(dataset, group.id)
    line: dict[str, Any] = {"name": group.name, "samples": [_place(one) for one in members if not one.is_test]}
    line |= {"test_samples": [_place(one) for one in members if one.is_test]}
    return line | {name: getattr(group, name) for name in ("id", "phrases", "kind", "nearest", "state", "intent")}
