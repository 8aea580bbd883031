"""Topics and display names, and changes to intents that are made from a view that is out of date."""

from colorsys import rgb_to_hls
from math import remainder

import pytest
from sqlalchemy import update

from db.data import intents
from db.data.datasets import dataset_named, display_names, intent_topics
from db.data.deleting import delete_dataset
from db.data.intents import ChangedMeanwhile, all_intents
from db.data.lexicons import save_lexicons
from db.labelling import labels
from db.schema.runs import runs
from drawing.intents import IntentStyles
from drawing.language import speaking
from drawing.templating import render
from gisnn.errors import InputError
from tests.contents import contents
from workflows import jobs
from workflows.data.intents import WithIntents
from workflows.data.transfer import add_sample


def named(dataset, name):
    return next(intent for intent in all_intents(dataset) if intent.name == name)


@pytest.mark.both_databases
def test_the_commands_set_and_list_topics_and_display_names(toy, gisnn):
    assert "topic" not in gisnn("intent", "list").out
    for arguments in [
        ("add", "music/pause"),
        ("topic", "call", "music"),
        ("display", "call", "Phone"),
        ("display", "call", "打电话", "--language", "zh"),
        ("display", "music", "媒体", "--language", "zh", "--topic"),
    ]:
        assert gisnn("intent", *arguments).code == 0
    listed = {line["name"]: line for line in gisnn("intent", "list", "--json").lines}
    assert [line["topic"] for line in listed.values()] == ["music", "music", "weather", "music"]
    assert listed["call"]["display_names"] == {"en": "Phone", "zh": "打电话"}
    assert listed["call"]["topic_display_names"] == {"zh": "媒体"}
    assert "| call        | music   | Phone             | 打电话" in gisnn("intent", "list").out
    gisnn("intent", "topic", "call", "")
    gisnn("intent", "display", "call", "")
    assert (named(toy, "call").topic, named(toy, "call").display_names) == ("call", {})


@pytest.mark.only_on("sqlite")
def test_bad_names_are_refused_and_change_nothing(toy, gisnn):
    gisnn("intent", "display", "call", "电话")
    before = contents(toy.store)
    for arguments, said in [
        (("topic", "nosuch", "a"), "Its intents: call, music, weather"),
        (("topic", "call", "a" * 201), "1 to 200"),
        (("display", "music", "电话"), "already stands for 'call'"),
        (("display", "music", "weather"), "already stands for 'weather'"),
        (("display", "music", "a\nb"), "one line"),
        (("display", "music", "a", "--language", "fr"), "en, zh"),
        (("display", "nosuch", "a", "--topic"), "no topic 'nosuch'"),
        (("add", "电话"), "display name of 'call'"),
        (("rename", "music", "电话"), "display name of 'call'"),
    ]:
        outcome = gisnn("intent", *arguments)
        assert outcome.code and said in outcome.err
    assert contents(toy.store) == before


@pytest.mark.both_databases
def test_topics_and_display_names_under_rename_merge_and_archive(toy):
    intents.rename(toy, "music", "music.play")
    intents.rename(toy, "call", "music.call")
    intents.edit(toy, "music.call", {"display_names": {"zh": "点歌"}})
    intents.rename(toy, "music.call", "request")  # names no topic, so it stays in the one that it shares
    intents.rename(toy, "weather", "forecast")  # was its own topic, and still is
    intents.archive(toy, "request")
    assert intent_topics(toy) == {"request": "music", "music.play": "music", "forecast": "forecast"}
    assert display_names(toy)[0] == {"request": {"zh": "点歌"}}
    intents.rename(toy, "music.play", "audio.play")
    intents.merge(toy, "request", "forecast")
    assert intent_topics(toy) == {"audio.play": "audio", "forecast": "forecast"}
    assert display_names(toy)[0] == {}


def test_a_name_that_is_taken_back_is_no_former_name(toy):
    for old, new in [("call", "phone"), ("phone", "call"), ("call", "phone"), ("phone", "call")]:
        intents.rename(toy, old, new)
    assert named(toy, "call").former_names == ["phone"]


@pytest.mark.both_databases
def test_an_edit_follows_its_intent_and_keeps_a_colleagues_change(toy):
    seen = named(toy, "call")
    intents.edit(toy, "call", {"name": "phone", "display_names": {"en": "Phone"}})
    intents.rename(toy, "music", "songs")
    intents.edit(toy, seen.id, {"description": "Mine", "display_names": {"zh": "电话"}}, seen=vars(seen))
    saved = named(toy, "phone")
    assert (saved.description, saved.display_names) == ("Mine", {"en": "Phone", "zh": "电话"})
    for changes in [{"name": "dial", "digit": 9}, {"display_names": {"en": "Dial"}}]:
        with pytest.raises(ChangedMeanwhile):
            intents.edit(toy, seen.id, changes, seen=vars(seen))
    with pytest.raises(InputError, match="digit from 0 to 9"):
        intents.edit(toy, seen.id, {"name": "dial", "digit": 11})
    assert named(toy, "phone") == saved
    intents.name_topic(toy, "phone", {"zh": "通讯"})
    with pytest.raises(ChangedMeanwhile):
        intents.name_topic(toy, "phone", {"zh": "联系"}, seen={})
    intents.merge(toy, "phone", "songs")
    with pytest.raises(InputError, match="merged into another"):
        intents.archive(toy, seen.id)


@pytest.mark.both_databases
def test_only_an_intent_that_nothing_uses_is_withdrawn_and_its_name_is_free_again(toy):
    ids = {name: intents.add(toy, name) for name in ("undone", "spare", "standing")}
    labels.record(toy, 1, "undone", annotator="a")
    labels.undo(toy, labels.log(toy, 1)[-1].id, annotator="a")
    for name in ("standing", "call"):  # the second replaces the first, which an undo would bring back
        labels.record(toy, 2, name, annotator="a")
    with toy.store.write() as connection:
        assert intents.withdraw_unused(connection, toy.id, [1, *ids.values()]) == [ids["undone"], ids["spare"]]
    assert (
        list(intent_topics(toy)) == [one.name for one in all_intents(toy)] == ["call", "music", "weather", "standing"]
    )
    assert "undone" in [entry.intent for entry in labels.log(toy, 1)]
    intents.rename(toy, "standing", "spare")
    assert intents.add(toy, "undone") == ids["undone"]
    assert [(one.name, one.digit) for one in all_intents(toy)[3:]] == [("undone", 4), ("spare", 6)]


def test_an_intent_that_only_a_run_knows_is_archived_instead(trained):
    id = intents.add(trained, "extra")
    with trained.store.write() as connection:
        connection.execute(update(runs).values(intent_ids=[1, 2, id]))
        assert intents.withdraw_unused(connection, trained.id, [id]) == []
    assert named(trained, "extra").archived


@pytest.mark.both_databases
def test_a_write_to_a_deleted_dataset_says_so(toy):
    delete_dataset(toy)
    for write in [
        lambda: intents.add(toy, "new"),
        lambda: save_lexicons(toy, {"songs": ["父亲"]}),
        lambda: jobs.start(toy, "train"),
    ]:
        with pytest.raises(InputError, match="has been deleted"):
            write()


def test_without_topics_each_intent_has_a_colour_of_its_own():
    styles = IntentStyles({"a": "a", "b.x": "b", "c": "c"})
    assert (styles.has_topics, list(styles.values())) == (False, ["#4477aa", "#ee6677", "#228833"])
    assert (styles["unknown"], "unknown" in styles) == ("#999999", False)


def test_a_topics_intents_are_shades_of_one_hue_and_keep_them_when_one_is_added():
    topics = {f"{topic}.{number}": topic for number in range(6) for topic in "ab"}
    styles = IntentStyles(topics)
    hues = {name: rgb_to_hls(*(part / 255 for part in bytes.fromhex(styles[name][1:])))[0] for name in topics}
    assert all(abs(remainder(hues[name] - hues[f"{topic}.0"], 1)) < 0.03 for name, topic in topics.items())
    assert len(set(styles.values())) == len(topics)
    assert styles.items() <= IntentStyles(topics | {"a.new": "a", "c": "c"}).items()


@pytest.mark.only_on("sqlite")
def test_the_sample_is_shown_by_topic_and_in_the_readers_language(store):
    add_sample(store)
    sample = dataset_named(store, "sample")
    intents.edit(sample, "chat", {"display_names": {"en": "<b>talk</b>"}})
    styles, known = WithIntents(sample).colours, all_intents(sample)
    assert styles.members["contacts"] == ["call", "message"]
    assert (styles.title("call"), styles.topic_title("contacts")) == ("call", "contacts")
    with speaking("zh"):
        assert [styles.title("call"), *map(styles.topic_title, ["contacts", "music"])] == ["打电话", "通讯", "音乐"]
    assert ">&lt;b&gt;talk&lt;/b&gt;<" in render(
        "labelling/intents", shared={}, alone=known, counts={}, open="", colours=styles
    )
