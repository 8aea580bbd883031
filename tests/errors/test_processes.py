import multiprocessing
import os
import time

import psutil
import pytest
from loky import process_executor

from gisnn.errors import InputError
from gisnn.progress import silent
from workflows.processes import Task, side_by_side, worker_count


def own_id(*, progress):
    return os.getpid()


def memory_allowed(*, progress):
    return process_executor._MAX_MEMORY_LEAK_SIZE


def forever(*, progress):
    time.sleep(3600)


def die(*, progress):
    os._exit(9)


@pytest.fixture(autouse=True)
def _importable(monkeypatch, request):
    monkeypatch.syspath_prepend(request.config.rootpath)


def test_workers_answer_and_end_when_the_work_is_cancelled():
    def cancel(share, step):
        if step.startswith("second"):
            raise InputError("Cancelled.")

    others = set(multiprocessing.active_children())
    tasks = [Task("first", own_id), Task("second", forever)]
    with pytest.raises(InputError, match="Cancelled"), side_by_side(tasks, 2, cancel) as results:
        assert next(results) != os.getpid()
        next(results)
    assert set(multiprocessing.active_children()) <= others


def test_a_task_that_needs_more_memory_than_the_first_is_not_taken_for_a_leak():
    with side_by_side([Task("", memory_allowed)], 2, silent) as results:
        assert next(results) >= psutil.virtual_memory().total


def test_a_dead_worker_is_reported():
    with pytest.raises(InputError, match="out of memory"), side_by_side([Task("", die)], 2, silent) as results:
        next(results)


def test_the_number_of_workers_is_checked(monkeypatch):
    monkeypatch.setenv("GISNN_WORKERS", "many")
    with pytest.raises(InputError, match="not 'many'"):
        worker_count()
