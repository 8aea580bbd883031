"""Draws the ways to add a model that was not trained in this dataset."""

import streamlit as st

from db.data.datasets import all_datasets
from db.models import runs
from drawing.language import _
from gisnn.errors import InputError
from pages.views import address
from pages.views.markup import (
    notice,
    notice_next,
)
from pages.views.models.uploads import file_drop
from pages.views.session import Context
from workflows.models import runs as models


def model_import(context: Context) -> None:
    dataset = context.dataset

    def add(data: bytes, file_name: str) -> None:
        if dataset.id not in [one.id for one in all_datasets(dataset.store)]:  # An import would make it anew.
            raise InputError("The dataset “{name}” has been deleted.", name=dataset.name)
        run = runs.chosen_run(dataset, models.import_model(dataset.store, dataset.name, data, file_name))
        address.put("run", run.id)
        if run.active:
            notice_next(_("The model is now run {run}, and active.", run=run.id))
        else:
            said = _(
                "The model is now run {run}. It lacks some of this dataset's intents, so it is not active.", run=run.id
            )
            notice_next(said, "warning")

    st.subheader(_("Import a model"), anchor=False)
    notice(_("A model file downloaded from another workspace."), "quiet")
    file_drop(_("Import a model"), add, name="model-file")
