"""Clips in a workspace: through later imports, undoing, deleting, backups and exports."""

import json
import zipfile
from contextlib import closing

import pytest

from db.data.datasets import dataset_named
from db.workspace.store import Store
from gisnn.errors import InputError
from tests.audio.conftest import clip_count, heard, metas
from tests.contents import contents
from tests.sounds import log, wav, zipped
from workflows.data import transfer

ONE, TWO, THREE, FOUR = map(wav, (300, 400, 500, 600))
MONDAY, TUESDAY = log({"放歌": "c/1.wav", "打电话": "c/2.wav"}, "m"), log({"导航": "c/1.wav", "天气": "c/2.wav"}, "t")
CLIPS, OTHERS = {"c/1.wav": ONE, "c/2.wav": TWO}, {"c/1.wav": THREE, "c/2.wav": FOUR}
HEARD, ALL = {"放歌": ONE, "打电话": TWO}, {"放歌": ONE, "打电话": TWO, "导航": THREE, "天气": FOUR}


@pytest.fixture
def monday(load):
    assert load("monday.zip", {"log.jsonl": MONDAY} | CLIPS)[0] == 0


@pytest.fixture
def undo(gisnn):
    def run(id):
        outcome = gisnn("imports", "--undo", id, "--yes")
        assert outcome.code == 0
        return outcome.err

    return run


def test_a_folders_clips_are_copied_and_a_dry_run_only_counts_them(gisnn, load, store, tmp_path):
    (folder := tmp_path / "c").mkdir()
    for name, data in CLIPS.items():
        (tmp_path / name).write_bytes(data)
    before = contents(store)
    assert "Clips found: 2 of the 2" in load("log.jsonl", MONDAY, folder, "--dry-run")[1]
    assert contents(store) == before
    load("log.jsonl", MONDAY, "--audio", folder)
    (folder / "1.wav").unlink()
    assert heard(store) == HEARD
    assert [one["clips"] for one in gisnn("imports", "--json").lines] == [2]


def test_a_log_has_the_clips_beside_it_but_those_replace_none(gisnn, load, store, tmp_path):
    (folder := tmp_path / "week" / "c").mkdir(parents=True)
    (folder / "1.wav").write_bytes(ONE)
    (folder / "2.wav").symlink_to(outside := tmp_path / "2.wav")
    outside.write_bytes(TWO)
    paths = {"放歌": "c\\1.wav", "打电话": "c/2.wav", "导航": "../2.wav", "天气": str(outside), "停": "长" * 300}
    load("week/log.jsonl", log(paths))
    assert heard(store) == dict.fromkeys(paths) | {"放歌": ONE}
    (folder / "1.wav").write_bytes(THREE)
    load("week/log.jsonl", log(paths))
    assert heard(store) == dict.fromkeys(paths) | {"放歌": ONE}
    assert gisnn("import", folder.parent).code == 0
    assert heard(store) == dict.fromkeys(paths) | {"放歌": THREE}


def test_the_same_file_again_changes_nothing_with_or_without_its_clips(monday, load, store):
    before = contents(store)
    load("monday.zip", {"log.jsonl": MONDAY} | CLIPS)
    load("clips.zip", CLIPS)
    said = load("log.jsonl", MONDAY)[1]
    assert ("in the workspace already: 2." in said, "without their clips" in said) == (True, False)
    assert contents(store) == before


@pytest.mark.both_databases
def test_a_clip_is_kept_once_and_for_as_long_as_a_turn_has_it(monday, gisnn, load, undo, store):
    load("tuesday.zip", {"log.jsonl": TUESDAY, "c/1.wav": THREE, "c/2.wav": TWO})
    load("monday.zip", {"log.jsonl": MONDAY} | CLIPS, "--dataset", "other")
    assert (heard(store), clip_count(store)) == (ALL | {"天气": TWO}, 3)
    assert "Clips that go: 1." in undo(2)
    assert (heard(store), clip_count(store)) == (HEARD, 2)
    gisnn("datasets", "--delete", "default", "--yes")
    assert heard(store, "other") == HEARD
    gisnn("datasets", "--delete", "other", "--yes")
    assert clip_count(store) == 0


def test_a_dialogue_that_grows_gets_clips_and_keeps_them_when_its_first_import_is_undone(monday, load, undo, store):
    turns = [{"text": "放歌", "audio": "c/1.wav"}, {"text": "下一首", "audio": "c/3.wav"}]
    load("grown.zip", {"log.jsonl": json.dumps({"id": "m0", "turns": turns}), "c/3.wav": THREE})
    assert heard(store) == HEARD | {"下一首": THREE}
    undo(1)
    assert (heard(store), clip_count(store)) == ({"放歌": ONE, "下一首": THREE}, 2)


def test_the_latest_files_clip_holds_until_it_is_undone(monday, load, undo, store):
    assert "Clips replaced by the file's: 1." in load("again.zip", {"log.jsonl": MONDAY} | CLIPS | {"c/1.wav": FOUR})[1]
    assert heard(store) == HEARD | {"放歌": FOUR}
    undo(2)
    assert (heard(store), clip_count(store)) == (HEARD, 2)


@pytest.mark.both_databases
def test_a_log_that_gains_the_columns_gives_them_to_its_stored_turns(load, undo, store):
    load("a.csv", "session_id,text,city\n1,放歌,北京\n".encode())
    table = "session_id,text,wav,nbest\n1,放歌,1.wav,放哥|方格\n"
    load("b.zip", {"b.csv": table, "1.wav": ONE})
    load("c.zip", {"c.csv": table + "2,停,,\n", "1.wav": ONE})
    undo(2)
    assert metas(store)["放歌"] == {"city": "北京", "audio": "1.wav", "nbest": ["放哥", "方格"]}
    assert heard(store)["放歌"] == ONE
    undo(3)
    assert (metas(store), clip_count(store)) == ({"放歌": {"city": "北京"}}, 0)


@pytest.mark.both_databases
def test_clips_that_come_later_are_an_import_of_their_own(gisnn, load, undo, store):
    assert "Turns without their clips: 2." in load("log.jsonl", MONDAY)[1]
    assert "Stored turns that get a clip: 2." in load("clips.zip", CLIPS, "--dry-run")[1]
    assert clip_count(store) == 0
    load("clips.zip", CLIPS)
    assert heard(store) == HEARD
    assert [(one["file"], one["clips"]) for one in gisnn("imports", "--json").lines] == [
        ("log.jsonl", 0),
        ("clips.zip", 2),
    ]
    undo(2)
    assert (heard(store), clip_count(store)) == (dict.fromkeys(HEARD), 0)


def test_clips_that_come_later_never_go_to_another_log_with_the_same_paths(load, store):
    load("monday.jsonl", MONDAY)
    load("tuesday.jsonl", TUESDAY)
    code, said = load("others.zip", OTHERS)
    assert (code, clip_count(store)) == (1, 0)
    assert "The imports 1, 2 each name a clip 'c/1.wav'. Say with --for-import" in said
    load("others.zip", OTHERS, "--for-import", 2)
    load("others.zip", OTHERS)
    assert heard(store) == ALL | dict.fromkeys(HEARD)
    load("clips.zip", CLIPS)
    assert heard(store) == ALL


def test_clips_for_a_log_that_only_gave_the_paths_go_when_it_is_undone(load, undo, store):
    load("a.csv", "session_id,text\n1,放歌\n".encode())
    load("b.csv", "session_id,text,audio\n1,放歌,c/1.wav\n".encode())
    assert "No turn of import 1 names a clip." in load("clips.zip", CLIPS, "--for-import", 1)[1]
    load("clips.zip", CLIPS, "--for-import", 2)
    assert heard(store) == {"放歌": ONE}
    assert "Clips that go: 1." in undo(2)
    assert (heard(store), clip_count(store)) == ({"放歌": None}, 0)


def test_a_dry_run_lists_every_clip_that_is_lacking(load):
    files = {"log.jsonl": log({f"第{number}句": f"D:\\c\\{number}.wav" for number in range(1, 10)})} | CLIPS
    said = load("week.zip", files)[1]
    assert ("files: 7 ('D:\\c\\3.wav', " in said, "9.wav" in said, "--dry-run lists" in said) == (True, False, True)
    assert "| D:\\c\\9.wav | Clips that are not among the files" in load("week.zip", files, "--dry-run")[1]


def test_clips_that_no_turn_could_take_are_refused(toy, load):
    code, said = load("clips.zip", CLIPS)
    assert (code, "No turn of 'default' names a clip" in said) == (1, True)


@pytest.mark.both_databases
def test_a_replacing_log_keeps_the_clips_of_its_turns(monday, load, store):
    table = "session_id,text,audio\nx,放歌,c/1.wav\nx,你好,\n".encode()
    said = load("joined.csv", table, "--replace", 1, "--yes")[1]
    assert ("Clips that go: 1." in said, "without their clips" in said) == (True, False)
    assert (heard(store), clip_count(store)) == ({"放歌": ONE, "你好": None}, 1)


def test_another_log_in_its_place_does_not_inherit_them(monday, load, store):
    load("tuesday.jsonl", TUESDAY, "--replace", 1, "--yes")
    assert (heard(store), clip_count(store)) == ({"导航": None, "天气": None}, 0)


@pytest.mark.both_databases
def test_clips_survive_a_backup_a_restore_and_a_copy(monday, gisnn, load, undo, store, tmp_path):
    assert gisnn("backup", backup := tmp_path / "backup.db").code == 0
    undo(1)
    assert gisnn("restore", backup, "--yes").code == 0
    load("tuesday.zip", {"log.jsonl": TUESDAY} | OTHERS)
    assert heard(store) == ALL
    assert gisnn("copy", tmp_path / "copy.db").code == 0
    with closing(Store(tmp_path / "copy.db")) as copy:
        assert heard(copy) == ALL


@pytest.mark.parametrize("format", ["native", "csv"])
def test_an_export_with_clips_imports_back_whole(monday, gisnn, load, store, tmp_path, format):
    paths = {
        "导航": "c/1.wav",
        "天气": "D:\\录音\\7.wav",
        "停": "8",
        "好": "https://files.invalid/.9.wav",
        "嗯": "gone.wav",
    }
    load("tuesday.zip", {"log.jsonl": log(paths, "t"), "c/1.wav": THREE, "录音/7.wav": FOUR, "8.wav": ONE})
    assert "Clips that are left out: 5." in gisnn("export", tmp_path / "all.jsonl").err
    exported = gisnn("export", archive := tmp_path / "all.zip", "--format", format)
    assert "Turns whose 'audio' is changed, since it was shared or unfit for a file: 2." in exported.err
    assert gisnn("import", archive, "--dataset", "again").code == 0
    assert heard(store, "again") == heard(store)
    assert {text for text, meta in metas(store, "again").items() if meta != metas(store)[text]} == {"放歌", "导航"}
    before = contents(store)
    assert gisnn("import", archive).code == 0
    assert contents(store) == before


@pytest.mark.both_databases
def test_a_filtered_export_has_only_its_own_clips(monday, gisnn, tmp_path):
    gisnn("export", archive := tmp_path / "some.zip", "--text", "电话")
    with zipfile.ZipFile(archive) as opened:
        assert opened.namelist() == ["dialogues.jsonl", "c/2.wav"]


def test_a_page_makes_no_archive_that_could_not_be_uploaded_again(monday, store, monkeypatch):
    monkeypatch.setattr(transfer, "FILE_BYTES", len(zipped(CLIPS)))
    with pytest.raises(InputError, match="gisnn export all"):
        transfer.export_small_zip(dataset_named(store, "default"), "native")
