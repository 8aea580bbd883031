"""The sample filter, as it stands in the address and as controls."""

from dataclasses import asdict
from math import ceil, isfinite
from typing import Any
from urllib.parse import parse_qs, urlencode

import streamlit as st

from db.filtering import Filter
from db.kinds import TWINS
from drawing.language import _
from drawing.narrowing import describe
from drawing.templating import render
from drawing.terms import kind_choices, split_titles, test_titles
from gisnn.dialogue import SPLITS
from pages.views import address
from pages.views.markup import picker
from pages.views.session import Context

PLACE = ("page", "dialogue", "turn")
"""Where the user is among the results. A new filter starts from the top."""

_PLURALS = {"labels": "label", "splits": "split", "kinds": "kind"}
NAMES = {field: _PLURALS.get(field, field) for field in asdict(Filter())}
"""Each field's name in the address."""

_OUTCOMES = ("wrong", "right", "unlabelled")
_IN_VIEW = ("outcome", "text", "regex", "labels", "predicted")
_MAX_CORNERS = 40


def in_address(context: Context) -> Filter:
    """What the address gives wrongly is left out."""
    given = st.query_params
    area, meta = _numbers("area", float), given.get_all("meta")
    return Filter(
        outcome=address.one("outcome", _OUTCOMES),
        labels=tuple(address.many("label", context.intents)),
        predicted=tuple(address.many("predicted", context.intents)),
        splits=tuple(address.many("split", SPLITS)),
        kinds=tuple(address.many("kind", kind_choices())),
        confidence=address.span("confidence"),
        gate=address.span("gate"),
        text=given.get("text", "").strip(),
        regex=given.get("regex") == "True",
        phrase=given.get("phrase", ""),
        length=_range("length"),
        depth=_range("depth"),
        before=tuple(address.many("before", context.intents)),
        shift=address.one("shift", ("yes", "no")),
        rare=given.get("rare") == "True",
        meta=tuple(meta) if len(meta) == 2 else (),
        twins=address.one("twins", TWINS),
        failed=address.one("failed", test_titles()),
        area=area if len(area) in range(6, 2 * _MAX_CORNERS + 1, 2) else (),
        fixed_since=address.number("fixed_since"),
        broken_since=address.number("broken_since"),
    )


def _numbers(name: str, kind: type) -> tuple:
    try:
        values = tuple(map(kind, st.query_params.get_all(name)))
    except ValueError:
        return ()
    return values if all(abs(value) < 10**9 and isfinite(value) for value in values) else ()


def _range(name: str) -> tuple[int, ...]:
    values = _numbers(name, int)
    return values if len(values) == 2 else ()


def as_query() -> dict[str, Any]:
    """The filter in the address, for a link to another page."""
    return {name: values for name in NAMES.values() if (values := st.query_params.get_all(name))}


def narrowing(filter: Filter) -> dict[str, Any]:
    """The fields that are set."""
    return {field: value for field, value in asdict(filter).items() if value != getattr(Filter, field)}


def in_words(filter: Filter) -> str:
    return " · ".join(describe(narrowing(filter)).values())


def query_of(filter: Filter) -> dict[str, Any]:
    """Any filter as it would stand in the address."""
    return {
        NAMES[field]: list(map(str, value if isinstance(value, tuple) else [value]))
        for field, value in narrowing(filter).items()
    }


def encoded(filter: Filter) -> str:
    return urlencode(query_of(filter), doseq=True)


def go_to(query: str) -> None:
    """Puts an `encoded` filter in the address, in place of the one there. The split stays unless it names one."""
    replaced = {*NAMES.values(), *PLACE} - {"split"}
    kept = {name: st.query_params.get_all(name) for name in st.query_params if name not in replaced}
    st.query_params.from_dict(kept | parse_qs(query, keep_blank_values=True))


def chips(filter: Filter, *, besides: tuple[str, ...] = (), fixed: bool = False) -> None:
    """What narrows the samples. Unless `fixed`, each part has a cross that takes it off."""

    def drop(field: str) -> None:
        for name in (NAMES[field], *PLACE):
            address.put(name, None)

    if parts := describe({field: value for field, value in narrowing(filter).items() if field not in besides}):
        picker(render("narrowing", parts=parts, fixed=fixed), drop, key="narrowing")


def controls(context: Context) -> Filter:
    now = in_address(context)

    def bound(name: str, value: Any, default: Any = None) -> dict[str, Any]:
        return address.bound(name, value, default, clears=PLACE)

    def choices(name: str, label: str, chosen: tuple[str, ...], titles: dict[str, str]) -> None:
        shown = {"format_func": titles.__getitem__, "placeholder": label, "label_visibility": "collapsed"}
        st.multiselect(label, titles, **shown, **bound(name, list(chosen)))  # type: ignore[call-overload]

    with st.container(horizontal=True, vertical_alignment="center"):
        outcomes = {"all": _("All"), "wrong": _("Wrong"), "right": _("Right"), "unlabelled": _("Unlabelled")}
        address.switch("outcome", _("Outcome"), outcomes, clears=PLACE)
        st.text_input(
            _("Text"),
            placeholder=_("Search by regular expression") if now.regex else _("Search the text"),
            icon=":material/search:",
            label_visibility="collapsed",
            **bound("text", now.text),
        )
        st.toggle(_("Regex"), **bound("regex", now.regex, False))
        intents = {name: name for name in sorted(context.intents)}
        choices("label", _("Label"), now.labels, intents)
        choices("predicted", _("Prediction"), now.predicted, intents)
        with st.popover(_("More"), icon=":material/tune:", key="more"):
            choices("split", _("Split"), now.splits, split_titles())
            choices("kind", _("Kind"), now.kinds, kind_choices())
            st.slider(_("Confidence"), 0.0, 1.0, width=300, **bound("confidence", now.confidence, Filter.confidence))
            st.slider(_("Gate value"), 0.0, 1.0, width=300, **bound("gate", now.gate, Filter.gate))
    with st.container():  # always there, so that what follows keeps its place
        chips(now, besides=_IN_VIEW)
    return now


def page_offset(total: int, size: int) -> int:
    return (min(max(address.number("page", 1), 1), max(ceil(total / size), 1)) - 1) * size


def pager(total: int, size: int) -> None:
    if total > size:
        page = page_offset(total, size) // size + 1
        st.pagination(ceil(total / size), max_visible_pages=5, **address.bound("page", page, 1, clears=PLACE[1:]))
