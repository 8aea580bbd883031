"""Imported spans follow the rules of imported labels."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from sqlalchemy import insert, select

from db.data.datasets import dataset_named
from db.data.imports import all_imports
from db.importing import undo_imports
from db.labelling import actions
from db.labelling.spans import add_slot
from db.models.runs import chosen_run
from db.queries.spans import slot_names
from db.schema.spans import predicted_spans, span_log
from gisnn.dialogue import Dialogue, Turn
from gisnn.errors import InputError
from gisnn.formats.spans import signed
from gisnn.frames import import_frame, samples
from gisnn.spans import Span
from tests.importing.conftest import add, outcome, said, stored

TEXT = "放杨宗伟的洋葱"
SINGER, SONG = Span(1, 4, "singer", "杨宗纬"), Span(5, 7, "song")


def marked(*spans, text=TEXT, id="d"):
    return Dialogue([Turn(text, intent="music", spans=spans)], id)


def spans(store):
    return [turn.spans for one in stored(store) for turn in one.turns]


def own(store):
    return dataset_named(store, "default")


def mark(store, *given):
    actions.record(own(store), 1, None, given, annotator="li")


@pytest.mark.both_databases
def test_a_file_brings_spans_and_slots_once(store):
    when = datetime(2024, 3, 1, tzinfo=UTC)
    first = Dialogue([Turn(TEXT, spans=signed((SINGER, SONG), "wu", when)), Turn("停", spans=()), Turn("嗯")], "d")
    assert add(store, first, dry_run=True).remarks() == ["New slots: 'singer', 'song'."]
    add(store, first)
    assert (spans(store), slot_names(own(store))) == ([(SINGER, SONG), (), None], ["singer", "song"])
    log = store.rows(select(*span_log.c["turn_id", "source", "import_id", "annotator", "created_at"]))
    assert sorted(log)[0] == (1, "import", 1, "wu", when)
    assert outcome(add(store, first)) == (0, 0, 0, 1)
    assert (len(all_imports(own(store))), len(store.rows(select(span_log)))) == (1, 2)


@pytest.mark.both_databases
def test_changed_spans_replace_imported_ones_and_a_file_without_any_leaves_them(store):
    add(store, marked(SINGER))
    plan = add(store, marked(SONG), dry_run=True)
    assert (plan.warnings(), spans(store)) == (["Turns whose spans are replaced by the file's: 1."], [(SINGER,)])
    assert add(store, marked(SONG)) == plan
    assert (outcome(plan), spans(store)) == ((0, 0, 1, 0), [(SONG,)])
    add(store, said(f"{TEXT}/radio", id="d"))
    assert spans(store) == [(SONG,)]
    assert undo_imports(own(store), [2]).slots == ["song"]
    assert (spans(store), slot_names(own(store))) == ([(SINGER,)], ["singer"])


def test_a_persons_spans_stand_and_an_export_of_them_is_not_logged(store):
    add(store, marked(SINGER, SONG))
    mark(store, SONG)
    assert outcome(add(store, *stored(store))) == (0, 0, 0, 1)
    result = add(store, marked(SINGER))
    assert (result.overruled_spans, result.replaced_spans, spans(store)) == (1, 0, [(SONG,)])


def test_a_mended_turn_takes_the_files_spans(store):
    add(store, said(f"{TEXT}/music", id="d"))
    actions.mend(own(store), 1, "请放杨宗纬的洋葱", annotator="li")
    add(store, marked(SINGER, SONG))
    assert spans(store) == [(Span(2, 5, "singer"), Span(6, 8, "song"))]
    assert [outcome(add(store, *again)) for again in ([marked(SINGER, SONG)], stored(store))] == [(0, 0, 0, 1)] * 2


def test_spans_follow_a_revised_text_there_and_back(store):
    add(store, marked(SONG))
    add(store, said(f"请{TEXT}/music", id="d"), treat_as="revised")
    assert spans(store) == [(Span(6, 8, "song"),)]
    undo_imports(own(store), [2])
    assert spans(store) == [(SONG,)]


@pytest.mark.parametrize("given", [SONG, Span(6, 8, "song")], ids=["left as exported", "moved too"])
def test_spans_keep_to_their_words_when_a_text_is_corrected_in_an_export(store, given):
    add(store, marked(SONG))
    assert add(store, marked(given, text=f"请{TEXT}"), treat_as="revised").replaced_spans == 0
    assert spans(store) == [(Span(6, 8, "song"),)]


@pytest.mark.both_databases
def test_spans_stay_until_every_import_that_gave_them_is_undone(store):
    add(store, said(f"{TEXT}/music", id="d"))
    add_slot(own(store), "album")
    add(store, marked(SONG))
    add(store, marked(SONG), said("停/stop", id="e"))
    undo_imports(own(store), [2])
    assert spans(store) == [(SONG,), None]
    undo_imports(own(store), [3])
    assert (spans(store), slot_names(own(store))) == ([None], ["album"])


def test_undoing_counts_peoples_spans_and_stops_at_new_ones(store):
    add(store, marked(SONG))
    agreed = undo_imports(own(store), [1], dry_run=True)
    mark(store)
    with pytest.raises(InputError, match="Somebody has worked"):
        undo_imports(own(store), [1], agreed=agreed)
    undone = undo_imports(own(store), [1])
    assert undone.backup and undone.sentences()[-1] == "Turns whose spans were marked by people: 1."


def test_undoing_deletes_the_predicted_spans_of_the_turns_that_go(trained, store):
    row = {"run_id": chosen_run(own(store)).id, "turn_id": 1, "start": 0, "end": 1, "slot": "song"}
    with store.write() as connection:
        connection.execute(insert(predicted_spans), row)
    undo_imports(own(store), [one.id for one in all_imports(own(store))])
    assert store.rows(select(predicted_spans)) == []


def test_a_dry_run_shows_the_spans(gisnn, tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text(json.dumps({"turns": [{"text": TEXT, "spans": [SINGER.as_json()]}]}))
    assert "singer: 杨宗伟 → 杨宗纬" in gisnn("import", path, "--dry-run").out


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_frame_of_samples_carries_spans_both_ways(store):
    add(store, marked(SINGER), marked(text="停", id="e"), said("放洋葱", id="f"))
    frame = samples()
    assert frame["spans"].tolist() == [[SINGER.as_json()], [], None]
    assert outcome(import_frame(frame)) == (0, 0, 0, 3)
    frame["spans"] = [[SINGER.as_json(), SONG.as_json()], None, [{"start": 1, "end": 3, "label": "song"}]]
    import_frame(frame[["id", "turn", "spans"]])
    assert spans(store) == (edited := [(SINGER, SONG), (), (replace(SONG, start=1, end=3),)])
    import_frame(samples(), "copy")
    assert samples("copy")["spans"].tolist() == [[span.as_json() for span in one] for one in edited]
    frame["spans"] = ["洋葱", None, None]
    with pytest.raises(InputError, match="Row 1: spans are a list"):
        import_frame(frame)
