"""Finds the slices of a dataset on which a run is weak."""

import numpy as np

from analysis.diagnosis import slices
from db.models import predictions
from db.models.evidence import note_evidence
from db.models.runs import Run
from db.queries.evidence import metadata_of, outcomes
from workflows.diagnosis.evidence import Analysis


def store_weak_slices(analysis: Analysis, run: Run) -> None:
    """Stores the weak slices with the run and, for one of ours, with the dataset."""
    dataset, corpus, turn_ids = analysis.dataset, analysis.corpus, analysis.turn_ids
    covered, meta, order = set(turn_ids.tolist()), metadata_of(dataset), np.argsort(turn_ids)
    if not (judged := [row for row in outcomes(dataset, run) if row[0] in covered]):  # an outside run may have none
        predictions.note(dataset, run, weak_slices=[], slices_tested=0)
        return
    ids, wrong, shift, rare = zip(*judged, strict=True)
    rows = order[np.searchsorted(turn_ids, ids, sorter=order)]
    texts = [corpus.texts[text] for text in corpus.text[rows]]
    tested = slices.candidates(texts, corpus.position[rows], shift, np.array(rare), [meta.get(id, {}) for id in ids])
    weak = slices.weak_slices(tested, np.array(wrong, bool), corpus.dialogue[rows])
    found = {"weak_slices": [dict([one]) for one in weak], "slices_tested": len(tested)}
    if not run.about.outside:  # Later runs of ours inherit these, and an outside model's would mislead them.
        note_evidence(dataset, **found)
    predictions.note(dataset, run, **found)
