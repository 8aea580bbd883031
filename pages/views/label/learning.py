"""Shows what the labels have gained, and whether more will help."""

from statistics import mean

import plotly.graph_objects as go
import streamlit as st

from db.data.datasets import Dataset
from db.models.runs import Run
from drawing.language import _, ngettext
from drawing.terms import split_titles
from gisnn.messages import Message, sentences
from pages.views import charts
from pages.views.jobs import last_failure
from pages.views.label.annotators import setting
from pages.views.markup import notice, reported
from pages.views.session import Context
from workflows import jobs
from workflows.labelling.annotation import MAX_RETRAIN_EVERY, Curve, curve_of, settings_of
from workflows.labelling.curve import DRAWS, last_doubling
from workflows.labelling.retraining import FIRST_MODEL, gain_of, replaceable
from workflows.models.repeats import repeats_of

_WORTH_IT = 0.005


def what_it_bought(context: Context, *, retraining: bool = True) -> None:
    """Gives the run's score and, if `retraining`, says when the next training starts. A review never starts one."""
    run, every = context.run, settings_of(context.dataset).retrain_every if retraining else 0
    said = _test_score(context.dataset, run) if run else _("There is no model yet, and so no suggestions.")
    if every:
        said += f" {_next_training(run, every)}"
    if repeats := run and repeats_of(context.dataset, run):
        said += f"\n{repeats.sentence()}"
    notice(said, "quiet")
    last_failure(context.dataset)


def _test_score(dataset: Dataset, run: Run) -> str:
    if not (gain := gain_of(dataset, run)):
        return _("To see what run {run} is worth, label some samples in the queue “Test split”.", run=run.id)
    score = ngettext(
        "Run {run} gets {accuracy:.1%} of {count:,} test sample right.",
        "Run {run} gets {accuracy:.1%} of {count:,} test samples right.",
        gain.scores.n,
        run=run.id,
        accuracy=gain.scores.accuracy,
    )
    if not gain.earlier:
        return score
    change = ngettext(
        "That is {points:+.1f} points on run {earlier}, for {count:+,} training label.",
        "That is {points:+.1f} points on run {earlier}, for {count:+,} training labels.",
        gain.more_labels,
        points=100 * gain.more_accuracy,
        earlier=gain.earlier.id,
    )
    return f"{score} {change}"


def _next_training(run: Run | None, every: int) -> str:
    if not run:
        first = max(min(every, FIRST_MODEL), 2)
        return _("One is trained after {count} training labels of two intents or more.", count=first)
    if run.about.outside:
        return _("The active run is an outside model, so nothing is retrained by itself.")
    if run.about.fine_tuned and not replaceable(run):
        return _("The active run has a fine-tuned encoder, which is too slow on a CPU to be retrained by itself.")
    if not replaceable(run):
        return _("The active run is not a plain default model, so it is not retrained by itself.")
    return ngettext(
        "It is retrained after every new training label.",
        "It is retrained after every {count:,} new training labels.",
        every,
    )


def learning_tab(context: Context) -> None:
    dataset, locked = context.dataset, not context.may("admin")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        every = setting(dataset, "retrain_every")
        st.number_input(_("Retrain every N labels (0: never)"), 0, MAX_RETRAIN_EVERY, step=50, width=260, **every)
        st.button(_("Retrain now"), disabled=locked, on_click=reported(jobs.start, dataset, "train", model="default"))
    what_it_bought(context)
    curve = curve_of(dataset)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(_("Will more labels help?"), anchor=False, width="content")
        st.button(
            _("Draw it again") if curve else _("Draw the learning curve"),
            type="secondary" if curve else "primary",
            icon=":material/show_chart:",
            disabled=locked,
            on_click=reported(jobs.start, dataset, "curve"),
        )
    if curve:
        notice(_verdict(curve))
        charts.show(_figure(curve), height=340)
    method: str = Message(
        "The curve trains the quick linear model on ever smaller parts of the training labels, {draws} random draws "
        "of each size. Its slope is a guide to the default model's.",
        draws=DRAWS,
    )
    if curve and curve.encoder:
        method = sentences([method, Message("It also had the vectors of {name}, frozen.", name=curve.encoder)])
    notice(method, "quiet")


def _verdict(curve: Curve) -> str:
    gain, error = last_doubling(curve)
    fact = _(
        "Going from {half:,} to {whole:,} labels changed accuracy by {points:+.1f} points.",
        half=curve.sizes[-2],
        whole=curve.sizes[-1],
        points=100 * gain,
    )
    if gain > max(error, _WORTH_IT):
        advice = _("More labels should help, though each doubling usually buys less than the last.")
    elif error > 4 * _WORTH_IT:
        advice = ngettext(
            "With only {count:,} sample to judge by, that may be chance. Label more test samples.",
            "With only {count:,} samples to judge by, that may be chance. Label more test samples.",
            curve.judged_on,
        )
    else:
        advice = _("That is little, or within chance. Correcting wrong labels may now do more than adding new ones.")
    return f"{fact} {advice}"


def _figure(curve: Curve) -> go.Figure:
    means = [mean(scores) for scores in curve.accuracies]
    spread = {
        "array": [max(scores) - middle for scores, middle in zip(curve.accuracies, means, strict=True)],
        "arrayminus": [middle - min(scores) for scores, middle in zip(curve.accuracies, means, strict=True)],
    }
    line = go.Scatter(x=curve.sizes, y=means, error_y=spread, line_color=charts.RIGHT, mode="lines+markers")
    figure = go.Figure(line.update(hovertemplate="%{x:,}: %{y:.1%}<extra></extra>"))
    figure.update_xaxes(type="log", tickvals=curve.sizes, tickformat=",", title=_("Training labels"))
    title = _("Accuracy ({split}, {count:,} samples)", split=split_titles()[curve.split], count=curve.judged_on)
    return figure.update_yaxes(tickformat=".1%", title=title)
