"""Draws the control that filters by metadata. A dataset without any has no such control."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

import streamlit as st

from db.data.datasets import Dataset
from db.queries.filtering import Filter
from db.search.groups import Offer, offer_of
from db.search.survey import keys_of
from drawing.language import _
from gisnn.data.metadata import bound_of, is_range, number_text
from gisnn.messages import shortened
from pages.views.markup import notice, notice_next

_KEY = "metadata-key"


def metadata_menu(dataset: Dataset, now: Filter, change: Callable[[Filter], None]) -> None:
    """Offers one key's values at a time. `change` gets the filter with the new choice in it."""
    keys = keys_of(dataset)
    if not keys.plain:
        return
    offered = list(dict.fromkeys([*keys.plain, *now.meta_keys]))
    chosen = st.session_state.get(_KEY) if st.session_state.get(f"{_KEY}-dataset") == dataset.id else None
    st.session_state[_KEY], st.session_state[f"{_KEY}-dataset"] = chosen or next(iter(now.meta_keys), None), dataset.id
    with st.popover(_("Metadata"), icon=":material/sell:", key="metadata"), st.container(width=320):
        key = st.selectbox(
            _("Metadata key"),
            offered,
            index=None,
            placeholder=_("Choose a key"),
            accept_new_options=True,
            label_visibility="collapsed",
            key=_KEY,
        )
        if key:
            _key_controls(offer_of(dataset, key), key, now, change)
        if keys.nested:
            names = ", ".join(map(shortened, keys.nested[:10]))
            notice(_("Lists and nested values cannot be filtered: {keys}.", keys=names), "quiet")


def _key_controls(offer: Offer, key: str, now: Filter, change: Callable[[Filter], None]) -> None:
    values = list(dict.fromkeys(value for own, value in now.meta_values if own == key))
    ranges = [ends for own, *ends in now.meta_ranges if own == key]
    asked: dict[str, Any] = {"values": values, "ranges": ranges, "missing": key in now.meta_missing}

    def bound(name: str, value: Any, part: str, read: Callable[[Any], Any] = lambda value: value) -> dict[str, Any]:
        """Makes a widget show `value`, and put what is `read` from it in place of that part of what is asked."""
        st.session_state[state := f"metadata-{name}-{key}"] = value

        def changed() -> None:
            change(now.with_meta(key, **asked | {part: read(st.session_state[state])}))

        return {"key": state, "on_change": changed}

    if offer.scale != "values":
        low, high = ranges[0] if ranges else ("", "")
        with st.container(horizontal=True, wrap=False):
            _end(offer, 0, _("From"), low, lambda value: bound("low", value, "ranges", lambda new: _range(new, high)))
            _end(offer, 1, _("To"), high, lambda value: bound("high", value, "ranges", lambda new: _range(low, new)))
    if offer.scale == "days":
        notice(_("The data runs from {first} to {last}.", first=offer.ends[0], last=offer.ends[1]), "quiet")
    if offer.scale != "days" or values:
        options = list(dict.fromkeys([*offer.commonest, *values]))
        shown: dict[str, Any] = {"placeholder": _("Values"), "label_visibility": "collapsed", "select_all": False}
        st.multiselect(_("Values"), options, accept_new_options=True, **shown, **bound("values", values, "values"))
        if offer.distinct > (listed := len(offer.commonest)):
            said = _("The {listed:,} commonest of {count:,} values are listed.", listed=listed, count=offer.distinct)
            notice(f"{said} {_('Type any other in full.')}", "quiet")
    st.checkbox(_("Samples without a value"), **bound("missing", asked["missing"], "missing"))


def _end(offer: Offer, side: int, label: str, text: str, bound: Callable[[Any], dict[str, Any]]) -> None:
    """Draws one end of a range."""
    if offer.scale == "numbers":
        st.text_input(label, placeholder=number_text(offer.ends[side]), **bound(text))
        return
    day = end if isinstance(end := bound_of(text), date) else None
    days = [*offer.ends, *filter(None, [day])]
    st.date_input(label, None, min(days), max(days), format="YYYY-MM-DD", **bound(day))


def _range(*ends: date | str | None) -> list[Sequence[str]]:
    low, high = (str(end or "").strip() for end in ends)
    if (low or high) and not is_range(low, high):
        notice_next(_("The ends of a range are numbers, such as 0.5, or days."), "error")
    return [(low, high)] if is_range(low, high) else []
