"""Slots that earlier releases kept as metadata become spans."""

from contextlib import closing
from importlib import import_module

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations

from db.data.datasets import dataset_named
from db.importing import undo_imports
from db.labelling import actions
from db.queries.spans import slot_names
from db.workspace.store import Store
from gisnn import formats
from gisnn.dialogue import Dialogue, Turn
from gisnn.spans import Span
from tests.importing.conftest import add, outcome, stored

SONG = Span(1, 3, "song")
NLPCC = [  # the id, the tagged text, and what 0.2.0 and 0.3.0 kept of it
    ("1", "放<singer>杨宗伟||杨宗纬</singer>的歌", {"singer": ["杨宗伟||杨宗纬"]}),
    ("1", "<song>我们</song>和<song>我们不一样</song>", {"song": ["我们", "我们不一样"]}),
    ("2", "洋葱啊<song>洋葱</song>", {"song": ["洋葱"]}),
    ("3", "停", None),
]


def upgraded(store, workspace):
    """Gives the spans and metadata of each turn, after migration 0012 has been run on the workspace again."""
    with store.backend.migrating() as connection, Operations.context(MigrationContext.configure(connection)):
        import_module("db.migrations.versions.0012_slots_from_metadata").upgrade()
    with closing(Store(workspace)) as again:
        return [(turn.spans, turn.meta) for one in stored(again) for turn in one.turns]


def nlpcc_file():
    def plain(tagged):
        for part in ("||杨宗纬", "<singer>", "</singer>", "<song>", "</song>"):
            tagged = tagged.replace(part, "")
        return tagged

    rows = "".join(f"{id}\t{plain(tagged)}\tmusic\t{tagged}\n" for id, tagged, _ in NLPCC)
    return formats.read(rows.encode(), "corpus.txt").dialogues


@pytest.mark.both_databases
def test_an_nlpcc_file_gets_its_spans_and_another_file_beside_it_gets_none(store, workspace):
    old = nlpcc_file()
    for turn, (_, _, slots) in zip((turn for one in old for turn in one.turns), NLPCC, strict=True):
        turn.spans, turn.meta = None, {"slots": slots} if slots else {}
    add(store, *old)
    add(store, Dialogue([Turn("放稻香", intent="music")], "4"))
    actions.mend(dataset_named(store, "default"), 1, "请放杨宗纬的歌", annotator="li")
    assert upgraded(store, workspace) == [
        ((Span(2, 5, "singer"),), {"original_text": "放杨宗伟的歌"}),
        ((Span(0, 2, "song"), Span(3, 8, "song")), {}),
        (None, {"slots": {"song": ["洋葱"]}}),
        ((), {}),
        (None, {}),
    ]
    result = add(store, *nlpcc_file())
    assert (outcome(result), result.replaced_spans) == ((0, 0, 1, 2), 0)
    assert stored(store)[1].turns[0].spans == (Span(3, 5, "song"),)
    assert undo_imports(dataset_named(store, "default"), [1, 3]).slots == ["singer", "song"]


def test_ccks_turns_without_slots_have_none_and_their_history_is_not_annotated(store, workspace):
    metas = [{"slots": {"song": ["洋葱"]}}, {"code": "RANDOM"}, {}, {"slots": {"song": ["洋葱"], "language": ["en"]}}]
    history = [Turn("嗯", target=False), Turn("啊", target=False)]
    last = [Turn("放洋葱", intent="music", meta={"time": "2018-01-03T09:06"} | meta) for meta in metas]
    add(store, *(Dialogue([*history, turn], str(n)) for n, turn in enumerate(last)))
    found = [spans for spans, _ in upgraded(store, workspace)]
    assert (found[2::3], set(found[::3])) == ([(SONG,), (), (), None], {None})


@pytest.mark.both_databases
def test_entities_become_spans_and_whatever_says_more_or_does_not_fit_stays(store, workspace):
    rasa = {"start": 1, "end": 3, "entity": "song", "value": "洋葱"}
    taken = [
        {"spans": [SONG.as_json()]},
        {"spans": '[{"start": 1, "end": 3, "label": "song"}]'},
        {"entities": [rasa]},
        {"entities": [[1, 3, "song"]]},
        {"entities": [{"id": 7, "start_offset": 1, "end_offset": 3, "label": "song"}]},
    ]
    with_role = {"entities": [rasa | {"role": "next"}]}
    kept = [
        {"spans": [[1, 3, "song"]]},
        {"spans": [SONG.as_json() | {"end": 9}]},
        {"entities": [[1, 3, "song"], [0, 2, "x"]]},
        {"slots": {"song": "洋葱"}},
        {"note": {"spans": []}},
    ]
    metas = [*taken, {"entities": []}, with_role, *kept]
    add(store, *(Dialogue([Turn("放洋葱", intent="a", meta=meta)], f"d{n}") for n, meta in enumerate(metas)))
    wanted = [((SONG,), {})] * len(taken) + [((), {}), ((SONG,), with_role)] + [(None, meta) for meta in kept]
    assert upgraded(store, workspace) == wanted
    assert slot_names(dataset_named(store, "default")) == ["song"]


def test_offsets_refer_to_the_text_before_a_later_file_revised_it(store, workspace):
    add(store, Dialogue([Turn("放洋葱", meta={"spans": [SONG.as_json()]})], "d"))
    add(store, Dialogue([Turn("请放洋葱")], "d"), treat_as="revised")
    assert upgraded(store, workspace) == [((Span(2, 4, "song"),), {})]


def test_empty_lists_alone_give_a_dataset_nothing(store, workspace):
    add(store, Dialogue([Turn("停", intent="stop", meta={"entities": []})], "d"))
    assert upgraded(store, workspace) == [(None, {"entities": []})]
