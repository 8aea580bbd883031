"""Evidence for the kinds of error: how the same models' answers move when one thing about a sample changes."""

import numpy as np
from numpy.typing import NDArray

from gisnn.text.keys import Floats, Ints

_MEND_MARGIN = 0.3
_MENDED_SURE = 0.7


def context_evidence(with_history: Floats, alone: Floats) -> dict[str, NDArray]:
    """From probabilities [samples, intents] of a model that never saw these samples.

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


def decisive_corrections(fair: Floats, owner: Ints, mended: Floats) -> tuple[Ints, Ints]:
    """The samples whose answer a mend changes by a margin, and for each the first such mend.

    `mended` has the probabilities for each mended text, and `owner` the sample that each belongs to.
    """
    chosen, sure = mended.argmax(1), mended.max(1)
    changed = (chosen != fair.argmax(1)[owner]) & (sure - fair[owner, chosen] >= _MEND_MARGIN) & (sure >= _MENDED_SURE)
    samples, first = np.unique(owner[changed], return_index=True)
    return samples, np.flatnonzero(changed)[first]
