"""Defines what models return."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from gisnn.dialogue import Speaker
from gisnn.errors import InputError
from gisnn.spans import Span, Spans
from gisnn.text.keys import Floats, Ints


@dataclass(frozen=True)
class Prediction:
    intent: str
    probabilities: dict[str, float]
    gate: float | None  # the mean of f_M; None without history or without a gate
    shift: float | None  # probability that the intent differs from the previous user turn's
    topic_shift: float | None = None  # probability that the topic differs too; never above `shift`
    unread: int = 0  # characters at the end of the turn that the model did not read
    spans: list[Span] | None = None  # None where the model has no slots
    under_threshold: bool | None = None  # whether `intent` is less likely than the model's threshold, if it has one

    def as_json(self) -> dict[str, Any]:
        """Gives the prediction as `gisnn predict` prints it: `spans` takes slots, and `under_threshold` a threshold."""
        fields = vars(self).copy()
        if self.under_threshold is None:
            del fields["under_threshold"]
        if (spans := fields.pop("spans")) is not None:
            fields["spans"] = [span.as_json() for span in spans]
        return fields


@dataclass(frozen=True)
class Scores:
    """Scores are predictions for many samples. NaN stands where a `Prediction` has None."""

    intents: list[str]
    probabilities: Floats  # [samples, intents]
    gate: Floats
    shift: Floats
    alone: Floats | None = None  # the probabilities without the history
    topic_shift: Floats = field(kw_only=True)
    unread: Ints = field(kw_only=True)
    spans: list[Spans] | None = field(default=None, kw_only=True)  # None without slots, or if they were declined
    threshold: float | None = field(default=None, kw_only=True)  # for rejecting an unsure answer

    def predictions(self) -> list[Prediction]:
        best = self.probabilities.argmax(1).tolist()
        columns: list[list] = [*map(or_none, (self.gate, self.shift, self.topic_shift)), self.unread.tolist()]
        columns.append([None] * len(best) if self.spans is None else list(map(list, self.spans)))
        if self.threshold is not None:
            columns.append((self.probabilities.max(1).astype(np.float64) < self.threshold).tolist())
        return [
            Prediction(self.intents[at], dict(zip(self.intents, row, strict=True)), *others)
            for at, row, *others in zip(best, self.probabilities.tolist(), *columns, strict=True)
        ]


def checked_threshold(value: Any) -> float | None:
    """Gives a rejection threshold, or None for none, and refuses any other value."""
    if value is not None and not (isinstance(value, int | float) and 0 < value <= 1):
        raise InputError("A threshold is a confidence above 0 and up to 1, not {value!r}.", value=value)
    return None if value is None else float(value)


def log_odds(logits: Floats, intents: Ints) -> Floats:
    """Gives each row's log-odds of its intent, which still differ where probabilities are all but 1."""
    own = np.arange(logits.shape[1]) == intents[:, None]
    return logits[own] - np.logaddexp.reduce(np.where(own, -np.inf, logits), 1)


def or_none(values: Floats) -> list[float | None]:
    return np.where(np.isnan(values), np.array(None), values).tolist()


@dataclass(frozen=True)
class TurnExplanation:
    """Each list has an item for each token. Weights are None where the model has none or did not read the turn."""

    speaker: Speaker
    tokens: list[str]  # joined, they are the turn's exact text
    pinyin: list[str]
    names: list[list[str]]  # the name lists that match at each token
    read: bool  # false for a turn further back than the model looks
    attention: list[float] | None
    attribution: list[float] | None  # log-odds toward the predicted intent (+) or away from it (−)
    turn_attention: float | None
    removal: float | None = None  # the change in the predicted intent's probability without this history turn
    intent_without: str | None = None  # the answer without this history turn
    unread: int = 0  # characters at the end of the text, and so of its last token, that the model does not read
    spans: list[Span] | None = None  # None where the model has no slots, or did not read the turn


@dataclass(frozen=True)
class Attribution:
    """An Attribution says how the weights were computed. Integrated gradients sum to `gap`, up to `delta`."""

    method: Literal["integrated_gradients", "occlusion", "removal"]
    gap: float | None  # the predicted intent's log-odds, less its log-odds with every token blanked; None for removal
    delta: float | None = None
    steps: int | None = None
    converged: bool | None = None


@dataclass(frozen=True)
class Explanation:
    intent: str
    probabilities: dict[str, float]
    gate: float | None
    shift: float | None
    gate_vector: list[float] | None  # f_M
    without_history: dict[str, float] | None  # the probabilities from the last turn alone
    turns: list[TurnExplanation]
    attribution: Attribution | None
    topic_shift: float | None = None
    spans: list[Span] | None = None  # the last turn's; None where the model has no slots
    under_threshold: bool | None = None  # None where the model has no threshold
