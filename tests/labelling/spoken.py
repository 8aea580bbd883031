"""Adds a week of logs whose turns have clips, the recogniser's alternatives and metadata."""

import json

from db.data.datasets import dataset_named
from db.data.dialogues import dialogue_named
from gisnn.formats import read
from tests.sounds import wav, zipped
from tests.toy import ELLIPTICAL
from workflows.data.transfer import import_readings

HEARD, NBEST = "放一手歌", ["放一手歌", "放一首歌", "打个电话", ELLIPTICAL]
SECONDS = 20  # so long that no clip ends before a test has looked


def add_spoken(store, count=10):
    """Adds w0 and so on: a history turn, which alternates between a call and music, and a sample. The last is a test.

    The sample of w2 names a clip that the archive lacks. Each clip is a second longer than the one before it.
    """
    records, clips = [], {}
    for at in range(count):
        first = {"text": ["打个电话", "我想听歌"][at % 2], "target": False, "audio": f"{at}-0.wav"}
        sample = {"text": HEARD, "audio": f"{at}-1.wav", "nbest": NBEST, "predicted": "x", "route": "Music"}
        about = {"id": f"w{at}", "split": "test" if at == count - 1 else "train"}
        records.append(about | {"channel": ["car", "<b>&音箱"][at % 2], "turns": [first, sample | {"snr": 0.25}]})
        clips |= {f"{at}-{turn}.wav": wav(seconds=seconds_of(at, turn), rate=4000) for turn in (0, 1)}
    del clips["2-1.wav"]
    archive = zipped({"week.jsonl": "\n".join(map(json.dumps, records))} | clips)
    import_readings(store, "default", [read(archive, "week.zip")])
    return dataset_named(store, "default")


def seconds_of(dialogue, turn=1):
    return SECONDS + 2 * dialogue + turn


def sample_id(dataset, name):
    return dialogue_named(dataset, name).turn_ids[1]


def sample_turn(dataset, name):
    return dialogue_named(dataset, name).dialogue.turns[1]
