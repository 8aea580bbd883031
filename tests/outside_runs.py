"""Adds runs of outside models to the toy dataset, or to any other.

The functions here are wrong where the toy dialogues are about the weather and begin with 外面, and `last_turn` also
where only the history tells the intent.
"""

from pathlib import Path

from db.data.dialogues import stored_dialogues
from gisnn.formats import write_table
from gisnn.outside.files import read_predictions
from gisnn.outside.opening import function_origin
from gisnn.outside.origin import Access
from tests.toy import ELLIPTICAL, OPENERS
from workflows.outside.calling import add_model
from workflows.outside.files import add_run, from_file


def last_turn(text):
    """Reads no history, and gives probabilities. It goes by the characters that a text shares with each intent's."""
    shared = {intent: 0.2 + len(set(text) & set("".join(said))) ** 2 for intent, said in OPENERS.items()}
    if text.startswith("外面"):
        shared["call"] = 40
    return {intent: share / sum(shared.values()) for intent, share in shared.items()}


def with_history(turns):
    """Reads the turn before an elliptical one."""
    return last_turn(turns[-2] if turns[-1] == ELLIPTICAL and len(turns) > 1 else turns[-1])


def names_only(turns):
    """Is `with_history` without confidences."""
    shares = with_history(turns)
    return max(shares, key=shares.get)


def add_function_run(dataset, function="with_history", *, name="theirs", activate=True, **options):
    """Adds a callable run. `function` names one of this module's, or is MODULE:NAME."""
    address = function if ":" in function else f"tests.outside_runs:{function}"
    access = Access(folder=str(Path(__file__).parents[1]))
    return add_model(dataset, name, function_origin(address, access), access, activate=activate, **options)


def prediction_rows(dataset, *, splits=("train", "val", "test"), renamed=None):
    """Gives (id, turn, predicted, confidence) as `last_turn` answers, under other names where they are `renamed`."""
    return [
        (stored.dialogue.id, at, (renamed or {}).get(best, best), shares[best])
        for stored in stored_dialogues(dataset)
        for at, turn in enumerate(stored.dialogue.turns)
        if turn.is_sample and stored.dialogue.split in splits
        for shares in [last_turn(turn.text)]
        for best in [max(shares, key=shares.get)]
    ]


def add_file_run(dataset, rows=None, *, name="production", confidence=True, activate=True, **which):
    """Adds a run that cannot be called, from `rows` or from `prediction_rows(dataset, **which)`."""
    width = 4 if confidence else 3
    rows = [row[:width] for row in (prediction_rows(dataset, **which) if rows is None else rows)]
    data = write_table(["id", "turn", "predicted", "confidence"][:width], rows, "csv")
    return add_run(dataset, name, from_file(dataset, read_predictions(data, "predictions.csv")), activate=activate).run
