"""Draws the map of the samples."""

import json
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from db.data.datasets import intent_names
from db.queries import counts, samples
from db.queries.filtering import Filter
from drawing.language import _
from pages.views.errors.selection import Selection, awaiting_analysis
from pages.views.explore.panel import open_sample
from pages.views.markup import component

_MOST = 5000


def sample_map(selection: Selection) -> Filter | None:
    points = counts.map_points(*selection.scoped, _MOST)
    if not points:
        awaiting_analysis()
        return None

    def picked() -> None:
        what, _colon, value = (st.session_state["map"].get("picked") or "").partition(":")
        if what == "area":
            selection.go_to(urlencode({"area": value.split(",")}, doseq=True))
        elif value.isdecimal() and (sample := samples.sample_at(selection.dataset, selection.run, int(value))):
            open_sample(f"{sample.turn}:{sample.dialogue}")

    ids, x, y, labels, wrong, texts = zip(*points, strict=True)
    known, listed = intent_names(selection.dataset), selection.listed(outcome="wrong")
    names = {label: known[label] for label in sorted(set(labels))}
    drawn: dict[str, Any] = {"id": ids, "x": x, "y": y, "intent": labels, "wrong": list(map(int, wrong)), "text": texts}
    drawn["names"] = {label: selection.context.colours.title(name) for label, name in names.items()}
    drawn["colours"] = {label: selection.context.colours[name] for label, name in names.items()}
    left, right = st.columns([3, 1])
    with left:
        data = {"points": json.dumps(drawn, ensure_ascii=False), "area": listed.area, "label": _("Map")}
        component("map")(data=data, key="map", on_picked_change=picked)
    with right:
        selection.draw(
            "legend", listed, names=sorted(names.values()), drawn=len(points) if len(points) == _MOST else None
        )
    return listed
