"""Starts the processes of background jobs. A server keeps one ready for the analysis, whose imports take seconds."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

import psutil

_CLI = Path(__file__).parents[1] / "cli.py"
_ready: SimpleQueue[psutil.Popen] = SimpleQueue()


def start_process(*arguments: str, settings: dict[str, str], stdin: int = subprocess.DEVNULL) -> psutil.Popen:
    """Runs a command at a low priority, apart from this process. `settings` are added to its environment."""
    spare_core = {"OMP_NUM_THREADS": str(max((psutil.cpu_count(logical=False) or 1) - 1, 1))}
    worker = psutil.Popen(
        [sys.executable, str(_CLI), *arguments],
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        process_group=0,  # Ctrl+C cannot reach it. In a session of its own, Linux would ignore its low priority.
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # This does the same on Windows.
        env=spare_core | dict(os.environ) | settings,
    )
    with suppress(psutil.Error):  # A low priority keeps the pages quick meanwhile.
        worker.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else 10)
    return worker


def keep_one_ready() -> None:
    """Starts a process that waits for `hand_over`. Until then it ends with this one."""
    _ready.put(start_process("stand-by", settings={}, stdin=subprocess.PIPE))


def hand_over(job_id: int, dataset_name: str, settings: dict[str, str]) -> psutil.Popen | None:
    """Gives a job to the waiting process, and gives that process, or None if there is none."""
    with suppress(Empty, OSError):
        worker = _ready.get_nowait()
        with worker.stdin as pipe:
            pipe.write(json.dumps([job_id, dataset_name, dict(os.environ) | settings]).encode())
        return worker
    return None


def await_job() -> tuple[int, str] | None:
    """Loads what an analysis begins with, and waits for a job's id and dataset. Gives None if the server ends first."""
    import sklearn.svm  # noqa: F401

    from gisnn.text import pinyin, tokens
    from workflows.diagnosis import evidence, weak_slices  # noqa: F401

    pinyin.sounds(tokens.tokenize([""]))
    if not (told := sys.stdin.read()):
        return None
    job_id, dataset_name, environment = json.loads(told)
    os.environ.update(environment)
    return job_id, dataset_name
