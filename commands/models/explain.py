"""Defines the command that shows why a dialogue's last turn gets its intent."""

from dataclasses import asdict
from typing import Annotated, Any

from typer import Argument

from commands.options import Commands, Device, Json, RunId, SystemTurns, typed_dialogue
from commands.printing import print_json, print_table
from db.data.datasets import Dataset
from db.models.runs import chosen_run
from gisnn.results import Explanation
from gisnn.text.tokens import MAX_CHARACTERS
from workflows.models.runs import model_of

app = Commands()

_UNSTATED = {"probabilities": None, "without_history": None}


@app.command()
def explain(
    dataset: Dataset,
    turns: Annotated[list[str], Argument(metavar="TURN...", help="The dialogue, oldest turn first.")],
    system: SystemTurns = None,
    json: Json = False,
    run: RunId = None,
    device: Device = None,
) -> None:
    """Show why the last turn gets its intent."""
    dialogue, chosen = typed_dialogue(turns, system), chosen_run(dataset, run)
    result = model_of(dataset, chosen, device).explain(dialogue)
    if json:
        print_json([_as_json(result) | ({} if chosen.capabilities.confidence else _UNSTATED)])
        return
    sure = result.probabilities[result.intent] if chosen.capabilities.confidence else None
    answer = (result.intent, sure, result.gate, result.shift, result.topic_shift)
    print_table(["intent", "probability", "gate", "shift", "topic shift"], [answer])
    if result.under_threshold:
        print(f"The answer is under the run's threshold, {chosen.about.threshold:g}.")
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
        (number, turn.turn_attention, None if turn.removal is None else f"{turn.removal:+.3f}", turn.intent_without)
        for number, turn in enumerate(result.turns)
        if turn.intent_without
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
    if result.under_threshold is None:
        del fields["under_threshold"]
    return fields
