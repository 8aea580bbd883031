"""Shows the live progress of background jobs."""

import streamlit as st

from db.data.datasets import Dataset
from db.models.runs import all_runs
from drawing.language import _
from gisnn.recipes import RECIPES
from pages.views.markup import notice, reported
from workflows import jobs
from workflows.jobs import Job, open_jobs, recent_jobs


def title(job: Job) -> str:
    if job.task == "train":
        return _("Training {model}", model=RECIPES[job.options.get("model", "default")].title)
    return {
        "score": _("Scoring new and changed samples"),
        "measure": _("Bringing the runs' figures up to date"),
        "compare": _("Comparing new samples with training"),
        "analyse": _("Analysing errors"),
        "refresh": _("Bringing the doubts and causes up to date"),
        "behaviour": _("Testing the run's behaviour"),
        "table_4": _("Training the four models of Table 4"),
        "plan": _("Trying fixes"),
        "guard": _("Checking whether the run may be served"),
        "curve": _("Drawing the learning curve"),
        "discover": _("Looking for new intents"),
        "news": _("Comparing an import with what came before"),
    }[job.task]


def progress(dataset: Dataset, *, key: str) -> None:
    """Shows the open jobs, and redraws the page when one has something new to show."""
    if working := open_jobs(dataset):
        # A team's pages all ask at once, so only those who can act on a job follow it closely.
        seconds = 5 if not dataset.store.may("admin") else 0.3 if _awaits_first_results(dataset, working) else 1
        st.fragment(_watch, run_every=seconds)(dataset, _state(dataset), key)


def last_failure(dataset: Dataset) -> None:
    last = next(iter(recent_jobs(dataset)), None)
    if last and last.status == "failed":
        notice(_("{job} failed: {cause}", job=title(last), cause=last.step), "error")
    elif last and last.status == "cancelled":
        notice(_("{job} was cancelled.", job=title(last)), "quiet")


def _watch(dataset: Dataset, drawn: object, key: str) -> None:
    # The timer's request brings the browser's address. If it crossed the answer to a click, that is the address from
    # before the click, and redrawing from it would undo the click. So a redraw waits for the same address twice.
    address = {name: st.query_params.get_all(name) for name in st.query_params}
    before, st.session_state[f"{key}-address"] = st.session_state.get(f"{key}-address"), address
    if address == before and _state(dataset) != drawn:
        st.rerun()
    for job in open_jobs(dataset):
        with st.container(border=True, gap="xsmall"):
            st.progress(job.share, f"**{title(job)}**")
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                notice(job.step or _("Waiting"), "quiet")
                if dataset.store.may("admin"):
                    cancel = reported(jobs.cancel, dataset, job.id)
                    st.button(_("Cancel"), key=f"{key}-cancel-{job.id}", type="tertiary", on_click=cancel)


def _awaits_first_results(dataset: Dataset, working: list[Job]) -> bool:
    analysing = any(job.task == "analyse" for job in working)
    return analysing and not any(run.evidence.cross_validated for run in all_runs(dataset))


def _state(dataset: Dataset) -> object:
    return [job.id for job in open_jobs(dataset)], all_runs(dataset)
