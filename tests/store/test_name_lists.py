"""Tests showing, searching and editing name lists, in the workflow and by command."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from sqlalchemy import select

from db.data import lexicons
from db.data.datasets import dataset_named
from db.data.lexicons import Change, read_lexicons, save_lexicons
from db.importing import import_dialogues
from db.labelling import spans
from db.models.runs import active_run
from db.schema.data import turns
from db.workspace import accounts
from db.workspace.access import Forbidden
from gisnn.dialogue import Dialogue, Turn
from gisnn.errors import InputError
from gisnn.spans import Span
from tests.sharing.conftest import PASSWORD, add_team
from workflows.data import name_lists
from workflows.data.name_lists import Name, change_list, find_labelled, find_listed
from workflows.models.training import train_run

SONGS = ["快乐崇拜", "音乐之声", "西安人的歌", "先知", "Yellow (Live)", "女儿情", "快乐"]


@pytest.fixture
def songs(toy):
    save_lexicons(toy, {"songs": SONGS})
    return toy


@pytest.fixture
def labelled(store):
    """Gives a dataset with singers' spans in every split, beside another dataset that has one too."""
    said = [
        ("default", "train", "😀放周杰伦", Span(2, 5, "singer")),
        ("default", "train", "周杰伦", Span(0, 3, "singer")),
        ("default", "train", "听周杰轮", Span(1, 4, "singer", "周杰伦")),
        ("default", "train", "放王菲", Span(1, 3, "singer")),
        ("default", "val", "放赵雷", Span(1, 3, "singer")),
        ("default", "test", "听王菲", Span(1, 3, "singer")),
        ("default", "test", "放成都", Span(1, 3, "song")),
        ("other", "train", "放韩红", Span(1, 3, "singer")),
    ]
    for name, split, text, span in said:
        import_dialogues(store, name, [(text, [Dialogue([Turn(text, intent="music")], text, split)])])
        with store.write() as connection:
            turn = connection.execute(select(turns).filter_by(text=text)).one()
            spans.ensure_slots(connection, turn.dataset_id, [span.label])
            spans.append(connection, turn.dataset_id, turn, [span], annotator="ann")
    return dataset_named(store, "default")


def texts(found):
    return [name.text for name in found.names]


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ("快乐", ["快乐", "快乐崇拜"]),
        ("KuaiLe", ["快乐", "快乐崇拜"]),
        ("yin yue", ["音乐之声"]),
        ("xian", ["先知", "西安人的歌"]),
        ("xi'an", ["西安人的歌"]),
        ("nüer", ["女儿情"]),
        ("ruer", []),  # 女 is seldom read so
        ("ｙｅｌｌｏｗ", ["Yellow (Live)"]),
        ("(", ["Yellow (Live)"]),
        (".*", []),
        ("'", []),
        ("an" * 30, []),
    ],
)
def test_a_search_is_by_text_or_by_pinyin(songs, search, expected):
    assert texts(find_listed(songs, "songs", search)) == expected


def test_a_page_past_the_end_is_the_last(songs):
    found = find_listed(songs, "songs", page=9, size=3)
    assert (texts(found), found.total, found.page) == (SONGS[6:], 7, 3)
    assert texts(find_listed(songs, "songs", page=2, size=3)) == SONGS[3:6]


@pytest.mark.both_databases
def test_people_who_edit_at_once_keep_each_others_changes(songs):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda old: change_list(songs, "songs", add=[f"新{old}"], remove=[old]), SONGS))
    assert sorted(read_lexicons(songs)["songs"]) == sorted(f"新{old}" for old in SONGS)


def test_an_undo_takes_back_only_what_its_change_did(songs):
    change = change_list(songs, "songs", add=[" 晴天 ", "", "晴天", "先知"], remove=["快乐", "没有的"])
    assert change == Change("songs", ["晴天"], ["快乐"], 7)
    change_list(songs, "songs", add=["别人的"])
    name_lists.undo(songs, change)
    assert sorted(read_lexicons(songs)["songs"]) == sorted([*SONGS, "别人的"])

    emptied = change_list(songs, "songs", remove=[*SONGS, "别人的"])
    assert read_lexicons(songs) == {}
    assert name_lists.undo(songs, emptied).size == 8


@pytest.mark.parametrize("name", ["两\n行", "a\x00b", "a\u2028b", "\ud800", "长" * 201])
def test_one_bad_name_refuses_the_whole_change(songs, name):
    with pytest.raises(InputError, match="A name is one line of at most 200 characters"):
        change_list(songs, "songs", add=["晴天", name], remove=["快乐"])
    assert read_lexicons(songs) == {"songs": SONGS}


def test_a_list_has_a_title_and_a_limit(songs, monkeypatch):
    monkeypatch.setattr(lexicons, "LINES", 7)
    with pytest.raises(InputError, match="at most 7 names, not 8"):
        change_list(songs, "songs", add=["晴天"])
    with pytest.raises(InputError, match="A name list needs a name"):
        change_list(songs, " ", add=["晴天"])
    with pytest.raises(InputError, match="at most 200 characters"):
        name_lists.upload(songs, b"a" * 201, "long.txt")
    assert read_lexicons(songs) == {"songs": SONGS}


def test_everybody_may_look_but_only_an_admin_may_edit(songs):
    add_team(songs.store)
    visited = dataset_named(songs.store.visited_by(accounts.sign_in(songs.store, "annotator", PASSWORD)), "default")
    assert texts(find_listed(visited, "songs")) == SONGS
    for work in (partial(change_list, add=["晴天"]), name_lists.remove_list, name_lists.list_file):
        with pytest.raises(Forbidden, match="Only an admin"):
            work(visited, "songs")
    assert read_lexicons(songs) == {"songs": SONGS}


@pytest.mark.parametrize(("replace", "kept"), [(True, ["快乐"]), (False, SONGS)])
def test_an_upload_that_would_remove_names_waits_for_an_answer(songs, replace, kept):
    assert name_lists.upload(songs, name_lists.list_file(songs, "songs"), "songs.txt") == Change("songs", [], [], 7)
    uploaded = name_lists.upload(songs, "快乐\n晴天\n".encode(), "songs.txt")
    assert (uploaded.lacking, read_lexicons(songs)) == (SONGS[:6], {"songs": SONGS})
    change_list(songs, "songs", add=["别人的"])
    name_lists.accept(songs, uploaded, replace=replace)
    assert read_lexicons(songs) == {"songs": ["晴天", "别人的", *kept]}


@pytest.mark.both_databases
def test_only_the_training_splits_spans_give_names(labelled):
    assert name_lists.slot_sizes(labelled) == {"singer": 2, "song": 0}
    names = [Name("周杰伦", {"周杰伦": 2, "周杰轮": 1}), Name("王菲", {"王菲": 1})]
    assert find_labelled(labelled, "singer").names == names
    assert find_labelled(labelled, "singer", "wangfei").names == names[1:]


def test_a_run_that_uses_lists_is_known_to_be_behind_them(trained):
    run = active_run(trained)
    assert not name_lists.lists_changed_since(trained, run)
    change_list(trained, "songs", add=["晴天"])
    assert name_lists.lists_changed_since(trained, run)
    assert not name_lists.lists_changed_since(trained, train_run(trained, "isnn", epochs=1))
    run = train_run(trained, epochs=1, lexicons={"singers": ["王菲"]})
    assert not name_lists.lists_changed_since(trained, run)
    change_list(trained, "songs", add=["成都"], remove=["晴天"])
    assert name_lists.lists_changed_since(trained, run)


def test_the_command_changes_shows_and_searches(gisnn, labelled, tmp_path):
    (tmp_path / "more.txt").write_text("快乐\n晴天\n", "utf-8")
    added = gisnn("lexicons", "songs", "--add", "成都", "--add-file", tmp_path / "more.txt", "--json")
    assert added.lines == [{"title": "songs", "added": ["成都", "快乐", "晴天"], "removed": [], "names": 3}]
    assert "| songs | 0     | 1       | 2" in gisnn("lexicons", "songs", "--remove-name", "快乐").out
    assert gisnn("lexicons", "songs", "--search", "qingtian", "--json").lines == [{"name": "晴天"}]
    assert "These are 1 of 2 names" in gisnn("lexicons", "songs", "--limit", 1).err
    assert "| 周杰伦 | 3     | 周杰轮" in gisnn("lexicons", "--slot", "singer").out
    sizes = [{"title": "songs", "names": 2}, {"slot": "singer", "names": 2}, {"slot": "song", "names": 0}]
    assert gisnn("lexicons", "--json").lines == sizes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["song"], "has no name list 'song'"),
        (["song", "--remove-name", "快乐"], "has no name list 'song'"),
        (["songs", "--remove", "songs"], "only one of"),
        (["--remove", "songs", "--add", "晴天"], "give its title"),
        (["--search", "快乐"], "To search, give"),
        (["--slot", "song"], "There is no slot 'song'"),
        (["songs", "--add", " "], "at least one name"),
    ],
)
def test_the_command_refuses_what_is_unclear(gisnn, songs, arguments, message):
    assert message in gisnn("lexicons", *arguments).err
    assert read_lexicons(songs) == {"songs": SONGS}


def test_training_with_a_file_keeps_a_copy_of_the_names_that_it_replaces(toy, gisnn, tmp_path):
    assert gisnn("lexicons", "songs", "--add", "晴天", "--add", "成都").code == 0
    (tmp_path / "songs.txt").write_text("成都\n", "utf-8")
    for _again in range(2):
        assert gisnn("train", "--model", "linear", "--lexicon", tmp_path / "songs.txt").code == 0
    assert [sorted(file.read_text("utf-8-sig").split()) for file in tmp_path.glob("*-backups/*")] == [["成都", "晴天"]]


def test_a_list_is_backed_up_each_time_that_it_would_be_replaced(trained):
    name_lists.change_list(trained, "spare", add=["晴天"])
    name_lists.back_up_replaced(trained, {"spare": ["稻香"]})["spare"].unlink()
    again = name_lists.back_up_replaced(trained, {"spare": ["稻香"]})["spare"]
    assert again.read_text(encoding="utf-8") == "晴天\n"
