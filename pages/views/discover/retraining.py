"""Says whether the active run has learned an accepted group, and offers the training that teaches it."""

from functools import partial

import streamlit as st

from db.models.runs import Run, verdicts_of
from db.queries import samples
from db.queries.filtering import Filter
from drawing.language import _, ngettext
from pages.views.explore import filters
from pages.views.jobs import last_failure
from pages.views.markup import notice, once_button
from pages.views.session import Context, link
from workflows import jobs
from workflows.discovery.groups import Group, can_teach, is_training
from workflows.serving.guard import standing_message


def retraining(context: Context, group: Group) -> None:
    dataset, run, intent_id = context.dataset, context.run, context.intent_ids.get(group.intent or "")
    if run and intent_id in run.intent_ids and run.label_mark >= group.last_entry and not run.about.imported:
        _learned(context, run, intent_id)
    elif is_training(dataset):
        notice(_("A model is training. You can go on with the other groups meanwhile."))
    elif not run and not can_teach(dataset):
        notice(_("A model needs labels for two intents or more."))
    else:
        with st.container(horizontal=True, vertical_alignment="center"):
            said = (
                _("Run {run} has not learned these labels.", run=run.id)
                if run
                else _("No model has learned these labels.")
            )
            notice(said)
            if context.may("admin"):
                train = partial(jobs.start, dataset, "train", model="default")
                once_button(_("Retrain") if run else _("Train a model"), train, key="learn-group", type="primary")
        last_failure(dataset)


def _learned(context: Context, run: Run, intent_id: int) -> None:
    tested = Filter(labels=(intent_id,), splits=("test",), scored=True)
    right = Filter(labels=(intent_id,), splits=("test",), outcome="right")
    said = [_("Run {run} has learned these labels.", run=run.id)]
    if count := samples.count(context.dataset, run, tested):
        said.append(
            ngettext(
                "It finds {right:,} of the intent's {count:,} test sample.",
                "It finds {right:,} of the intent's {count:,} test samples.",
                count,
                right=samples.count(context.dataset, run, right),
            )
        )
    else:
        said.append(_("The intent has no labelled test sample to score it by."))
    notice(" ".join(said))
    verdict = verdicts_of(context.dataset).get(run.id)
    if verdict and verdict.outcome == "held" and not run.served:
        notice(standing_message(context.dataset, run), "warning")
    further = Filter(predicted=(intent_id,), outcome="unlabelled", splits=("train", "val"))
    if more := samples.count(context.dataset, run, further):
        text = ngettext(
            "It gives this intent to {count:,} unlabelled sample",
            "It gives this intent to {count:,} unlabelled samples",
            more,
        )
        link("explore", text, **filters.query_of(further))
