import time

import psutil

from db.models.runs import active_run, all_runs
from db.workspace.jobs import open_jobs, recent_jobs
from workflows import jobs


def wait_for(condition):
    for _ in range(3000):
        if result := condition():
            return result
        time.sleep(0.1)
    raise TimeoutError


def workers():
    return [child for child in psutil.Process().children() if child.status() != "zombie" and "work" in child.cmdline()]


def endless_training(dataset):
    jobs.start(dataset, "train", model="default", epochs=100_000)
    return wait_for(lambda: [job for job in open_jobs(dataset) if job.step.startswith("Epoch")])[0]


def test_jobs_queue_without_duplicates_and_a_cancelled_one_stores_nothing(trained):
    first = endless_training(trained)
    jobs.start(trained, "train", model="linear")
    jobs.start(trained, "train", model="linear")
    assert [job.status for job in open_jobs(trained)] == ["running", "waiting"]
    jobs.cancel(trained, first.id)
    wait_for(lambda: not open_jobs(trained) and not workers())
    assert [job.status for job in recent_jobs(trained)] == ["done", "cancelled"]
    assert [(run.model, run.active) for run in all_runs(trained)] == [("linear", True), ("default", False)]


def test_a_killed_training_shows_as_failed_and_the_active_run_stays(trained):
    endless_training(trained)
    workers()[0].kill()
    wait_for(lambda: not open_jobs(trained))
    (job,) = recent_jobs(trained)
    assert (job.status, job.step.startswith("Its process ended")) == ("failed", True)
    assert active_run(trained).id == 1


def test_a_failure_is_recorded_with_its_cause(toy):
    jobs.start(toy, "train", model="default", device="tpu")
    wait_for(lambda: not open_jobs(toy))
    assert "no device 'tpu'" in recent_jobs(toy)[0].step
