"""Makes a predictor of anything that can be asked about dialogues."""

import json
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Self

import numpy as np

from gisnn.data.corpus import Corpus
from gisnn.dialogue import DialogueLike, Speaker
from gisnn.errors import InputError
from gisnn.outside.answers import Answer
from gisnn.outside.origin import MAX_NAMES, Origin
from gisnn.predictor import Capabilities, predict_many
from gisnn.results import Explanation, Prediction, Scores
from gisnn.text.keys import Floats, Ints

_LEAST = 1e-9


class ModelError(InputError):
    """A ModelError says that an outside model could not be loaded, failed, or gave something that is no answer."""


class Said(str):
    """A Said is the text of a turn, and also knows its `speaker`."""

    speaker: Speaker

    def __new__(cls, text: str, speaker: Speaker = "user") -> Self:
        said = super().__new__(cls, text)
        said.speaker = speaker
        return said

    @property
    def text(self) -> str:
        return str(self)


Question = list[Said]
"""A Question is the turn to classify, after as much of its history as the model is given."""

Ask = Callable[[Sequence[Question]], list[Answer]]
"""An Ask gives an answer to each question, or raises a ModelError."""


@dataclass
class OutsideModel:
    """An OutsideModel is a `Predictor`. Its answer is always the model's own, under the name that `renamed` gives it.

    So where several of its names are one intent, the intent has the greatest of their probabilities, and not the sum.
    An intent of which the model says nothing has probability 0, and without confidences the answer has 1.
    A name that is not yet among `outputs` is added at their end, so the place of an intent never changes.
    """

    origin: Origin
    ask: Ask
    outputs: list[str] = field(default_factory=list)  # the model's own names for intents
    renamed: Mapping[str, str] = field(default_factory=dict)
    confidence: bool = True
    kept: MutableMapping[str, Answer] | None = None  # answers by `key_of`, which are not asked for again
    on_batch: Callable[[int, int], None] | None = None  # is told how many questions are answered, and of how many
    threshold: float | None = None  # for rejecting an unsure answer

    @property
    def intents(self) -> list[str]:
        return list(dict.fromkeys(self.renamed.get(name, name) for name in self.outputs))

    @property
    def capabilities(self) -> Capabilities:
        return Capabilities(self.origin.history, explains=True, confidence=self.confidence)

    def predict(self, turns: DialogueLike) -> Prediction:
        return self.predict_many([turns])[0]

    def predict_many(self, dialogues: Sequence[DialogueLike]) -> list[Prediction]:
        return predict_many(self, dialogues)

    def explain(
        self, turns: DialogueLike, *, attribution: bool = True, forced_gate: float | None = None
    ) -> Explanation:
        """Asks again with each turn and, unless that is declined, each character removed."""
        from gisnn.outside.removal import explain_by_removal  # here, since it loads the readings of characters

        return explain_by_removal(self, turns, attribution=attribution)

    def score(
        self, corpus: Corpus, rows: Ints, *, alone: bool = False, forced_gate: float | None = None, spans: bool = True
    ) -> Scores:
        """Asks about the turns at `rows`, and with `alone` about each without its history too."""
        found = self.probabilities(self.answers(corpus, rows, alone=alone))
        nothing, unread = np.full(len(rows), np.nan, np.float32), np.zeros(len(rows), np.int64)
        without = found[len(rows) :] if alone else None
        return Scores(
            self.intents,
            found[: len(rows)],
            nothing,
            nothing,
            without,
            topic_shift=nothing,
            unread=unread,
            threshold=self.threshold,
        )

    def answers(self, corpus: Corpus, rows: Ints, *, alone: bool = False) -> list[Answer]:
        """Gives an answer for each row, and with `alone` after those one for each without its history.

        The same question is asked only once.
        """
        questions = questions_at(corpus, rows, self.origin.history)
        questions += [question[-1:] for question in questions] if alone else []
        keys, kept = list(map(key_of, questions)), {} if self.kept is None else self.kept
        distinct = dict(zip(keys, questions, strict=True))
        new = [key for key in distinct if key not in kept]
        for start in range(0, len(new), self.origin.batch):
            if self.on_batch:
                self.on_batch(len(distinct) - len(new) + start, len(distinct))
            batch = new[start : start + self.origin.batch]
            answers = self.ask([distinct[key] for key in batch])
            self._learn_names(answers)
            kept.update(zip(batch, answers, strict=True))
        self._learn_names([kept[key] for key in distinct])
        return [kept[key] for key in keys]

    def probabilities(self, answers: Sequence[Answer]) -> Floats:
        """Gives [answers, intents], in which each answer's own intent has the most, whatever its ranking says."""
        places = {intent: at for at, intent in enumerate(self.intents)}
        place = {name: places[self.renamed.get(name, name)] for name in self.outputs}
        found = np.zeros((len(answers), len(places)))
        for row, (name, confidence, shares) in zip(found, answers, strict=True):
            sure = 1.0 if confidence is None else max(confidence, _LEAST)
            for other, share in (shares or {}).items():
                row[place[other]] = max(row[place[other]], min(share, sure * (1 - 1e-6)))
            row[place[name]] = sure
        return found

    def _learn_names(self, answers: Sequence[Answer]) -> None:
        names = dict.fromkeys(name for answer in answers for name in (*(answer.probabilities or ()), answer.name))
        known = set(self.outputs)
        if len(known | set(names)) > MAX_NAMES:
            raise ModelError(
                "{model} has given more than {most:,} different answers, so they are not intents.",
                model=self.origin.address,
                most=MAX_NAMES,
            )
        self.outputs += [name for name in names if name not in known]


def questions_at(corpus: Corpus, rows: Ints, history: int) -> list[Question]:
    def said(row: int) -> Said:
        return Said(corpus.texts[corpus.text[row]], "system" if corpus.system[row] else "user")

    starts = rows - np.minimum(corpus.position[rows], history)
    return [list(map(said, range(start, row + 1))) for start, row in zip(starts.tolist(), rows.tolist(), strict=True)]


def key_of(question: Question) -> str:
    """Gives a digest of the question, from which its words cannot be read."""
    return blake2b(json.dumps([(turn.speaker, turn) for turn in question]).encode(), digest_size=12).hexdigest()


def joined(question: Question, separator: str) -> str:
    """Gives the question as one text, the oldest turn first."""
    return separator.join(turn.text for turn in question)
