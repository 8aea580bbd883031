"""Times searching by pinyin, and filtering and scoring by metadata.

    python -m benchmarks.search WORKSPACE

It works on a copy of a trained SQLite workspace, whose turns and dialogues it gives made-up metadata.
"""

import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from commands.printing import print_table
from db.data.datasets import Dataset, dataset_named
from db.models.runs import chosen_run
from db.queries import samples
from db.queries.filtering import Filter
from db.search.groups import grouping, offer_of
from db.search.hits import hits_in
from db.search.survey import keys_of, texts_of
from db.workspace.store import Store

_MADE_UP = """
UPDATE turns SET meta = printf(
    '{"time": "%s", "channel": "%s", "score": %s, "user": "u%d"}',
    strftime('%Y-%m-%dT%H:%M:%S', 1767225600 + id * 7, 'unixepoch'),
    CASE dialogue_id % 3 WHEN 0 THEN 'app' WHEN 1 THEN 'web' ELSE '车机' END, id * 7919 % 1000 / 1000.0, dialogue_id / 5
);
UPDATE dialogues SET meta = printf('{"version": "2.%d"}', id % 12);
"""


def steps(dataset: Dataset) -> dict[str, Callable[[], object]]:
    """Gives the steps in the order of a visit. The first to use a key reads it."""
    run, scope = chosen_run(dataset, None), Filter(scored=True)

    def listing(filter: Filter) -> None:
        hits_in(dataset, filter, samples.find(dataset, run, filter, limit=25))

    lists = {
        "plain search": Filter(text="我"),
        "pinyin, the first in the process": Filter(text="liudehua", pinyin=True),
        "pinyin": Filter(text="zhoujielun", pinyin=True),
        "pinyin, a common syllable": Filter(text="yi", pinyin=True),
        "characters by sound, current turn": Filter(text="播放音乐", pinyin=True, current_turn=True),
        "a value, reading its key": Filter(meta=("channel", "app")),
        "another value": Filter(meta=("channel", "web")),
        "a dialogue's value, reading its key": Filter(meta=("version", "2.3")),
    }
    return {
        "finding the keys and the language": lambda: (keys_of(dataset), texts_of(dataset)),
        **{title: partial(listing, filter) for title, filter in lists.items()},
        **{f"offering {key}, reading it": partial(offer_of, dataset, key) for key in ("time", "score", "user")},
        "a range of days": partial(listing, Filter(meta_range=("time", "2026-01-02", "2026-02-01"))),
        **{f"scores by {key}": partial(grouping, dataset, run, scope, key) for key in ("time", "score", "user")},
    }


def main(workspace: str) -> None:
    import pandas  # noqa: F401  # Arrow loads it on first use, and the app has it loaded by then

    with TemporaryDirectory() as folder:
        copy = Path(folder) / "copy.db"
        with closing(sqlite3.connect(f"file:{workspace}?mode=ro", uri=True)) as source:
            source.execute("VACUUM INTO ?", [str(copy)])
        with closing(sqlite3.connect(copy)) as made:
            made.executescript(f"PRAGMA application_id = 0; PRAGMA user_version = 0; {_MADE_UP}")
        rows = []
        with closing(Store(copy)) as store:
            for title, step in steps(dataset_named(store, "default")).items():
                began = time.perf_counter(), time.process_time()
                step()
                spent = time.perf_counter() - began[0], time.process_time() - began[1]
                rows.append([title, *(round(1000 * seconds) for seconds in spent)])
    print_table(["step", "ms", "CPU ms"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
