"""Keeps the slow parts of an analysis, so that after a few corrections only the quick ones are worked out again."""

from dataclasses import dataclass
from typing import TYPE_CHECKING
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from analysis.diagnosis.neighbours import Nearest, Neighbours
from db.models.evidence import kept_arrays, save_arrays, still_as_read
from db.models.runs import active_run
from gisnn.data.corpus import NO_LABEL
from gisnn.text.keys import Floats, find

if TYPE_CHECKING:
    from workflows.diagnosis.evidence import Analysis

MAX_DRIFT = 0.1
"""The fold networks serve until this share of the samples has been added, edited or relabelled since they trained."""


@dataclass(frozen=True)
class Networks:
    """A Networks holds the fold networks' answers about today's samples."""

    scores: Floats  # see `cross_validation.network_scores`
    drift: int  # how many samples have been added, edited or relabelled since

    @property
    def worn(self) -> bool:
        """Says whether so much has changed that they should be trained again."""
        return self.drift > MAX_DRIFT * self.scores.shape[1]


def keep_networks(analysis: "Analysis", scores: Floats) -> None:
    order = np.argsort(analysis.sample_ids)
    arrays: dict[str, NDArray] = {
        "turn_ids": analysis.sample_ids[order],
        "labels": analysis.corpus.label[analysis.rows[order]],
        "scores": scores[:, order].astype(np.float16),
        "intent_ids": np.array(analysis.intent_ids),
        "edit_mark": np.array([analysis.edit_mark]),
    }
    save_arrays(analysis.dataset, "networks", arrays)


def kept_networks(analysis: "Analysis") -> Networks | None:
    """Gives nothing if there are none, if the intents are no longer the same, or if too many samples are new."""
    kept = kept_arrays(analysis.dataset, "networks")
    if not kept or sorted(kept["intent_ids"].tolist()) != sorted(analysis.intent_ids):
        return None
    place = find(kept["turn_ids"], analysis.sample_ids)
    known = (place >= 0) & still_as_read(analysis.dataset, analysis.sample_ids, int(kept["edit_mark"][0]))
    if (~known).mean() > MAX_DRIFT:
        return None
    then = np.array([kept["intent_ids"].tolist().index(id) for id in analysis.intent_ids])  # a rename reorders them
    scores = np.where(known[:, None], kept["scores"][:, place][..., then], np.nan).astype(np.float32)
    same = known & (np.append(then, NO_LABEL)[analysis.corpus.label[analysis.rows]] == kept["labels"][place])
    return Networks(scores, int((~same).sum()))


def keep_neighbours(analysis: "Analysis", near: Neighbours) -> None:
    arrays = {"digest": np.array([_digest(analysis)]), "familiarity": near.familiarity}
    for name, nearest in (("voters", near.voters), ("training", near.training)):
        arrays |= {f"{name}.rows": nearest.rows.astype(np.int32), f"{name}.likeness": nearest.likeness}
    save_arrays(analysis.dataset, "neighbours", arrays)


def kept_neighbours(analysis: "Analysis") -> Neighbours | None:
    """Gives nothing unless the texts and the encoder are the same, and the same samples have labels of any intent."""
    kept = kept_arrays(analysis.dataset, "neighbours")
    if not kept or kept["digest"][0] != _digest(analysis):
        return None
    voters, training = (Nearest(kept[f"{name}.rows"], kept[f"{name}.likeness"]) for name in ("voters", "training"))
    return Neighbours(voters, training, kept["familiarity"])


def _digest(analysis: "Analysis") -> int:
    corpus = analysis.corpus
    read = np.stack([analysis.turn_ids, corpus.target, corpus.label != NO_LABEL])
    run = active_run(analysis.dataset)
    encoder = run.about.encoder if run and analysis.meanings is not None else None
    return crc32(read.tobytes() + repr([analysis.edit_mark, encoder]).encode())
