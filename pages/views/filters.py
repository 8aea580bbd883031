"""The sample filter, as it stands in the address and as controls."""

from math import ceil
from typing import Any

import streamlit as st

from db.samples import KINDS, Filter
from drawing.language import _
from drawing.terms import kind_titles, split_titles
from gisnn.dialogue import SPLITS
from pages.views import address
from pages.views.session import Context

PLACE = ("page", "dialogue", "turn")
"""Where the user is among the results. A new filter starts from the top."""

_OUTCOMES = ("wrong", "right", "unlabelled")


def in_address(context: Context) -> Filter:
    return Filter(
        outcome=address.one("outcome", _OUTCOMES),
        labels=tuple(address.many("label", context.intents)),
        predicted=tuple(address.many("predicted", context.intents)),
        splits=tuple(address.many("split", SPLITS)),
        kinds=tuple(address.many("kind", KINDS)),
        confidence=address.span("confidence"),
        gate=address.span("gate"),
        text=st.query_params.get("text", "").strip(),
    )


def as_query() -> dict[str, Any]:
    """The filter in the address, for a link to another page."""
    names = ("outcome", "label", "predicted", "split", "kind", "confidence", "gate", "text")
    return {name: values for name in names if (values := st.query_params.get_all(name))}


def controls(context: Context) -> Filter:
    now = in_address(context)

    def bound(name: str, value: Any, default: Any = None) -> dict[str, Any]:
        return address.bound(name, value, default, clears=PLACE)

    def choices(name: str, label: str, chosen: tuple[str, ...], titles: dict[str, str]) -> None:
        shown = {"format_func": titles.__getitem__, "placeholder": label, "label_visibility": "collapsed"}
        st.multiselect(label, titles, **shown, **bound(name, list(chosen)))  # type: ignore[call-overload]

    with st.container(horizontal=True):
        outcomes = {"all": _("All"), "wrong": _("Wrong"), "right": _("Right"), "unlabelled": _("Unlabelled")}
        address.switch("outcome", _("Outcome"), outcomes, clears=PLACE)
        st.text_input(
            _("Text"),
            placeholder=_("Search the text"),
            icon=":material/search:",
            label_visibility="collapsed",
            **bound("text", now.text),
        )
        intents = {name: name for name in sorted(context.intents)}
        choices("label", _("Label"), now.labels, intents)
        choices("predicted", _("Prediction"), now.predicted, intents)
        more = sum(map(bool, (now.splits, now.kinds, now.confidence != Filter.confidence, now.gate != Filter.gate)))
        with st.popover(_("More ({count})", count=more) if more else _("More"), icon=":material/tune:", key="more"):
            choices("split", _("Split"), now.splits, split_titles())
            choices("kind", _("Kind"), now.kinds, kind_titles())
            st.slider(_("Confidence"), 0.0, 1.0, width=300, **bound("confidence", now.confidence, Filter.confidence))
            st.slider(_("Gate value"), 0.0, 1.0, width=300, **bound("gate", now.gate, Filter.gate))
    return now


def page_offset(total: int, size: int) -> int:
    return (min(max(address.number("page", 1), 1), max(ceil(total / size), 1)) - 1) * size


def pager(total: int, size: int) -> None:
    if total > size:
        page = page_offset(total, size) // size + 1
        st.pagination(ceil(total / size), max_visible_pages=5, **address.bound("page", page, 1, clears=PLACE[1:]))
