"""Runs work in other processes. A small model gains little from a second thread, and much from a second process."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import psutil

from db.data.datasets import Dataset
from db.queries.scans import span
from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.progress import Progress, portion, silent

T = TypeVar("T")
_MOST = 4
_FEW_SAMPLES = 2000  # below this, starting processes costs more than it saves
MANY_TURNS = 100_000


@dataclass(frozen=True)
class Task:
    title: str
    work: Callable[..., Any]  # can be pickled, and takes `progress`


def worker_count() -> int:
    """Gives GISNN_WORKERS, or else one for each processor, up to four."""
    given = os.environ.get("GISNN_WORKERS") or str(min(os.cpu_count() or 1, _MOST))
    if not given.isdecimal() or not int(given):
        raise InputError("GISNN_WORKERS is a number of processes, 1 or more, not {given!r}.", given=given)
    return int(given)


def training_workers(samples: int, device: str | None) -> int:
    """Gives how many processes should share some trainings on that many samples."""
    from gisnn.inference.devices import choose_device

    return 1 if samples < _FEW_SAMPLES or choose_device(device).type == "cuda" else worker_count()


@contextmanager
def side_by_side(tasks: Sequence[Task], workers: int, progress: Progress) -> Iterator[Iterator[Any]]:
    """Gives the tasks' results in order. A single worker is this process. Others end with the block or this process."""
    steps = [portion(progress, at / len(tasks), (at + 1) / len(tasks), task.title) for at, task in enumerate(tasks)]
    if workers == 1 or not tasks:
        yield (task.work(progress=step) for task, step in zip(tasks, steps, strict=True))
        return
    with _pool(workers) as pool:
        futures = [pool.submit(task.work, progress=silent) for task in tasks]

        def results() -> Iterator[Any]:
            for future, step in zip(futures, steps, strict=True):
                while wait([future], timeout=0.5).not_done:
                    step(0, Message("Training"))
                yield future.result()

        yield results()


def apart(dataset: Dataset, work: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """Calls `work`. For a large dataset it does so in another process, so that no other page of the app waits."""
    first, last = span(dataset)
    if last - first < MANY_TURNS:
        return work(dataset, *arguments, **options)
    with _pool(1) as pool:
        return pool.submit(work, dataset, *arguments, **options).result()


@contextmanager
def _pool(workers: int) -> Iterator[Executor]:
    """Starts processes of one thread each, which end with the block or with this process."""
    import loky  # Python's own pool would run a page's script again in each process

    watched, held = multiprocessing.Pipe(duplex=False)
    # Loky restarts a worker whose later task needs much more memory than its first, as a larger model does.
    settings = {"OMP_NUM_THREADS": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": str(psutil.virtual_memory().total)}
    pool = loky.ProcessPoolExecutor(workers, initializer=_end_with, initargs=(watched,), env=settings)
    with held, watched:
        try:
            yield pool
        except loky.BrokenProcessPool:
            raise InputError("A worker process died, perhaps out of memory. Set GISNN_WORKERS=1.") from None
        finally:
            pool.shutdown(kill_workers=True)


def _end_with(watched: Connection) -> None:
    def wait_for_parent() -> None:
        watched.poll(None)  # This returns when the other end closes.
        os._exit(0)

    threading.Thread(target=wait_for_parent, daemon=True).start()
