"""Shows which annotator has done what, how far they agree, and how much their work overlaps."""

from dataclasses import replace
from typing import Any

import streamlit as st

from analysis.labelling.agreement import agreement
from db.data.datasets import Dataset
from drawing.language import _
from drawing.templating import render
from pages.views import session
from pages.views.markup import notice, reported
from pages.views.session import Context
from workflows.labelling import annotation
from workflows.labelling.annotation import MAX_OPINIONS, save_settings, settings_of

_MAX_PAIRS = 200


def setting(dataset: Dataset, name: str) -> dict[str, Any]:
    """Gives arguments that make a widget show one of the dataset's settings, and store its changes."""
    key = f"setting-{dataset.id}-{name}"
    st.session_state[key] = getattr(settings_of(dataset), name)

    def changed() -> None:
        save_settings(dataset, replace(settings_of(dataset), **{name: st.session_state[key]}))

    return {"key": key, "on_change": reported(changed), "disabled": not dataset.store.may("admin")}


def team_tab(context: Context) -> None:
    dataset = context.dataset
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader(_("Sharing the work"), anchor=False)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.number_input(_("Overlap, % of the samples"), 0, 100, step=5, **setting(dataset, "overlap"))
            st.number_input(_("Annotators for each of those"), 2, MAX_OPINIONS, **setting(dataset, "opinions"))
        sharing = _(
            "Labels go under the name in the sidebar. Outside the overlap, no two people get the same sample. "
            "Within it, nobody sees the others' labels."
        )
        rule = _(
            "The current label is the latest correction or settlement. Failing that, it is the one that most "
            "annotators gave, the latest breaking a tie. Failing that, it is the imported one."
        )
        notice(f"{sharing}\n\n{rule}", "quiet")
        if work := annotation.work(dataset):
            st.html(render("labelling/annotators", work=work))
    with right:
        st.subheader(_("Agreement"), anchor=False)
        found = agreement(annotation.shared_opinions(dataset))
        if not found.samples:
            notice(_("No sample has blind labels from two annotators yet. Set an overlap to measure agreement."))
            return
        with st.container(horizontal=True):
            alpha = "–" if found.alpha is None else f"{found.alpha:.2f}"
            st.metric(_("Krippendorff's alpha"), alpha, help=_("1 is perfect agreement and 0 is chance."))
            st.metric(_("Samples with several labels"), f"{found.samples:,}")
            st.metric(_("Unsettled"), f"{(unsettled := annotation.unsettled(dataset)):,}")
        if unsettled:
            session.link("label", _("Settle the disagreements"), queue="disagreements")
        st.html(render("labelling/agreement", pairs=sorted(found.pairs, key=lambda pair: -pair.samples)[:_MAX_PAIRS]))
        notice(_("Agreement counts only labels given with nobody else's in view, so no review changes it."), "quiet")
        if len(found.pairs) > _MAX_PAIRS:
            notice(_("These are the {count} pairs that share most samples.", count=_MAX_PAIRS), "quiet")
