"""Times each command from start to exit, and the library's calls. It makes the workspaces that the other parts use."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import gisnn
from benchmarks.common import command, corpus_file
from benchmarks.scale.large import write_large
from commands.printing import remark
from gisnn.data.downloads import SAMPLE_FILE
from gisnn.formats import read_file
from tests import postgresql

SIZES = ["Sample", "CCKS2018", "100,000", "1,000,000"]


def time_commands(size: str, folder: Path, seed: int) -> dict[str, str]:
    workspace, found = folder / f"{size}.db", {}
    workspace.unlink(missing_ok=True)

    def timed(title: str, *arguments: object, db: object = workspace, memory: bool = False) -> None:
        done = command(*arguments, "--db", db)
        found[title] = f"{done.seconds:.{done.seconds < 100:d}f} s" + f", {done.megabytes / 1000:.1f} GB" * memory
        remark(f"{size}: {title}: {found[title]}")

    with TemporaryDirectory() as temporary, postgresql.running() as server, server.database() as url:
        out = Path(temporary)
        files = {
            "Sample": lambda: [SAMPLE_FILE],
            "CCKS2018": lambda: [corpus_file("CCKS2018"), corpus_file("ccks2018/unlabelled.txt")],
        }.get(size, lambda: [write_large(out / "made.jsonl", int(size.replace(",", "")), seed)])()
        timed("`import`", "import", *files, memory=True)
        timed("`import`, the same again", "import", *files)
        timed("`export`, native", "export", out / "all.jsonl", memory=True)
        timed("`export`, CSV", "export", out / "all.csv")
        timed("`train`", "train", memory=True)
        timed("`suspects`: the analysis", "suspects", "--json", memory=True)
        timed("`errors --table-4`: the four models", "errors", "--table-4", "--json", memory=True)
        timed("`fixes`: the plan", "fixes", "--json", memory=True)
        timed("`errors`, once analysed", "errors", "--json")
        timed("`evaluate`", "evaluate")
        timed("`predict`, the whole dataset", "predict", out / "all.jsonl", memory=True)
        timed("`explain`", "explain", "点一首筷子兄弟的歌", "父亲")
        timed("`report`", "report", out / "report.html")
        timed("`agreement`", "agreement")
        timed("`model export`", "model", "export", out / "model")
        timed("`backup`", "backup", out / "backup.db")
        timed("`restore`", "restore", out / "backup.db", db=out / "restored.db")
        timed("`copy` to PostgreSQL", "copy", url)
        dialogues, spare = read_file(out / "all.jsonl").dialogues, shutil.copy(workspace, out)
        timed("`label`", "label", dialogues[0].id, 0, "new", "--new", db=spare)
        timed(
            "`intent merge`", "intent", "merge", "new", next(t.intent for t in dialogues[0].turns if t.intent), db=spare
        )
        timed("`model import`, which scores the dataset", "model", "import", out / "model", db=spare)
        if size != SIZES[-1]:  # it is sixteen trainings
            timed("`curve`", "curve", db=spare)
        timed("`datasets --delete`", "datasets", "--delete", "default", "--yes", db=spare)

        asked = [one.turns[: at + 1] for one in dialogues for at, turn in enumerate(one.turns) if turn.is_sample]
        model = gisnn.load(out / "model")
        found["Python: `gisnn.load`, torch imported"] = f"{_seconds(gisnn.load, [out / 'model'] * 3):.2f} s"
        found["Python: `predict`"] = f"{1000 * _seconds(model.predict, asked[:100]):.1f} ms"
        found["Python: `explain`"] = f"{1000 * _seconds(model.explain, asked[:100]):.0f} ms"
        found["Python: `predict_many`, every sample"] = f"{_seconds(model.predict_many, [asked]):.1f} s"
    return found


def _seconds(work: Callable, inputs: list) -> float:
    times = []
    for one in inputs:
        began = time.perf_counter()
        work(one)
        times.append(time.perf_counter() - began)
    return median(times)
