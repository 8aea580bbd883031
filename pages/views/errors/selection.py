"""Holds what every view works with: those of the Errors page, Compare, and the dataset's warnings."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import streamlit as st
from markupsafe import Markup

from db.data.datasets import Dataset
from db.models.runs import Run
from db.queries.filtering import OF_INTENTS, Filter
from drawing.language import _
from drawing.templating import render
from pages.views.explore import filters
from pages.views.markup import notice, once_button, picker
from pages.views.session import Context
from workflows import jobs

Lister = Callable[["Selection", Filter, int, str], dict[str, str]]
"""Draws a filter's samples, given their number and their order, and gives the open one's place in Explore."""


@dataclass(frozen=True)
class View:
    """A View is a summary of samples over a list of some. The address's filter has two parts: `picks`, and the scope.

    The scope narrows the summary and the list alike. What is picked narrows only the list.
    """

    title: str
    summary: Callable[["Selection"], Filter | None]  # draws, and says which samples to list
    picks: Collection[str]  # the fields of the filter that the summary's parts set
    split: str | None = "test"  # until the user chooses one; None if the view is always of the whole dataset
    order: Callable[[Filter], str] = lambda _listed: "most_sure"
    needs: tuple[str, ...] = ("scored",)  # the switches of the filter that every sample here must meet
    lists: Lister | None = None  # draws the samples, in place of the usual list
    paired: Collection[str] = ()  # picks that belong to the scope unless the address has them all
    gives_score: bool = False  # whether it shows the test score, which repeated dialogues flatter
    lacking: str = ""  # says why the run cannot show it, if so
    offered: bool = True  # false where the dataset has no use for it. Its address still answers


@dataclass(frozen=True)
class Selection:
    context: Context
    view: View
    scope: Filter  # the samples that the summary counts
    picked: Filter  # the scope, and what the address picks within it

    @property
    def dataset(self) -> Dataset:
        return self.context.dataset

    @property
    def run(self) -> Run:
        """Gives the run on show. Only the dataset's warnings are drawn without one."""
        assert self.context.run
        return self.context.run

    @property
    def scoped(self) -> tuple[Dataset, Run, Filter]:
        """Gives the first three arguments of a query that counts the scope's samples."""
        return self.dataset, self.run, self.scope

    @property
    def picks(self) -> list[str]:
        """Gives the fields that a new pick replaces, which are none of the scope's."""
        return [field for field in self.view.picks if field not in self.view.paired or not getattr(self.scope, field)]

    @property
    def analysed(self) -> bool:
        return bool(self.context.run and self.run.evidence.cross_validated)

    def within(self, **fields: Any) -> Filter:
        """Gives the samples of the scope that have these fields. The view counts and lists only such filters."""
        if stray := fields.keys() - self.view.picks:
            raise ValueError(f"The view {self.view.title!r} does not pick {sorted(stray)}.")
        return replace(self.scope, **fields)

    def listed(self, **default: Any) -> Filter:
        """Gives the samples to list: those picked, or until something is picked, those with these fields."""
        return self.within(**default) if self.picked == self.scope else self.picked

    def go_to(self, query: str) -> None:
        """Replaces what is picked, and keeps the scope."""
        filters.go_to(query, self.picks)

    def draw(self, template: str, listed: Filter | None, *, key: str = "summary", **values: Any) -> None:
        """Draws a template, in which `pick(**fields)` gives the attributes of an element that lists those samples.

        It takes intents by name, and a filter whose fields are picked as well.
        """

        def pick(filter: Filter | None = None, **fields: Any) -> Markup:
            for field in fields.keys() & OF_INTENTS:
                fields[field] = tuple(self.context.intent_ids.get(name, 0) for name in fields[field])
            fields = (filter.narrowing if filter else {}) | fields
            current = ' aria-current="true"' * (self.within(**fields) == listed)
            return Markup('data-pick="{}" tabindex="0"').format(filters.encoded(Filter(**fields))) + Markup(current)

        html = render(f"errors/{template}", pick=pick, colours=self.context.colours, **values)
        picker(html, self.go_to, key=key)


def awaiting_analysis() -> None:
    notice(_("This view fills in once the run has been analysed."))


def offer_job(selection: Selection, task: str, purpose: str, label: str) -> None:
    """Says what a job on the run would add, with a button that starts it. While it is open, says so instead."""
    dataset, run = selection.dataset, selection.run
    with st.container(horizontal=True, vertical_alignment="center"):
        if any(job.task == task for job in jobs.open_jobs(dataset)):
            notice(_("The job is running. Its results appear here as they come."), "quiet")
            return
        notice(purpose, "quiet")
        if selection.context.may("admin"):
            once_button(label, partial(jobs.start, dataset, task, run=run.id), key=f"{task}-{run.id}")
