"""Defines the command that gives a run's answers for text that is not in the dataset."""

from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Option

from commands.options import Commands, Device, RunId, reads_files
from commands.printing import print_json, remark
from db.data.datasets import Dataset
from db.models.runs import chosen_run, require_served, served_run
from gisnn import formats
from gisnn.data.corpus import Corpus
from gisnn.errors import InputError
from gisnn.formats import ReadOptions
from workflows.models.runs import model_of
from workflows.serving.answering import answers

app = Commands()
_TOGETHER = 65_536


@app.command()
@reads_files
def predict(
    dataset: Dataset,
    file: Path,
    options: ReadOptions,
    run: RunId = None,
    served: Annotated[bool, Option("--served", help="Use the run that the API answers with.")] = False,
    device: Device = None,
) -> None:
    """Print a line of JSON for each sample in a file. A dialogue without an id is numbered from 1.

    A model reads the first 512 characters of a turn, and `unread` counts the rest.
    """
    if served and run is not None:
        raise InputError("Give --run or --served, not both.")
    chosen = require_served(dataset) if served else chosen_run(dataset, run)
    if run is None and not chosen.served and (other := served_run(dataset)):
        remark(f"These answers are the active run {chosen.id}'s. The API has run {other.id}, which --served uses.")
    reading = formats.read_file(file, options)
    reading.require_clean()
    model, corpus = model_of(dataset, chosen, device), Corpus.from_dialogues(reading.dialogues)
    ids = [dialogue.id or str(number) for number, dialogue in enumerate(reading.dialogues, 1)]
    targets = np.flatnonzero(corpus.target)
    for start in range(0, len(targets), _TOGETHER):
        rows = targets[start : start + _TOGETHER]
        places = zip(corpus.dialogue[rows].tolist(), corpus.position[rows].tolist(), strict=True)
        print_json(
            {"id": ids[at], "turn": turn} | answer
            for (at, turn), answer in zip(places, answers(chosen, model, corpus, rows), strict=True)
        )
