"""Words each statement as one sentence, for the page and the command alike."""

from collections.abc import Callable
from dataclasses import dataclass

from db.news.records import Figure, Statement
from gisnn.messages import Message, sentences


@dataclass(frozen=True)
class Share:
    """A Share is a figure in a sentence. It reads as a percentage, and a page can make a link of it."""

    figure: Figure

    def __str__(self) -> str:
        percent = 100 * self.figure.share
        if 0 < percent < 0.01 or 99.5 <= percent < 100:
            return "<0.01%" if percent < 1 else ">99%"
        return f"{percent:.{0 if percent >= 9.95 or not percent else 1 if percent >= 0.095 else 2}f}%"


def intent_of(statement: Statement) -> int | None:
    return next(iter(statement.now.filter.labels + statement.now.filter.predicted), None)


def sentence(statement: Statement, intent_title: Callable[[int], object]) -> Message:
    now, before = Share(statement.now), Share(statement.before)
    if statement.now.share > statement.before.share:
        change = Message("grew from {before} to {now}", before=before, now=now)
    else:
        change = Message("fell from {before} to {now}", before=before, now=now)
    if (intent := intent_of(statement)) is not None:
        if statement.measure == "label":
            return Message("The label {intent} {change} of the samples.", intent=intent_title(intent), change=change)
        return Message("The prediction {intent} {change} of the samples.", intent=intent_title(intent), change=change)
    if statement.measure == "shift":
        return Message("Shifts {change} of the samples that follow a user turn.", change=change)
    if statement.measure == "predicted_shift":
        return Message("Predicted shifts {change} of the samples that follow a user turn.", change=change)
    if statement.measure == "unsure":
        most = statement.now.filter.confidence[1]
        return Message("Answers with a confidence of {most} or less {change} of the samples.", most=most, change=change)
    said = {"phrase": statement.now.filter.text, "change": change}
    if statement.slot:
        return Message("The name “{phrase}” ({slot}) {change} of the samples.", slot=statement.slot, **said)
    if statement.name_list:
        return Message("“{phrase}”, on the list {title}, {change} of the samples.", title=statement.name_list, **said)
    return Message("“{phrase}” {change} of the samples.", **said)


def footnote(statements: list[Statement], compared: list[str], *, has_run: bool) -> str:
    """Says what the figures leave out, and what could not be compared. It is empty if there is nothing to add."""
    if not compared:
        return Message("There are too few dialogues on one side to tell a difference from chance.")
    said = [] if statements else [Message("Nothing differs by more than chance, and by enough to matter.")]
    if any(one.now.filter.splits or one.before.filter.splits for one in statements):
        said.append(Message("The run's answers are counted only in splits that it was not trained on."))
    if not {"label", "predicted"}.intersection(compared):
        said.append(
            Message("Intents were not compared: that takes labels on both sides, or answers to held-out samples.")
            if has_run
            else Message("Intents were not compared: that takes labels on both sides, or a model.")
        )
    return sentences(said)
