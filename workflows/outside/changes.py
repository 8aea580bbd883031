"""Notices that a function was retrained or a URL redeployed, so that no run mixes the answers of two models."""

from collections.abc import Mapping

import numpy as np

from db.data.datasets import Dataset
from db.data.dialogues import snapshot
from db.models.runs import Run, chosen_run
from db.queries.coverage import doubtful_dialogues, own_answers
from db.schema.data import turns
from gisnn.formats.values import shown
from gisnn.messages import Message, sentences
from gisnn.outside.answers import Answer
from gisnn.outside.model import ModelError, OutsideModel, Question, key_of, questions_at

ASKED_AGAIN = 16
_DIALOGUES = 200  # from which that many different questions are taken
_CLOSE = 0.005  # Another device or another batch moves a confidence by less than this.


def require_same_model(dataset: Dataset, run: Run, model: OutsideModel) -> None:
    """Asks the model again about some of the run's errors and least sure answers, which a new model changes first."""
    if model.origin.digest:  # Its files are pinned.
        return
    scope = turns.c.dialogue_id.in_(doubtful_dialogues(dataset, run, _DIALOGUES))
    taken = snapshot(dataset, scope)
    stored = own_answers(dataset, run, scope)  # These are read last, since an edit deletes those that it touches.
    names, places = chosen_run(dataset, run.id).about.outputs, {id: at for at, id in enumerate(taken.turn_ids.tolist())}
    stored = [one for one in stored if one[0] in places]
    questions = questions_at(taken.corpus, np.array([places[id] for id, *_ in stored], np.int64), model.origin.history)
    before = {key_of(one): Answer(names[at - 1], sure) for one, (_, at, sure) in zip(questions, stored, strict=True)}
    if change := first_change(model, questions, before):
        advice = Message("A run keeps one model's answers, so add it again as a new run, with `gisnn model add`.")
        changed = Message("{model} is no longer the model of run {run}.", model=model.origin.title, run=run.id)
        raise ModelError(sentences([changed, change, advice]))


def first_change(model: OutsideModel, questions: list[Question], before: Mapping[str, Answer]) -> Message | None:
    """Asks the first few questions that have an answer from `before` again, and says how one of those has changed.

    It gives None if none has, and for a model that does not repeat its own answers, whose changes cannot be told.
    """
    asked = list({key: one for one in questions if (key := key_of(one)) in before}.values())[:ASKED_AGAIN]
    now = _answers(model, asked)
    pairs = [(one[-1].text, before[key_of(one)], answer) for one, answer in zip(asked, now, strict=True)]
    changed = sorted((pair for pair in pairs if not _same(*pair[1:])), key=lambda pair: pair[1].name == pair[2].name)
    if not changed or not all(all(map(_same, now, _answers(model, asked))) for _ in range(2)):
        return None
    text, old, new = changed[0]
    return Message(
        "It answered {text} with {old}, and now with {new}.", text=shown(text), old=_said(old), new=_said(new)
    )


def _answers(model: OutsideModel, questions: list[Question]) -> list[Answer]:
    batch = model.origin.batch
    return [one for start in range(0, len(questions), batch) for one in model.ask(questions[start : start + batch])]


def _same(one: Answer, other: Answer) -> bool:
    return one.name == other.name and abs((one.confidence or 0) - (other.confidence or 0)) <= _CLOSE


def _said(answer: Answer) -> str:
    return answer.name if answer.confidence is None else f"{answer.name} ({answer.confidence:.3f})"
