"""Draws the Overview page: the next step, what is new, the dataset, the run's scores and the errors that wait."""

import streamlit as st

from db.models.runs import Run, all_runs, changed_since, verdicts_of
from db.queries import counts, samples
from db.queries.counts import DatasetSize, ErrorCount, dataset_size
from db.queries.filtering import Filter
from db.queries.kinds import UNEXPLAINED
from db.queries.spans import slot_names
from drawing.language import _, ngettext, translated
from drawing.terms import cause_titles, gate_meaning, kind_meanings, slot_score_meanings
from pages.views import jobs, news, session
from pages.views.explore.filters import query_of
from pages.views.explore.panel import sample_turns, view_of
from pages.views.intent_bars import intent_bars
from pages.views.markup import notice
from pages.views.remarks import freshness, repeats_remark
from pages.views.session import Context, link
from workflows.discovery.groups import keep_discovered
from workflows.jobs import open_jobs
from workflows.models.scoring import is_measured, scores_of
from workflows.models.slot_scores import slot_scores_of
from workflows.outside.remarks import coverage_remarks, origin_sentence
from workflows.serving.guard import standing_message

_CAUSES_SHOWN = 4


def next_step(context: Context, size: DatasetSize, wrong: int) -> None:
    changed = len(changed_since(context.dataset, context.run)) if context.run else 0
    if not context.run and any(job.task == "train" for job in open_jobs(context.dataset)):
        st.markdown(_("The first model is training. This page fills in when it is ready."))
        jobs.progress(context.dataset, key="overview")
        return
    if context.run and not context.run.active:  # the notice above offers the active run
        return
    more_labels = "label", _("More labels may make a better model."), _("Label samples")
    query: dict[str, str] = {}
    if not context.may("annotator"):
        page, reason, action = "demo", _("See what the history and the gate do."), _("Try the demo")
    elif not context.run and len(context.intents) < 2 and size.labelled < size.samples:
        keep_discovered(context.dataset)
        reason = _("A model needs labels for two intents or more. Start with the groups of similar samples.")
        page, action, query = "label", _("Discover intents"), {"tab": "discover"}
    elif not context.may("admin"):
        page, reason, action = more_labels
    elif not size.samples:
        page, reason, action = "data", _("This dataset is empty."), _("Import dialogues")
    elif not context.run and len(context.intents) < 2:
        page, reason, action = "label", _("A model needs labels for two intents or more."), _("Label samples")
    elif not context.run:
        page, reason, action = "models", _("There are labels, and no model yet."), _("Train a model")
    elif all(run.about.outside for run in all_runs(context.dataset)):
        reason = _("Train the Gated-ISNN to see where it beats this model, and whether that is the history.")
        page, action = "models", _("Train a model")
    elif changed and not context.run.about.imported:
        page, reason, action = ("models", _("Labels changed since this run: {count:,}.", count=changed), _("Retrain"))
    elif wrong:
        page, reason, action = ("errors", _("See why the model is wrong, and what to fix first."), _("Review errors"))
    elif size.labelled < size.samples:
        page, reason, action = more_labels
    else:
        page, reason, action = "demo", _("Nothing is waiting."), _("Try the demo")
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        title = _("Next step")  # wording inside an f-string would not be found for translation
        st.markdown(f"**{title}** · {reason}", width="stretch")
        link(page, f"**{action}**", **query)


def dataset_card(context: Context, size: DatasetSize, unshown_import: int | None) -> None:
    st.subheader(_("Dataset"), anchor=False)
    with st.container(horizontal=True):
        st.metric(_("Dialogues"), f"{size.dialogues:,}")
        st.metric(_("Samples"), f"{size.samples:,}", help=_("User turns to be classified."))
        st.metric(_("Intents"), len(context.intents))
        if slots := slot_names(context.dataset):
            st.metric(_("Slots"), len(slots))
    bare = samples.count(context.dataset, None, Filter(annotated="no")) if slots else 0
    left = size.samples - size.labelled
    with st.container(horizontal=True, gap="xsmall"):
        lists = {
            _("{count:,} labelled", count=size.labelled): (size.labelled, Filter(labelled=True)),
            _("{count:,} unlabelled", count=left): (left, Filter(outcome="unlabelled")),
            _("{count:,} corrected since import", count=size.corrected): (size.corrected, Filter(corrected=True)),
            _("{count:,} with spans not annotated", count=bare): (bare, Filter(annotated="no")),
        }
        for text, (count, filter) in lists.items():
            if count:
                link("explore", text, **query_of(filter))
        if unshown_import:
            link("overview", _("What is new"), news=str(unshown_import))


def scores_card(context: Context, run: Run) -> None:
    if run.about.outside:  # Its name is a user's text, and a heading is Markdown.
        st.subheader(_("Run {run}: an outside model", run=run.id), anchor=False)
        notice(f"{run.title} · {translated(origin_sentence(run))}", "quiet")
    else:
        st.subheader(_("Run {run}: {model}", run=run.id, model=run.title), anchor=False)
    scores, imported = scores_of(context.dataset, run), scores_of(context.dataset, run, imported=True)
    if not scores:
        notice(_("The test split has no labelled sample that this run has scored."), "quiet")
        return
    with st.container(horizontal=True):
        st.metric(_("Accuracy"), f"{scores.accuracy:.3f}")
        meaning = _("The mean F1 of the intents that have a test sample, each counting equally.")
        st.metric(_("Macro F1"), f"{scores.macro_f1:.3f}", help=meaning)
        if scores.ece is not None:
            meaning = _("Calibration error: the mean gap between confidence and accuracy.")
            st.metric(_("ECE"), f"{scores.ece:.3f}", help=meaning)
        if (tracking := run.about.gate_auroc) is not None:
            meaning = gate_meaning(context.colours, by_topic=run.about.measured_on is not None)
            st.metric(_("Gate AUROC"), f"{tracking:.2f}", help=meaning)
    tested = ngettext("On {count:,} test sample", "On {count:,} test samples", scores.n)
    link("explore", tested, **query_of(Filter(scored=True, splits=("test",))))
    remarks = []
    if imported:
        remarks.append(_("Against the imported labels, accuracy is {accuracy:.3f}.", accuracy=imported.accuracy))
    if tracking is not None and not is_measured(context.dataset, run):
        remarks.append(_("The gate's AUROC was measured on earlier labels or topics. Models measures it again."))
    if run.about.shifts_inferred:
        remarks.append(_("History turns have no labels here, so shifts are inferred."))
    if remarks:
        notice(" ".join(remarks), "quiet")
    for remark in coverage_remarks(context.dataset, run):
        notice(remark, "warning")
    repeats_remark(context)


def slot_figures(context: Context, run: Run) -> None:
    if not (scores := slot_scores_of(context.dataset, run)):
        return
    meanings = slot_score_meanings()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if scores.whole.f1:
            st.metric(_("Slot F1"), f"{scores.whole.f1.value:.3f}", help=meanings["f1"])
        if scores.frame_accuracy:
            st.metric(_("Frame accuracy"), f"{scores.frame_accuracy.value:.3f}", help=meanings["frame"])
    with st.container(horizontal=True, gap="xsmall"):
        size = scores.counts.samples
        tested = ngettext("On {count:,} annotated test sample", "On {count:,} annotated test samples", size)
        link("explore", tested, **query_of(Filter(slots_judged=True, splits=("test",))))
        if wrong := scores.counts.whole.wrong:
            link("errors", _("{count:,} with a slot error", count=wrong), view="intents", by="slot", split="test")


def waiting_cards(context: Context, run: Run, whole: ErrorCount, causes: dict[str, ErrorCount]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(_("Wrong predictions in all splits: {count:,}", count=whole.wrong), anchor=False)
        if whole.wrong:
            link("explore", _("Explore them"), outcome="wrong")
    freshness(context)
    if not whole.wrong:
        return
    if not run.evidence.cross_validated:
        if context.may("admin"):
            link("errors", _("Find their causes"))
        return
    ranked = [name for name, counted in causes.items() if counted.wrong and name != UNEXPLAINED][:_CAUSES_SHOWN]
    ranked += [UNEXPLAINED] * bool(causes[UNEXPLAINED].wrong)
    for column, name in zip(st.container(key="causes").columns(len(ranked), border=True), ranked, strict=True):
        with column.container(gap="xxsmall"):
            st.metric(cause_titles()[name], f"{causes[name].wrong:,}", help=kind_meanings()[name])
            link("errors", _("Review them"), kind=name, outcome="wrong", split="all")


def held_back(context: Context, run: Run) -> None:
    """Says why the API does not answer with this run, since people who only label never open Models."""
    verdict = verdicts_of(context.dataset).get(run.id)
    if verdict and verdict.outcome == "held" and not run.served:
        notice(standing_message(context.dataset, run), "warning")


def main() -> None:
    context = session.viewed()
    dataset, run, size = context.dataset, context.run, dataset_size(context.dataset)
    whole, causes = counts.by_cause(dataset, run, Filter()) if run else (ErrorCount(), {})
    st.title(_("Overview"), anchor=False)
    if not run:
        jobs.last_failure(dataset)
    else:
        held_back(context, run)
    next_step(context, size, whole.wrong)
    with st.container():  # It is always there, so that what follows keeps its place.
        unshown = news.card(context)
    left, right = st.columns(2, border=True)
    with left:
        dataset_card(context, size, unshown)
    if not run:
        return
    with right:
        scores_card(context, run)
        slot_figures(context, run)
    waiting_cards(context, run, whole, causes)
    left, right = st.columns([1, 2], gap="medium")
    with left:
        intent_bars(context, run)
    rescued = Filter(splits=("test",), outcome="right", history="used")
    example = samples.find(dataset, run, rescued, order="history_effect", limit=1) if run.capabilities.history else []
    if example:
        with right:
            st.subheader(_("Where the history mattered most"), anchor=False)
            st.html(view_of(context, sample_turns(context, example[0]), stored=example[0]))
            link("explore", _("Open it"), dialogue=example[0].dialogue, turn=str(example[0].turn))


main()
