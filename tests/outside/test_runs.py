import pytest

from db.queries.coverage import coverage_of
from tests.outside_runs import add_file_run, add_function_run
from workflows.models.runs import model_of
from workflows.models.scoring import scores_of


@pytest.mark.both_databases
def test_a_file_and_a_function_give_the_same_scores(toy):
    by_file, by_function = add_file_run(toy), add_function_run(toy, "last_turn")
    assert scores_of(toy, by_file) == scores_of(toy, by_function)
    assert coverage_of(toy, by_file).all.missing == 0
    run = add_function_run(toy)
    assert model_of(toy, run).predict(["打个电话", "父亲"]).intent == "call"
    run = add_file_run(toy, confidence=False, splits=["test"], renamed={"call": "phone"})
    assert [one.name for one in coverage_of(toy, run).unknown] == ["phone"]
    assert not run.capabilities.confidence
