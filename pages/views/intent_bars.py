"""Draws a run's right and wrong test samples by intent, as bars of plain HTML."""

from collections import defaultdict

import streamlit as st

from analysis.scores.metrics import BINS
from db.data.datasets import intent_names
from db.models.runs import Run
from db.queries import counts
from db.queries.counts import ErrorCount
from drawing.language import _
from drawing.templating import render
from pages.views.session import Context

_SHOWN = 12


def intent_bars(context: Context, run: Run) -> None:
    """Shows the intents with the most errors, and nothing if the run has no labelled test sample."""
    names, sizes = intent_names(context.dataset), defaultdict[str, ErrorCount](ErrorCount)
    for label, answer, _sure, size in counts.answers(context.dataset, run, "test", BINS):
        sizes[names[label]] += ErrorCount(size, size * (label != answer))
    if rows := sorted(sizes.items(), key=lambda row: (-row[1].wrong, -row[1].samples))[:_SHOWN]:
        st.subheader(_("Test samples by intent"), anchor=False)
        longest = max(one.samples for _name, one in rows)
        st.html(render("intent_bars", rows=rows, longest=longest, colours=context.colours))
