"""Evidence for the kinds of the paper's Table 4: one model's answers with and without the history."""

import numpy as np
from numpy.typing import NDArray

from gisnn.text.keys import Floats


def context_evidence(with_history: Floats, alone: Floats) -> dict[str, NDArray]:
    """From probabilities [samples, intents] of a model that never saw these samples.

    `gain` is what the history adds to the intent chosen with it, and `loss` what it takes from the intent
    chosen without it. Neither depends on the label, so both outlive a correction.
    """
    samples, chosen, bare = np.arange(len(alone)), with_history.argmax(1), alone.argmax(1)
    moved = with_history - alone
    return {
        "fair_intent_id": chosen,
        "alone_intent_id": bare,
        "gain": moved[samples, chosen],
        "loss": -moved[samples, bare],
    }
