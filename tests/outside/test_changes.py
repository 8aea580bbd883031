"""Tests that a run never mixes the answers of a model and of its successor."""

from itertools import count

import pytest

from tests.toy import write_lines


def added_later(gisnn, tmp_path):
    """Imports a test sample, and gives what `gisnn evaluate` then says."""
    new = {"id": "new", "split": "test", "turns": [{"text": "来点好听的", "intent": "music"}]}
    gisnn("import", write_lines(tmp_path / "new.jsonl", [new]))
    return gisnn("evaluate", "--json")


@pytest.mark.both_databases
@pytest.mark.parametrize(
    ("sure", "intent", "said"),
    [(False, "weather", "with call, and now with weather."), (True, "call", "and now with call (0.500).")],
)
def test_a_redeployed_model_gets_no_new_sample(toy, server, gisnn, tmp_path, sure, intent, said):
    def deploy(mended):
        def answer(request):
            own = server.answer(request.body)
            own = own if sure else {"intent": own["intent"]}
            changed = mended and request.body["turns"][-1]["text"] == "外面冷吗"
            return 200, {"intent": intent, "confidence": 0.5 if sure else None} if changed else own, {}

        server.fault = answer

    deploy(False)
    assert gisnn("model", "add", "production", "--url", server.url).code == 0
    deploy(True)
    refused = added_later(gisnn, tmp_path)
    assert refused.lines[0]["unanswered"] == 1 and "no longer the model of run 1" in refused.err and said in refused.err
    deploy(False)
    assert gisnn("evaluate", "--json").lines[0]["unanswered"] == 0


def test_a_mapping_a_merge_and_a_mend_are_no_change_of_the_model(toy, server, gisnn, tmp_path):
    gisnn("model", "add", "production", "--url", server.url)
    changes = [("model", "map", 1, "call=music"), ("intent", "merge", "weather", "call", "--yes")]
    assert [gisnn(*one).code for one in (*changes, ("mend", "d0", 0, "会下雨吗"))] == [0] * 3
    assert added_later(gisnn, tmp_path).lines[0]["unanswered"] == 0


def test_a_model_that_never_repeats_itself_is_not_taken_for_a_new_one(toy, server, gisnn, tmp_path):
    asked = count()
    server.fault = lambda request: (200, {"intent": "call", "confidence": next(asked) % 97 / 100}, {})
    gisnn("model", "add", "sampling", "--url", server.url)
    assert added_later(gisnn, tmp_path).lines[0]["unanswered"] == 0
