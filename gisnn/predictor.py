"""What the workbench needs of a model, whoever made it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from gisnn.bulk import without_gc
from gisnn.data.corpus import Corpus
from gisnn.dialogue import DialogueLike, as_dialogue
from gisnn.results import Explanation, Prediction, Scores
from gisnn.text.keys import Ints


@dataclass(frozen=True)
class Capabilities:
    """Capabilities say what a model reads and what it can show. They are stored with its run."""

    history: int = 0  # how many earlier turns it reads
    pinyin: bool = False  # whether it reads the sounds of characters
    gate: bool = False  # whether it has the gate f_M, and takes `forced_gate`
    gate_follows_topics: bool = False  # whether its gate was taught to stay open within a topic
    slots: bool = False  # whether it finds spans
    explains: bool = False  # whether it is an `Explainer`
    confidence: bool = True  # whether it says how sure it is
    callable: bool = True  # whether it can be asked about any dialogue, as a file of predictions cannot


class Predictor(Protocol):
    """A Predictor gives each sample a probability for each of its intents."""

    @property
    def intents(self) -> list[str]: ...

    @property
    def capabilities(self) -> Capabilities: ...

    def score(
        self, corpus: Corpus, rows: Ints, *, alone: bool = False, forced_gate: float | None = None, spans: bool = True
    ) -> Scores:
        """Scores the turns at `rows`. With `alone`, each is also scored as if it had no history.

        Without `spans`, a model that has slots saves the time of finding them. Its other answers are the same.
        """
        ...


class Explainer(Predictor, Protocol):
    """An Explainer can also say which words and turns decided an answer."""

    def explain(
        self, turns: DialogueLike, *, attribution: bool = True, forced_gate: float | None = None
    ) -> Explanation: ...


@without_gc()
def predict_many(model: Predictor, dialogues: Sequence[DialogueLike]) -> list[Prediction]:
    """Predicts the intent of each dialogue's last turn."""
    whole = [as_dialogue(turns) for turns in dialogues]
    last = np.cumsum([len(dialogue.turns) for dialogue in whole], dtype=np.int64) - 1
    return model.score(Corpus.from_dialogues(whole), last).predictions()
