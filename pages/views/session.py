"""Gives what every page works on: the workspace, the chosen dataset, a run and the annotator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta, timezone
from functools import cached_property
from typing import TYPE_CHECKING

import streamlit as st

from db.data.datasets import SAMPLE, Dataset, all_datasets, intent_names
from db.data.imports import all_imports
from db.models.runs import Run, active_run, all_runs
from db.queries.filtering import names_today
from db.workspace.access import Role
from db.workspace.store import Store
from drawing.filters import Names
from drawing.language import _
from gisnn.errors import InputError
from pages.views import address
from pages.views.annotator import annotator_of
from pages.views.markup import notice
from web.admission import PASS, visited_store
from workflows.data.editing import Slice, saved_slices
from workflows.data.intents import WithIntents
from workflows.data.transfer import add_sample_if_empty
from workflows.outside.showing import shown_model
from workflows.tasks import keep_scored
from workflows.workspace import dataset_setting

if TYPE_CHECKING:
    from gisnn.inference.model import Model
    from gisnn.outside.model import OutsideModel

_SHOW_A_RUN = ("overview", "explore", "errors", "demo", "data")


@dataclass(frozen=True)
class Context(WithIntents):
    run: Run | None
    annotator: str

    def may(self, role: Role) -> bool:
        return self.dataset.store.may(role)

    @cached_property
    def model(self) -> "Model | OutsideModel | None":
        """Gives the run's model, or None if there is no run or it cannot be called."""
        return shown_model(self.dataset, self.run) if self.run and self.run.capabilities.callable else None

    @cached_property
    def intent_ids(self) -> dict[str, int]:
        return {name: id for id, name in intent_names(self.dataset).items()}

    @cached_property
    def slices(self) -> list[Slice]:
        return saved_slices(self.dataset)

    @cached_property
    def names(self) -> Names:
        imports = {one.id: one.file for one in all_imports(self.dataset) if one.own_turns}
        return Names(names_today(self.dataset), {one.id: one.name for one in self.slices}, imports, self.colours)


def visited() -> Store:
    """Gives the visitor's store. It checks their role at each use, so a callback, fragment or download can keep it."""
    return visited_store(st.context.headers.get(PASS))


def current() -> Context:
    """Gives the context with the active run, whatever run the address names."""
    store = visited()
    if not (datasets := all_datasets(store)):  # the last one has been deleted
        add_sample_if_empty(store.unvisited())
    dataset = _chosen(datasets or all_datasets(store))
    return Context(dataset, active_run(dataset), annotator_of(store))


def viewed() -> Context:
    """Gives the context with the run that the address names, for a page that shows a run's figures.

    An address that names none gets the active run, so a link to it shows the same figures after a retraining.
    If that run is no longer the active one, a notice says so and offers the active one.
    """
    context, asked = current(), address.number("run")
    active = context.run
    run = next((one for one in all_runs(context.dataset) if one.id == asked), active)
    with st.container():  # It is always there, so that the page below keeps its place and its state.
        if run and active and run.id != active.id:
            keep_scored(context.dataset, run)
            with st.container(horizontal=True, vertical_alignment="center"):
                notice(_("This page shows run {run}. The active run is {active}.", run=run.id, active=active.id))
                switch = _("Show run {run}", run=active.id)
                st.button(switch, type="primary", on_click=address.put, args=("run", active.id))
        elif run and asked not in (None, run.id):
            missing = _("This dataset has no run {run}, so the page shows run {active}.", run=asked, active=run.id)
            notice(missing, "warning")
    if run and asked != run.id:
        address.put("run", run.id)
    return replace(context, run=run)


def own_datasets(context: Context) -> list[str]:
    """Gives the names that dialogues can be added under, the likeliest first."""
    own = [dataset.name for dataset in all_datasets(context.dataset.store) if dataset.name != SAMPLE]
    first = [context.dataset.name] if context.dataset.name in own else ["default"] if context.may("admin") else []
    return list(dict.fromkeys([*first, *own]))


def choose_dataset(name: str) -> None:
    """Opens another dataset. The rest of the address was about the other dataset, and is dropped."""
    st.query_params.from_dict({"dataset": name})


def link(page: str, text: str, /, *, icon: str | None = ":material/arrow_forward:", **query: str | list[str]) -> None:
    """Links to a page, with this dataset and run. `text` is Markdown, so it holds no text of a user's."""
    query["dataset"] = st.session_state["dataset"]
    if page in _SHOW_A_RUN and (run := st.query_params.get("run")):
        query.setdefault("run", run)
    st.page_link(f"pages/{page}.py", label=text, icon=icon, icon_position="right", query_params=query)


def _chosen(datasets: Sequence[Dataset]) -> Dataset:
    """Gives the dataset in the address, or else the one last used here, the one the app started on, or the newest."""
    by_name = {dataset.name: dataset for dataset in datasets}
    asked = st.query_params.get("dataset")
    if asked and asked not in by_name:
        del st.query_params["dataset"]
        raise InputError("This workspace has no dataset “{name}”. Reload to open another.", name=asked)
    own = [name for name in by_name if name != SAMPLE]
    wishes = [asked, st.session_state.get("dataset"), dataset_setting(), *own, SAMPLE]
    name = st.session_state["dataset"] = next(wish for wish in wishes if wish in by_name)
    if not asked:
        st.query_params["dataset"] = name
    return by_name[name]


def browser_zone() -> timezone:
    """Gives the time zone in which times are shown to this visitor."""
    return timezone(timedelta(minutes=-(st.context.timezone_offset or 0)))
