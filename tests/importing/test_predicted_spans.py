"""What a run's spans have to do with files: they are exported, and a repeated import leaves the run up to date."""

import json

from db.data.dialogues import stored_dialogues
from db.importing import import_dialogues
from db.models.runs import active_run, changed_since
from gisnn import Dialogue, Span, Turn
from tests.slotted import slotted  # noqa: F401
from workflows.data.transfer import export
from workflows.models.training import train_run


def test_an_export_with_predictions_has_the_runs_spans_beside_the_labelled_ones(slotted):  # noqa: F811
    lines = export(slotted, "native", run=active_run(slotted), predictions=True).data.splitlines()
    (turn,) = next(one["turns"] for one in map(json.loads, lines) if one["id"] == "wrong_slot")
    assert [turn[key] for key in ("spans", "predicted_spans")] == [
        [{"start": 1, "end": 4, "label": label}] for label in ("place", "singer")
    ]


def test_spans_that_a_growing_log_repeats_are_no_change(toy):
    first, second = (
        Dialogue([Turn(f"放{name}的歌", spans=(Span(1, 3, "singer"),))], name) for name in ("王菲", "朴树")
    )
    import_dialogues(toy.store, "default", [("monday", [first])])
    run = train_run(toy, "linear")
    import_dialogues(toy.store, "default", [("tuesday", [first, second])])
    assert list(changed_since(toy, run)) == stored_dialogues(toy)[-1].turn_ids
