"""Measures how the same models' answers move when one thing about a sample changes, to tell the kinds of error."""

import numpy as np
from numpy.typing import NDArray

from gisnn.text.keys import Floats, Ints

_PULL = 0.2
_CORRECTION_MARGIN = 0.3
_CORRECTED_SURE = 0.7


def context_evidence(with_history: Floats, alone: Floats) -> dict[str, NDArray]:
    """Gives the stored columns, from probabilities [samples, intents] of a model that never saw these samples.

    `gain` is what the history adds to the intent chosen with it, and `loss` what it takes from the intent
    chosen without it. Neither depends on the label, so both outlive a correction.
    """
    samples, chosen, bare = np.arange(len(alone)), with_history.argmax(1), alone.argmax(1)
    moved = with_history - alone
    return {
        "fair_intent_id": chosen,
        "fair_confidence": with_history.max(1),
        "alone_intent_id": bare,
        "gain": moved[samples, chosen],
        "loss": -moved[samples, bare],
    }


def misleading_intents(with_history: Floats, alone: Floats, label: Ints) -> Ints:
    """Gives the intent that gains most where the history takes a margin from a label that is right alone, or else -1.

    The answer need not change, so this holds of some samples that a model gets right.
    """
    moved = with_history - alone
    pulled = (alone.argmax(1) == label) & (moved[np.arange(len(label)), label] <= -_PULL)
    return np.where(pulled, moved.argmax(1), -1)


def decisive_corrections(held_out: Floats, owner: Ints, corrected: Floats) -> tuple[Ints, Ints]:
    """Gives the samples whose answer a correction changes by a margin, and for each the first such correction.

    `corrected` has the probabilities for each corrected text, and `owner` the sample that each belongs to.
    """
    chosen, sure = corrected.argmax(1), corrected.max(1)
    changed = (
        (chosen != held_out.argmax(1)[owner])
        & (sure - held_out[owner, chosen] >= _CORRECTION_MARGIN)
        & (sure >= _CORRECTED_SURE)
    )
    samples, first = np.unique(owner[changed], return_index=True)
    return samples, np.flatnonzero(changed)[first]
