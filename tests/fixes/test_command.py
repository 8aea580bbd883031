from db.data.dialogues import stored_dialogues
from db.models.runs import active_run
from db.queries import samples
from db.queries.filtering import Filter
from tests.fixes.conftest import plan
from tests.outside_runs import add_file_run
from workflows.fixes.planning import make_plan


def test_the_plan_is_listed_applied_measured_and_undone(planned, gisnn):
    best, *others = gisnn("fixes", "--json").lines
    assert list(best)[:7] == ["id", "action", "title", "gain", "interval", "effort", "errors"]
    assert best["interval"][0] < best["gain"] < best["interval"][1] and list(best["errors"][0]) == ["id", "turn"]
    assert all((one["gain"] or 0) < best["gain"] for one in others)
    assert "from music to call" in gisnn("fixes").out

    assert f"Changes: {best['effort']}." in gisnn("fixes", "--apply", best["id"]).err
    assert "changed nothing" in gisnn("fixes", "--apply", best["id"]).err
    again = gisnn("fixes", "--json")
    assert (again.lines[0]["id"], again.lines[0]["state"]) == (best["id"], "applied") and "--again" in again.err
    assert "No run has learned from it yet" in gisnn("fixes", "--done").out
    gisnn("train", "--model", "linear")
    (done,) = gisnn("fixes", "--done", "--json").lines
    assert done["real"]["gains"][1]["gain"] > 0 and " on test" in gisnn("fixes", "--done").out
    assert f"Undid fix {best['id']}" in gisnn("fixes", "--undo", best["id"]).err

    assert "has no fix 999" in gisnn("fixes", "--apply", 999).err
    assert "only one of" in gisnn("fixes", "--again", "--done").err


def test_an_outside_runs_plan_aims_at_its_held_out_errors_and_says_whose_training_was_tried(planned):
    def rows(*splits):
        found = (one.dialogue for one in stored_dialogues(planned))
        said = [(one.id, one.turns[0]) for one in found if one.split in splits]
        return [(id, 0, "music" if "打电话" in turn.text else turn.intent) for id, turn in said]

    make_plan(planned, add_file_run(planned, rows("train", "val", "test"), confidence=False))
    found = plan(planned)
    errors = samples.find(planned, active_run(planned), Filter(fix=found.fixes[0].id))
    assert found.fixes[0].action == "relabel" and {(one.split, one.wrong) for one in errors} == {("val", True)}
    assert "not trained here" in found.basis and "that model's" not in found.basis

    make_plan(planned, add_file_run(planned, rows("test"), name="tested", confidence=False))
    assert plan(planned).fixes[0].action == "relabel" and "the errors are that model's" in plan(planned).basis
