"""Shows a run's accuracy by the values of a metadata key."""

import streamlit as st

from analysis.scores.confusion import share
from db.data.datasets import Dataset
from db.queries.filtering import OF_METADATA, Filter
from db.search.groups import PERIODS, grouping
from db.search.survey import keys_of
from drawing.filters import range_words
from drawing.language import _
from gisnn.messages import shortened
from pages.views import address
from pages.views.errors.selection import Selection, View
from pages.views.explore import filters
from pages.views.markup import notice


def metadata_view(dataset: Dataset) -> View:
    return View(_("Metadata"), _scores, ("outcome", *OF_METADATA), "all", offered=bool(keys_of(dataset).plain))


def _scores(selection: Selection) -> Filter | None:
    keys = keys_of(selection.dataset).plain
    if not (key := st.query_params.get("key") or next(iter([*selection.picked.meta_keys, *keys]), None)):
        notice(_("This dataset has no metadata."))
        return None
    dropped = (*(filters.NAMES[field] for field in selection.picks), *filters.PLACE)
    with st.container(horizontal=True, vertical_alignment="center"):
        address.menu("key", _("Metadata key"), {one: one for one in (*keys, key)}, key, width=240, clears=dropped)
        found = grouping(*selection.scoped, key, address.one("period", PERIODS))
        if found.period:
            titles = {"day": _("By day"), "week": _("By week"), "month": _("By month")}
            address.menu("period", _("Period"), titles, found.period, width=150, clears=dropped)
    listed = selection.listed(outcome="wrong")
    rows = [(_title(group.filter), group) for group in found.groups]
    selection.draw("metadata", listed, name=shortened(key), rows=rows, found=found, share=share)
    return listed


def _title(filter: Filter) -> str | None:
    """Names a group by its value or its range. The group without a value has no name."""
    return filter.meta[1] if filter.meta else range_words(*filter.meta_range[1:]) if filter.meta_range else None
