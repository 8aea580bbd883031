"""Makes a list of samples one whose rows can be ticked, and then labelled together or searched from."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import streamlit as st

from db.queries import samples
from db.queries.filtering import Filter
from drawing.language import _
from pages.views.bulk import labelling
from pages.views.bulk.alike import go_to_alike
from pages.views.bulk.ticking import Action, Ticks, list_name, ticking
from pages.views.session import Context
from workflows.labelling.alike import MAX_EXAMPLES, Alike
from workflows.labelling.bulk import MAX_SAMPLES

_EXAMPLES = "ticked-examples"
_KNOWN_IN_BROWSER = 2000


@dataclass(frozen=True)
class Listed:
    name: str  # see `list_name`; neither its order nor its page changes it
    total: int
    ids: Callable[[], Sequence[int]]
    in_order: bool = True  # whether `ids` gives them as they are shown

    @classmethod
    def by_filter(cls, context: Context, filter: Filter, total: int, order: str) -> Self:
        quick = "file" if order == "text" else order  # Sorting a whole list by its texts is slow.

        def ids() -> list[int]:
            return samples.listed_ids(context.dataset, context.run, filter, quick)

        return cls(list_name(context, context.run and context.run.id, filter), total, ids, quick == order)

    @classmethod
    def by_likeness(cls, context: Context, filter: Filter, alike: Alike) -> Self:
        name = list_name(context, context.run and context.run.id, filter, *alike.examples)
        return cls(name, len(alike.likeness), lambda: list(alike.likeness))


@contextmanager
def tickable(context: Context, listed: Listed) -> Iterator[bool]:
    """Puts the bar over a list that is drawn within, and says whether its rows are to have ticks: a viewer's do not."""
    if examples := st.session_state.pop(_EXAMPLES, None):
        go_to_alike(examples)
    if not context.may("annotator"):
        yield False
        return

    def label(ticks: Ticks) -> None:
        labelling.ask(listed.name, ticks, listed.ids())

    def search(ticks: Ticks) -> None:
        st.session_state[_EXAMPLES] = ticks.among(listed.ids())  # A callback cannot leave the page.

    actions = [
        Action(_("Label…"), label, MAX_SAMPLES, _("Up to {most:,} samples can be labelled at once.", most=MAX_SAMPLES)),
        Action(_("More like these"), search, MAX_EXAMPLES, _("It takes up to {most:,} examples.", most=MAX_EXAMPLES)),
    ]
    members = listed.ids() if listed.in_order and listed.total <= _KNOWN_IN_BROWSER else None
    with ticking(listed.name, listed.total, key="samples", members=members, actions=actions):
        yield True
    labelling.intent_dialog(context, listed.name)
