"""What every view of the Errors page works with."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from markupsafe import Markup

from db.datasets import Dataset
from db.filtering import Filter
from db.runs import Run
from drawing.language import _
from drawing.templating import render
from pages.views import filters
from pages.views.markup import notice, picker
from pages.views.session import Context


@dataclass(frozen=True)
class Board:
    context: Context
    run: Run
    scope: Filter  # the split that the summary covers
    picked: Filter  # what the address asks for within it

    @property
    def dataset(self) -> Dataset:
        return self.context.dataset

    @property
    def analysed(self) -> bool:
        return "evidence_from" in self.run.about

    def listed(self, **default: Any) -> Filter:
        """The samples to list: those picked, or until something is picked, those with these fields."""
        return replace(self.scope, **default) if self.picked == self.scope else self.picked

    def draw(self, template: str, listed: Filter, **values: Any) -> None:
        """In the template, `pick(**fields)` gives the attributes of an element that lists those samples."""

        def pick(filter: Filter | None = None, **fields: Any) -> Markup:
            target = filter or Filter(**fields)
            current = ' aria-current="true"' * (replace(target, splits=target.splits or self.scope.splits) == listed)
            return Markup('data-pick="{}" tabindex="0"').format(filters.encoded(target)) + Markup(current)

        html = render(f"errors/{template}", pick=pick, colours=self.context.colours, **values)
        picker(html, filters.go_to, key="summary")


@dataclass(frozen=True)
class View:
    title: str
    summary: Callable[[Board], Filter | None]  # draws, and says which samples to list
    split: str = "test"  # until the user chooses one
    order: str = "most_sure"


def awaiting_analysis() -> None:
    notice(_("This view fills in once the run has been analysed."))
