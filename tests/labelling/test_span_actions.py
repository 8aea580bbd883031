"""Spans are given on the labelling page and by command: with a label or alone, once, and never over others' work."""

from dataclasses import asdict, replace

import pytest
from sqlalchemy import insert, update

from db.data.datasets import dataset_named
from db.importing import import_dialogues
from db.labelling import actions, annotators, items, labels, spans
from db.labelling.settings import Settings, save_settings
from db.models.runs import active_run
from db.schema.runs import runs
from db.schema.spans import predicted_spans
from gisnn import Dialogue, InputError, Span, Turn
from tests.labelling.seat import Seat, current_labels, turns_by_id
from tests.toy import toy_dialogues
from workflows import jobs
from workflows.labelling.exchange import action_from
from workflows.labelling.retraining import retrain_if_due
from workflows.models.training import train_run

TEXT, SINGER = "🎵我想听杨宗伟的歌", Span(4, 7, "singer")


def add_requests(store, *texts, split="train", intent=None):
    """Adds a dialogue for each text, and gives the dataset, which has slots, and the new turns' ids."""
    import_dialogues(store, "songs", [("f", [Dialogue([Turn(text, intent=intent)], split=split) for text in texts])])
    dataset = dataset_named(store, "songs")
    save_settings(dataset, Settings(retrain_every=0))
    for slot in ("singer", "song"):
        spans.add_slot(dataset, slot)
    return dataset, sorted(turns_by_id(dataset))[-len(texts) :]


def suggest(dataset, predicted):
    """Trains a quick model, and has its run predict these spans, by turn id."""
    import_dialogues(dataset.store, dataset.name, [("toy", toy_dialogues(40))])
    run = train_run(dataset, "linear")
    with dataset.store.write() as connection:
        capabilities = asdict(replace(run.capabilities, slots=True))
        connection.execute(update(runs).filter_by(id=run.id).values(capabilities=capabilities))
        for id, own in predicted.items():
            for span in own:
                place = {"start": span.start, "end": span.end, "slot": span.label, "value": span.value}
                connection.execute(insert(predicted_spans).values(run_id=run.id, turn_id=id, **place))


def current_spans(dataset):
    return {id: turn.spans for id, turn in turns_by_id(dataset).items() if turn.spans is not None}


@pytest.mark.both_databases
def test_a_label_and_its_spans_are_stored_once_and_undone_together(store):
    dataset, [id, other] = add_requests(store, TEXT, "你好")
    ann = Seat(dataset)
    given = ann.do("label", "music", spans=(SINGER,), spans_seen=0)
    assert [turn.spans for turn in ann.send(given).changed] == [(SINGER,)]
    ann.do("label", "chat")
    assert (current_spans(dataset), current_labels(dataset)) == ({id: (SINGER,)}, {id: "music", other: "chat"})
    ann.do("undo", given.event)
    assert (current_spans(dataset), current_labels(dataset)) == ({}, {other: "chat"})
    history = [(one.kind, one.annotator, one.text, one.undone) for one in items.history(dataset, id)]
    assert history == [("label", "ann", "music", True), ("spans", "ann", "singer: 杨宗伟", True)]


@pytest.mark.parametrize("kind", ["label", "spans", "mend"])
@pytest.mark.both_databases
def test_a_refused_action_changes_nothing(store, kind):
    dataset, [id] = add_requests(store, TEXT)
    ann = Seat(dataset)
    actions.record(dataset, id, None, (), annotator="bo")
    for details, cause in [
        ({"spans": (Span(4, 40, "singer"),)}, "not within"),
        ({"spans": (SINGER, Span(5, 8, "song"))}, "overlap"),
        ({"spans": (Span(4, 7, "gone"),)}, "no slot 'gone'"),
        ({"spans": (SINGER,), "shown": "别的话"}, "text has been changed"),
        ({"spans": (SINGER,), "spans_seen": 0}, "bo has changed the spans"),
    ]:
        event = ann.do(kind, "我想听一下杨宗纬的歌", **details).event
        assert cause in ann.answer.outcomes[event]
    assert (current_spans(dataset), labels.log(dataset), turns_by_id(dataset)[id].text) == ({id: ()}, [], TEXT)
    agreeing = ann.do(kind, "我想听一下杨宗纬的歌", spans=(), spans_seen=0)
    assert ann.answer.outcomes == {agreeing.event: None}


def test_a_refused_intent_leaves_the_spans_unstored(store):
    dataset, _ = add_requests(store, TEXT)
    Seat(dataset).do("label", "unknown", spans=(SINGER,), new_intent=False)
    assert current_spans(dataset) == {}


@pytest.mark.both_databases
def test_similar_samples_get_spans_only_where_they_are_sure_to_fit(store):
    dataset, ids = add_requests(store, "我要去酒", "我要去酒。", "我要，去酒", "我要去酒吧", "我要去酒！")
    actions.record(dataset, ids[4], None, (Span(0, 1, "singer"),), annotator="bo")
    ann, place, theirs = Seat(dataset), (Span(3, 4, "song"),), current_spans(dataset)
    for given, expected in ((place, dict.fromkeys(ids[:2], place)), ((), dict.fromkeys(ids[:4], ()))):
        done = ann.do("label", "route", spans=given, similar=ids[1:])
        assert current_spans(dataset) == expected | theirs and len(current_labels(dataset)) == 5
        ann.do("undo", done.event)
        assert current_spans(dataset) == theirs


def test_a_mend_with_spans_is_undone_with_them(store):
    dataset, [id] = add_requests(store, TEXT)
    heard = (replace(SINGER, value="Aska杨"),)
    actions.record(dataset, id, None, heard, annotator="bo")
    ann = Seat(dataset)
    done = ann.do("mend", "🎵我想听Aska杨的歌", spans=(Span(4, 9, "singer"),))
    assert current_spans(dataset) == {id: (Span(4, 9, "singer"),)}
    assert [one.kind for one in items.history(dataset, id)] == ["spans", "mend", "spans"]
    ann.do("undo", done.event)
    assert (turns_by_id(dataset)[id].text, current_spans(dataset)) == (TEXT, {id: heard})


@pytest.mark.both_databases
def test_nothing_is_suggested_for_test_samples_nor_shown_of_others_in_a_blind_queue(store):
    dataset, [found, empty, theirs] = add_requests(store, TEXT, "你好", TEXT + "吧")
    _, [test] = add_requests(store, TEXT + "呀", split="test")
    suggest(dataset, {id: [SINGER] for id in (found, theirs, test)})
    actions.record(dataset, theirs, None, (Span(4, 7, "song"),), annotator="bo")
    blind = Seat(dataset).items
    assert [blind[id].suggested_spans for id in (found, empty, theirs, test)] == [(SINGER,), (), None, None]
    assert blind[theirs].turns[0].spans is None and items.history(dataset, theirs, only="ann") == []
    assert Seat(dataset, labelled_too=True).items[theirs].turns[0].spans == (Span(4, 7, "song"),)


def test_a_blind_queue_and_the_history_show_imported_spans(store):
    import_dialogues(store, "songs", [("f", [Dialogue([Turn(TEXT, spans=(SINGER,))], split="train")])])
    dataset = dataset_named(store, "songs")
    item = Seat(dataset).item
    assert item.turns[0].spans == (SINGER,)
    assert [(one.kind, one.spans) for one in items.history(dataset, item.id)] == [("imported_spans", (SINGER,))]


def test_a_second_opinion_is_not_refused_for_the_first_ones_spans(store):
    dataset, [id] = add_requests(store, TEXT)
    save_settings(dataset, Settings(overlap=100))
    for seat, given in [(Seat(dataset), (SINGER,)), (Seat(dataset, "bo"), ())]:
        seat.do("label", "music", spans=given, spans_seen=seat.item.turns[0].spans_seen)
        assert [turn.spans for turn in seat.answer.changed] == [given]
    assert len(labels.log(dataset, id)) == 2


@pytest.mark.both_databases
def test_the_spans_queue_serves_labelled_samples_without_spans_and_counts_toward_training(store, monkeypatch):
    dataset, [first, second, done] = add_requests(store, TEXT, "放歌", "唱歌", intent="music")
    add_requests(store, "没有标签")
    actions.record(dataset, done, None, (), annotator="bo")
    suggest(dataset, {first: [SINGER]})
    ann, logged = Seat(dataset, name="spans"), labels.log(dataset)
    assert ann.upcoming[:3] == [first, second, done + 2]
    assert (ann.item.suggestion, ann.item.suggested_spans) == (None, (SINGER,))
    given = ann.do("spans", spans=(SINGER,))
    ann.do("skip")
    assert (ann.upcoming[0], ann.answer.rest.skipped) == (done + 2, 1)
    assert annotators.taught_since(dataset, active_run(dataset), None) == 1
    started = []
    monkeypatch.setattr(jobs, "start", lambda _dataset, task, **_options: started.append(task))
    for every in (2, 1):
        retrain_if_due(dataset, replace(active_run(dataset), model="default"), Settings(retrain_every=every))
    assert started == ["train"] and ann.queue.retrains
    ann.do("undo", given.event)
    assert (ann.upcoming[0], annotators.taught_since(dataset, active_run(dataset), None)) == (first, 0)
    assert labels.log(dataset) == logged


def test_an_action_from_an_older_outbox_leaves_the_spans_be(store):
    dataset, [id] = add_requests(store, TEXT, intent="music")
    actions.record(dataset, id, None, (SINGER,), annotator="bo")
    sent = {"kind": "label", "annotator": "ann", "turn": id, "text": "music", "hand": "order", "role": None}
    assert list(actions.apply(dataset, [action_from(sent)]).values()) == [None]
    assert current_spans(dataset) == {id: (SINGER,)}


def test_only_a_users_turn_has_spans(bare):
    spans.add_slot(bare, "song")
    system = next(id for id, turn in turns_by_id(bare).items() if turn.speaker == "system")
    with pytest.raises(InputError, match="Only a user's turn"):
        actions.record(bare, system, None, (), annotator="ann")


@pytest.mark.both_databases
def test_slots_and_spans_by_command(toy, gisnn):
    assert "has no slots" in gisnn("label", "d0", 0, "--no-spans").err
    for name in ("a:b", "song", "song"):
        added = gisnn("slot", "add", name)
    assert added.code == 0 and "already" in added.err
    logged = labels.log(toy)
    for arguments, cause in [
        ((), "Give an INTENT"),
        (("--no-spans", "--blind"), "Give an INTENT"),
        (("music", "--span", "1-2"), "START:END:SLOT"),
        (("music", "--span", "1:2:song", "--no-spans"), "not both"),
        (("music", "--span", "1:90:song"), "not within"),
        (("music", "--span", "1:2:sing"), "The slots are: a:b, song."),
    ]:
        assert cause in gisnn("label", "d0", 0, *arguments).err
    assert (labels.log(toy), current_spans(toy)) == (logged, {})

    assert gisnn("label", "d0", 0, "music", "--span", "2:4:song", "--span", "0:1:a:b", "--annotator", "ann").code == 0
    assert gisnn("slot", "list", "--json").lines == [{"name": "a:b", "spans": 1}, {"name": "song", "spans": 1}]
    assert "has spans" in gisnn("slot", "remove", "song").err and "no slot" in gisnn("slot", "remove", "x").err
    assert gisnn("label", "d0", 0, "--no-spans", "--annotator", "bo").code == 0
    assert gisnn("slot", "remove", "song").code == 0 and spans.slot_counts(toy) == {"a:b": 0}
    told = gisnn("history", "d0", 0, "--json").lines
    assert [(one["annotator"], len(one["spans"])) for one in told if "spans" in one] == [("ann", 2), ("bo", 0)]
    assert "a:b: " in gisnn("history", "d0", 0).out
