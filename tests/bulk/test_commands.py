"""The commands find more samples like some, label them together, and undo that."""

from tests.labelling.seat import current_labels


def test_found_samples_are_labelled_and_undone(bare, gisnn):
    found = gisnn("bulk", "like", "u19:2", "--limit", 12, "--json").lines
    assert found[0] == {"id": "u19", "turn": 2, "likeness": 1, "split": "test", "intent": None, "text": "第19句"}
    places, kept = [f"{one['id']}:{one['turn']}" for one in found], sum(one["split"] != "test" for one in found)
    for arguments, why in [
        (["x", *places], "give --new"),
        (["x", *places, "--new"], "add --yes"),
        (["x", "u1", "--new", "--yes"], "DIALOGUE:TURN"),
        (["x", "u1:2", "u1:1", "--new", "--yes"], "no sample at turn 1"),
    ]:
        refused = gisnn("bulk", "label", *arguments)
        assert refused.code and why in refused.err and current_labels(bare) == {}
    done = gisnn("bulk", "label", "x", *places, "--new", "--yes")
    assert "`gisnn label`: u19:2" in done.err and len(current_labels(bare)) == kept > 0
    [action] = gisnn("bulk", "list", "--json").lines
    assert (action["intent"], action["labels"]) == ("x", kept)
    assert "has gone too" in gisnn("bulk", "undo", action["id"]).err and current_labels(bare) == {}
