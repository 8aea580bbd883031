"""What every page works on: the workspace, the chosen dataset, its active run and the annotator."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import streamlit as st

from db.access import Role
from db.datasets import SAMPLE, Dataset, all_datasets
from db.runs import Run, active_run
from db.store import Store
from drawing.language import _
from gisnn.errors import InputError
from pages.views.annotator import annotator_of
from web.gate import PASS, visited_store
from workflows.intents import WithIntents
from workflows.models import model_of
from workflows.transfer import furnish
from workflows.workspace import dataset_setting

if TYPE_CHECKING:
    from gisnn.model import Model


@dataclass(frozen=True)
class Context(WithIntents):
    run: Run | None
    annotator: str

    def may(self, role: Role) -> bool:
        return self.dataset.store.may(role)

    @cached_property
    def model(self) -> "Model | None":
        return model_of(self.dataset, self.run) if self.run else None


def visited() -> Store:
    """It checks the visitor's role at each use, so a callback, a fragment or a download can keep it."""
    return visited_store(st.context.headers.get(PASS))


def current() -> Context:
    store = visited()
    if not (datasets := all_datasets(store)):  # the last one has been deleted
        furnish(store.unvisited())
    dataset = _chosen(datasets or all_datasets(store))
    return Context(dataset, active_run(dataset), annotator_of(store))


def own_datasets(context: Context) -> list[str]:
    """The names that dialogues can be added under, the likeliest first."""
    own = [dataset.name for dataset in all_datasets(context.dataset.store) if dataset.name != SAMPLE]
    first = [context.dataset.name] if context.dataset.name in own else ["default"] if context.may("admin") else []
    return list(dict.fromkeys([*first, *own]))


def choose_dataset(name: str) -> None:
    """The rest of the address was about the other dataset, and is dropped."""
    st.query_params.from_dict({"dataset": name})


def link(page: str, text: str, /, *, icon: str | None = ":material/arrow_forward:", **query: str | list[str]) -> None:
    """`text` is Markdown, so it holds no text of a user's."""
    query["dataset"] = st.session_state["dataset"]
    st.page_link(f"pages/{page}.py", label=text, icon=icon, icon_position="right", query_params=query)


def _chosen(datasets: Sequence[Dataset]) -> Dataset:
    """The one in the address, or else the one last used here, the one the app was started on, or the newest."""
    by_name = {dataset.name: dataset for dataset in datasets}
    asked = st.query_params.get("dataset")
    if asked and asked not in by_name:
        del st.query_params["dataset"]
        raise InputError(_("This workspace has no dataset “{name}”. Reload to open another.", name=asked))
    own = [name for name in by_name if name != SAMPLE]
    wishes = [asked, st.session_state.get("dataset"), dataset_setting(), *own, SAMPLE]
    name = st.session_state["dataset"] = next(wish for wish in wishes if wish in by_name)
    if not asked:
        st.query_params["dataset"] = name
    return by_name[name]
