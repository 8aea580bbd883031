"""A file that an earlier version misread is not stored twice when it is imported again."""

from pathlib import Path

import pytest

from db.data.datasets import dataset_named, intent_topics
from db.importing import Undecided
from gisnn.formats import ReadOptions, read, read_file
from tests.importing.conftest import add, said, stored, written
from workflows.data.transfer import import_readings

CASES = Path(__file__).parents[1] / "formats" / "cases"
AS_BEFORE = ReadOptions(speaker_column="none", literal_labels=True)


@pytest.mark.parametrize("name", ["kefu.csv", "direction.csv", "jddc.tsv"])
def test_agents_turns_that_were_the_users_are_offered_for_replacing(store, name):
    import_readings(store, "default", [read_file(CASES / name, AS_BEFORE)])
    with pytest.raises(Undecided, match="has brought these turns already") as raised:
        import_readings(store, "default", [read_file(CASES / name)])
    import_readings(store, "default", [read_file(CASES / name)], replacing=[raised.value.doubt.replaceable[0].id])
    [dialogue] = stored(store)
    assert dialogue.turns[1].speaker == "system"


def test_that_holds_where_the_log_has_grown_and_has_another_name(store):
    log = "session,发送方,text\n" + "".join(f"{n},买家,问{n}\n{n},客服,答{n}\n" for n in range(1, 4))
    import_readings(store, "default", [read(log.encode(), "mon.csv", AS_BEFORE)])
    with pytest.raises(Undecided, match="has brought these turns already"):
        import_readings(store, "default", [read(f"{log}4,买家,问4\n".encode(), "tue.csv")])


def test_labels_that_were_left_in_the_texts(store):
    add(store, said("__label__music play jazz"), said("__label__phone call home"))
    with pytest.raises(Undecided, match="has brought these turns already"):
        add(store, said("play jazz/music"), said("call home/phone"))


@pytest.mark.parametrize("name", ["null_labels.csv", "hf_minus1.jsonl", "pandas_list.csv", "doccano_hash_old.csv"])
def test_labels_that_were_misread_add_no_dialogue(store, name):
    import_readings(store, "default", [read_file(CASES / name, AS_BEFORE)])
    before = len(stored(store))
    try:
        import_readings(store, "default", [read_file(CASES / name)], skip_bad=True)
    except Undecided as error:
        assert "revised" in error.doubt.answers
    assert len(stored(store)) == before


def test_a_taxonomy_corrects_raw_labels_and_gives_new_intents_their_topic(store):
    import_readings(store, "default", [read_file(CASES / "ls_tax.csv", AS_BEFORE)])
    import_readings(store, "default", [read_file(CASES / "ls_tax.csv")])
    assert written(store) == [["play jazz/music"], ["call home/phone"]]
    assert intent_topics(dataset_named(store, "default")).items() >= {("music", "media"), ("phone", "phone")}
