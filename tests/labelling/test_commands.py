import pytest

from db.importing import import_dialogues
from db.labelling import labels
from gisnn.dialogue import Dialogue, Turn


@pytest.mark.both_databases
def test_intents_from_the_command_line(gisnn, toy):
    for arguments in (
        ("add", "闹钟", "定闹钟"),
        ("rename", "call", "phone"),
        ("describe", "phone", "打电话"),
        ("merge", "weather", "闹钟"),
        ("archive", "music"),
        ("key", "phone", 0),
    ):
        assert gisnn("intent", *arguments).code == 0
    listed = gisnn("intent", "list", "--json").lines
    assert [(one["name"], one["description"], one["digit"], one["archived"]) for one in listed] == [
        ("phone", "打电话", 0, False),
        ("music", "", None, True),
        ("闹钟", "定闹钟", 4, False),
    ]
    assert sum(one["labels"] for one in listed) == 300
    assert "former name of 'phone'" in gisnn("label", "d0", 0, "call").err
    assert "| 闹钟" in gisnn("intent", "list").out


def test_labels_mends_history_and_agreement(gisnn, toy):
    for turn, who, intent in ((0, "ann", "call"), (0, "bo", "music"), (1, "ann", "music"), (1, "bo", "music")):
        gisnn("label", "d0", turn, intent, "--annotator", who, "--blind")
    pair = {"first": "ann", "second": "bo", "samples": 2, "same": 0.5, "kappa": 0}
    assert gisnn("agreement", "--json").lines == [{"samples": 2, "alpha": 0, "pairs": [pair], "unsettled": 1}]
    gisnn("label", "d0", 0, "call", "--settle")
    gisnn("mend", "d0", 0, "打电话")
    assert gisnn("agreement", "--json").lines[0]["unsettled"] == 0
    kinds = [one["kind"] for one in gisnn("history", "d0", 0, "--json").lines]
    assert kinds == ["import", "label", "label", "settles", "mend"]
    assert "打电话" in gisnn("history", "d0", 0).out and "kappa" in gisnn("agreement").out


def test_a_typo_makes_no_intent(gisnn, toy):
    refused = gisnn("label", "d0", 0, "mus")
    assert refused.code == 1 and "Did you mean 'music'?" in refused.err and "--new" in refused.err
    assert len(gisnn("intent", "list", "--json").lines) == 3
    assert "is a new intent" in gisnn("label", "d0", 0, "mus", "--new").err


@pytest.mark.both_databases
def test_a_browser_is_named_by_command(gisnn, toy):
    gisnn("label", "d0", 0, "call", "--annotator", "guest-00aa11")
    assert "'小李': 1." in gisnn("annotator", "guest-00aa11", "小李").err
    assert gisnn("history", "d0", 0, "--json").lines[-1]["annotator"] == "小李"
    assert "guest-3fa9c2" in gisnn("annotator", "小李", "li").err


def test_settings_and_the_curve(gisnn, toy):
    gisnn("labelling", "--overlap", 10)
    assert gisnn("labelling", "--retrain-every", 0).lines == [{"overlap": 10, "opinions": 2, "retrain_every": 0}]
    assert "test accuracy" in gisnn("curve").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("mend", "d0", 0, " "), "not blank"),
        (("mend", "d0", 2, "好"), "turns 0 to 1"),
        (("intent", "merge", "call", "call"), "into itself"),
        (("intent", "rename", "nothing", "x"), "Its intents: call, music, weather"),
        (("intent", "key", "call", 10), "digit from 0 to 9"),
        (("labelling", "--overlap", 101), "0 to 100"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(gisnn, toy, arguments, message):
    before = labels.log(toy)
    outcome = gisnn(*arguments)
    assert outcome.code == 1 and message in outcome.err and labels.log(toy) == before


def test_an_intents_count_includes_its_history_turns(store, gisnn):
    said = [Turn("放歌", intent="music", target=False), Turn("下一首", intent="music")]
    import_dialogues(store, "default", [("file", [Dialogue(said)])])
    assert [line["labels"] for line in gisnn("intent", "list", "--json").lines] == [2]
