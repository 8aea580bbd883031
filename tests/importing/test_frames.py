import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from db.data.datasets import dataset_named
from db.data.imports import all_imports
from db.importing import undo_imports
from gisnn import InputError
from gisnn.dialogue import Dialogue, Turn
from gisnn.frames import import_frame, samples
from tests.importing.conftest import add, outcome, said, written

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
BEFORE = [["放首歌/music", "哪一首", "晴天/NULL"], ["打给妈妈"]]


@pytest.fixture
def small(store):
    first = Dialogue(
        [Turn("放首歌", intent="music"), Turn("哪一首", "system"), Turn("晴天", intent="NULL")], "1", "test"
    )
    add(store, first, said("打给妈妈", split="train"))
    return store


def test_samples_without_a_run(small):
    frame = samples()
    assert frame[["id", "turn", "text", "split", "label"]].fillna("").to_numpy().tolist() == [
        ["1", 0, "放首歌", "test", "music"],
        ["1", 2, "晴天", "test", "NULL"],
        ["file:2", 0, "打给妈妈", "train", ""],
    ]
    assert frame[["predicted", "confidence", "gate", "out_of_fold"]].isna().all(axis=None)
    with pytest.raises(InputError, match="no model yet"):
        samples(run=1)


@pytest.mark.only_on("sqlite")
def test_samples_have_the_runs_answers_for_new_turns_too(trained):
    import_frame(pd.DataFrame({"text": ["从来没说过的话"]}))
    frame = samples()
    assert frame["text"].iloc[-1] == "从来没说过的话"
    assert frame["predicted"].isin(set(frame["label"].dropna())).all()
    assert frame["confidence"].between(0, 1).all()


def test_a_frame_is_read_as_a_table_and_can_be_undone(store):
    columns = {
        "会话ID": [7, 7, 7, 8],
        "发送方": ["买家", "客服", "买家", "买家"],
        "文本": ["在吗", "您好", None, 10086],
    }
    frame = pd.DataFrame(columns | {"意图": pd.Categorical(["问候", None, None, "电话"])}).set_index("会话ID")
    with pytest.warns(UserWarning, match="Empty turns passed over: 1"):
        assert outcome(import_frame(frame)) == (2, 0, 0, 0)
    assert written(store) == [["在吗/问候", "您好"], ["10086/电话"]]
    assert outcome(import_frame(frame)) == (0, 0, 0, 2)
    dataset = dataset_named(store, "default")
    undo_imports(dataset, [one.id for one in all_imports(dataset)])
    assert written(store) == []


@pytest.mark.parametrize("columns", [None, ["id", "turn", "text", "label"], ["id", "turn", "label"]])
def test_edited_labels_correct_the_same_turns_however_the_frame_is_cut(small, columns):
    frame = samples()
    assert outcome(import_frame(frame)) == (0, 0, 0, 2)
    frame.loc[frame["turn"] == 2, "label"] = "music"
    frame.loc[frame["label"].isna(), "label"] = "NULL"
    assert outcome(import_frame(frame[columns or frame.columns].iloc[:0:-1])) == (0, 0, 2, 0)
    assert written(small) == [["放首歌/music", "哪一首", "晴天/music"], ["打给妈妈/NULL"]]
    dataset = dataset_named(small, "default")
    undo_imports(dataset, [all_imports(dataset)[-1].id])
    assert written(small) == BEFORE


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.replace("晴天", "雨天"), "Row 2 is not turn 2 of the stored dialogue '1'"),
        (lambda frame: pd.concat([frame, frame.assign(label="a")]), "Row 4 gives turn 0 of '1' a second label"),
        (lambda frame: frame.assign(label=["a", "['a', 'b']", "a"]), "row 2: a turn takes one intent"),
    ],
)
def test_a_frame_that_no_longer_fits_changes_nothing(small, change, message):
    with pytest.raises(InputError, match=message):
        import_frame(change(samples()))
    assert written(small) == BEFORE


def test_samples_can_start_another_dataset(small):
    assert import_frame(samples(), "copy").added == 2
    assert samples("copy")["text"].tolist() == samples()["text"].tolist()


@pytest.mark.only_on("sqlite")
def test_a_wrong_option_is_named(store):
    with pytest.raises(InputError, match=r"'txt_column' is not among: .*text_column"):
        import_frame(pd.DataFrame({"text": ["好"]}), txt_column="text")


def test_a_users_own_modules_keep_their_names_and_nothing_heavy_loads_early(tmp_path):
    for name in ("db", "analysis"):
        (tmp_path / f"{name}.py").write_text("mine = True")
    script = """
import sys
import db, gisnn.frames
assert not {"pandas", "torch"} & set(sys.modules)
import pandas as pd
gisnn.frames.import_frame(pd.DataFrame({"text": ["a"], "intent": ["b"]}), db="own.db")
assert gisnn.frames.samples(db="own.db")["label"].tolist() == ["b"]
import analysis
assert db.mine and analysis.mine and "torch" not in sys.modules
"""
    (tmp_path / "script.py").write_text(script)
    env = {"PYTHONPATH": str(Path(__file__).parents[2])}
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=env, check=True)
