"""Holds what every view of the Errors page works with."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

from markupsafe import Markup

from db.data.datasets import Dataset
from db.models.runs import Run
from db.queries.filtering import OF_INTENTS, Filter
from drawing.language import _
from drawing.templating import render
from pages.views.explore import filters
from pages.views.markup import notice, picker
from pages.views.session import Context


@dataclass(frozen=True)
class View:
    """A View is one view of the page. The address's filter has two parts: the view's `picks`, and the scope.

    The scope narrows the summary and the list alike. What is picked narrows only the list.
    """

    title: str
    summary: Callable[["Selection"], Filter | None]  # draws, and says which samples to list
    picks: Collection[str]  # the fields of the filter that the summary's parts set
    split: str | None = "test"  # until the user chooses one; None if the view is always of the whole dataset
    order: str = "most_sure"
    needs: tuple[str, ...] = ("scored",)  # the switches of the filter that every sample here must meet


@dataclass(frozen=True)
class Selection:
    context: Context
    run: Run
    view: View
    scope: Filter  # the samples that the summary counts
    picked: Filter  # the scope, and what the address picks within it

    @property
    def dataset(self) -> Dataset:
        return self.context.dataset

    @property
    def scoped(self) -> tuple[Dataset, Run, Filter]:
        """Gives the first three arguments of a query that counts the scope's samples."""
        return self.dataset, self.run, self.scope

    @property
    def analysed(self) -> bool:
        return self.run.evidence.cross_validated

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
        filters.go_to(query, self.view.picks)

    def draw(self, template: str, listed: Filter, **values: Any) -> None:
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
        picker(html, self.go_to, key="summary")


def awaiting_analysis() -> None:
    notice(_("This view fills in once the run has been analysed."))
