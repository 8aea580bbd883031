"""Defines the command that shows why a dialogue's last turn gets its intent."""

from dataclasses import asdict
from typing import Annotated, Any

from typer import Argument, Option

from commands.options import Commands, Device, Json, RunId
from commands.printing import print_json, print_table
from db.data.datasets import Dataset
from db.models.runs import chosen_run
from gisnn.dialogue import Turn
from gisnn.errors import InputError
from gisnn.results import Explanation
from gisnn.text.tokens import MAX_CHARACTERS
from workflows.models.runs import model_of

app = Commands()


@app.command()
def explain(
    dataset: Dataset,
    turns: Annotated[list[str], Argument(metavar="TURN...", help="The dialogue, oldest turn first.")],
    system: Annotated[list[int] | None, Option(metavar="N", help="Turn N, from 0, is the system's.")] = None,
    json: Json = False,
    run: RunId = None,
    device: Device = None,
) -> None:
    """Show why the last turn gets its intent."""
    if not set(system or []) <= set(range(len(turns) - 1)):
        raise InputError("--system must name a turn before the last, counted from 0.")
    dialogue = [Turn(text, "system" if at in (system or []) else "user") for at, text in enumerate(turns)]
    result = model_of(dataset, chosen_run(dataset, run), device).explain(dialogue)
    if json:
        print_json([_as_json(result)])
        return
    answer = (result.intent, result.probabilities[result.intent], result.gate, result.shift, result.topic_shift)
    print_table(["intent", "probability", "gate", "shift", "topic shift"], [answer])
    print()
    if result.spans is not None:
        spans = [
            (number, span.label, span.start, span.end, turns[number][span.start : span.end], span.value)
            for number, turn in enumerate(result.turns)
            for span in turn.spans or ()
        ]
        print_table(["turn", "slot", "start", "end", "text", "meant"], spans)
        print()
    removals = [
        (number, turn.turn_attention, f"{turn.removal:+.3f}", turn.intent_without)
        for number, turn in enumerate(result.turns)
        if turn.removal is not None
    ]
    if removals:
        print_table(["turn", "turn attention", "change if removed", "intent without it"], removals)
        print()
    rows = []
    for number, turn in enumerate(result.turns):
        for at, token in enumerate(turn.tokens):
            weights = [values and values[at] for values in (turn.attention, turn.attribution)]
            rows.append((number, turn.turn_attention, token, turn.pinyin[at], *weights))
    print_table(["turn", "turn attention", "token", "pinyin", "attention", "attribution"], rows)
    for number, turn in enumerate(result.turns):
        if turn.read and turn.unread:
            print(f"\nOnly the first {MAX_CHARACTERS} of turn {number}'s {len(turns[number]):,} characters were read.")


def _as_json(result: Explanation) -> dict[str, Any]:
    """Writes spans as `gisnn predict` does. A model without slots has no such key, and an unread turn has null."""
    fields = asdict(result)
    for own, spans in zip(
        [fields, *fields["turns"]], [result.spans, *(one.spans for one in result.turns)], strict=True
    ):
        own["spans"] = None if spans is None else [span.as_json() for span in spans]
        if result.spans is None:
            del own["spans"]
    return fields
