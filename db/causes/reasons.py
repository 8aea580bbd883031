"""Words the evidence for each of a sample's kinds as a sentence that a reader can check, and as JSON."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from db.causes.facts import Facts, Quoted, facts_about
from db.data.datasets import Dataset
from db.models.runs import Run
from db.queries.kinds import UNEXPLAINED
from db.queries.samples import Sample
from gisnn.messages import Message, sentences, shortened

Told = tuple[str, dict[str, Any]]


class IntentName(str):
    """An IntentName is a message's value that names an intent, so that a page can draw it as one.

    The page passes the other values through as text, so numbers are formatted before they are put into a message.
    """

    is_intent = True


@dataclass(frozen=True)
class Reason:
    kind: str  # among `db.queries.kinds.CAUSES`
    sentence: str  # a Message
    evidence: dict[str, Any]  # the same as plain values


@dataclass(frozen=True)
class Why:
    """A Why holds the reason for each of a sample's causes, and the facts behind them."""

    reasons: list[Reason]
    facts: Facts


def why(dataset: Dataset, run: Run, found: Sequence[Sample]) -> dict[int, Why]:
    """Explains these samples, by turn id."""
    known = facts_about(dataset, run, found)
    return {
        one.turn_id: Why([Reason(kind, *_WORDINGS[kind](one, facts, run)) for kind in one.causes], facts)
        for one in found
        if (facts := known.get(one.turn_id))
    }


def _needs_context(sample: Sample, facts: Facts, run: Run) -> Told:
    said, evidence = list[str](), dict[str, Any]()
    if facts.earlier and "context" in facts.figures:
        after, elsewhere = facts.figures["context"]
        evidence = {"earlier": facts.earlier.as_json(), "share_after": after, "share_elsewhere": elsewhere}
        sentence = Message(
            "Its own words do not tell its intent, but the earlier “{text}” does: in training, {after} of such turns "
            "have this topic after a turn like that, and {elsewhere} otherwise.",
            text=shortened(facts.earlier.text),
            after=format(after, ".0%"),
            elsewhere=format(elsewhere, ".0%"),
        )
        said.append(sentence)
    elif not facts.history:
        said.append(Message("Models that never saw it get it right only with its history."))
    use, answers = facts.history, _answers(sample, facts)
    if use == "used":
        said.append(Message("The run used the history: from the turn alone it says {alone}.", alone=answers["alone"]))
    elif use == "ignored":
        said.append(Message("The run ignored the history: it says {alone} without it too.", alone=answers["alone"]))
    elif use == "not_needed":
        said.append(Message("The run guesses right from the turn alone, too."))
    elif use == "misled" and "misled_by_context" not in sample.kinds:
        said.append(_misled(sample, facts, run)[0])
    elif not use and run.capabilities.callable and not run.capabilities.history:
        said.append(Message("The run reads no history."))
    return sentences(said), evidence | {"history": use, "without_history": facts.alone}


def _misled(sample: Sample, facts: Facts, _run: Run) -> Told:
    if not sample.wrong:
        sentence = Message(
            "Alone it reads as {label}, and its history draws the analysis's linear models towards {other}.",
            label=IntentName(sample.label),
            other=IntentName(facts.misleading_intent),
        )
        return sentence, {"earlier": None, "history": facts.history, "without_history": facts.alone}
    values, turn = _answers(sample, facts), facts.misleading
    if turn:
        sentence = Message(
            "From the turn alone the run says {alone}, and after “{text}” it says {answer}.",
            text=shortened(turn.text),
            **values,
        )
    else:
        sentence = Message("From the turn alone the run says {alone}, and with the history it says {answer}.", **values)
    return sentence, {"earlier": turn and turn.as_json(), "history": "misled", "without_history": facts.alone}


def _answers(sample: Sample, facts: Facts) -> dict[str, Any]:
    return {"alone": IntentName(facts.alone), "answer": IntentName(sample.judged)}


def _sound_alike(sample: Sample, _facts: Facts, _run: Run) -> Told:
    sentence = Message(
        "“{text}” sounds much the same, is likelier, and reads rightly as {label}.",
        text=sample.mended,
        label=IntentName(sample.label),
    )
    return sentence, {"mended": sample.mended}


def _suspect(sample: Sample, _facts: Facts, _run: Run) -> Told:
    sentence = Message(
        "Models that never saw it, and the samples round it, point to {other}. The label is doubted at {doubt}.",
        other=IntentName(sample.suggested),
        doubt=format(min(sample.doubt or 0, 0.99), ".0%"),
    )
    return sentence, {"suggested": sample.suggested, "doubt": sample.doubt}


def _contradicted(sample: Sample, facts: Facts, _run: Run) -> Told:
    counts = Counter(one.label for one in facts.alike)
    others = [one for one in facts.alike if one.label != sample.label]
    rival = max(others, key=lambda one: (one.label == sample.judged, counts[one.label]), default=None)
    if rival is None:  # a label has changed since the kinds were read
        return Message("Training had these words under another label."), {}
    sentence = Message(
        "Training labels “{text}” as {other}. Of comparable samples with these words, {other} has {against} and "
        "{label} has {agreeing}.",
        text=shortened(rival.text),
        other=IntentName(rival.label),
        label=IntentName(sample.label),
        against=counts[rival.label],
        agreeing=counts[sample.label],
    )
    return sentence, {"intent": rival.label, "labels": dict(counts), "samples": [one.as_json() for one in sides(facts)]}


def sides(facts: Facts, each: int = 2) -> list[Quoted]:
    """Gives a few of the training samples with nearly the same words for each label, the commonest label first."""
    labels = Counter(one.label for one in facts.alike).most_common()
    return [one for label, _ in labels for one in [own for own in facts.alike if own.label == label][:each]]


def _misheard_name(_sample: Sample, facts: Facts, _run: Run) -> Told:
    sentence = Message(
        "Its intent rests on the name “{name}”, which training lacks, and which sounds like “{meant}”.",
        name=shortened(facts.new_name or ""),
        meant=shortened(facts.meant_name or ""),
    )
    return sentence, {"name": facts.new_name, "meant": facts.meant_name, "slot": facts.figures["slot"]}


def _unknown_name(_sample: Sample, facts: Facts, _run: Run) -> Told:
    sentence = Message(
        "Its intent rests on “{name}” ({slot}), a name that no other training dialogue and no list has.",
        name=shortened(facts.new_name or ""),
        slot=facts.figures["slot"],
    )
    return sentence, {"name": facts.new_name, "slot": facts.figures["slot"]}


def _strong_word(_sample: Sample, facts: Facts, _run: Run) -> Told:
    values, evidence = _counted(facts.word, facts.word_intent, facts.figures["word"])
    sentence = Message(
        "Its most telling word is “{words}”, and {agreeing} of the {texts} other training texts with it are {other}.",
        **values,
    )
    return sentence, {"word": facts.word} | evidence


def _lookalike(_sample: Sample, facts: Facts, _run: Run) -> Told:
    values, evidence = _counted(facts.phrase, facts.phrase_intent, facts.figures["phrase"])
    sentence = Message("Most of it is “{words}”, which is {other} in {agreeing} of {texts} training texts.", **values)
    return _with_example(sentence, {"phrase": facts.phrase} | evidence, facts.example)


def _name_like(_sample: Sample, facts: Facts, _run: Run) -> Told:
    values, evidence = _counted(facts.name_part, facts.name_part_intent, facts.figures["name_part"])
    sentence = Message(
        "It is mostly made of parts of names: training has “{words}” inside a name of {other} in {agreeing} of {texts} "
        "texts.",
        **values,
    )
    return _with_example(sentence, {"word": facts.name_part} | evidence, facts.example)


def _counted(words: str | None, intent: str | None, counts: list[int]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Gives the values of a sentence about words that go with an intent in training, and the same for JSON."""
    agreeing, texts = counts
    values = {"words": shortened(words or ""), "other": IntentName(intent)}
    values |= {"agreeing": f"{agreeing:,}", "texts": f"{texts:,}"}
    return values, {"intent": intent, "agreeing": agreeing, "texts": texts}


def _with_example(sentence: str, evidence: dict[str, Any], example: Quoted | None) -> Told:
    if example:
        sentence = sentences([sentence, Message("See “{text}”.", text=shortened(example.text))])
    return sentence, evidence | {"example": example and example.as_json()}


def _few_examples(sample: Sample, facts: Facts, _run: Run) -> Told:
    count, usual = facts.figures["examples"]
    sentence = Message(
        "Training samples of {label}: {count}, where the mean intent has {usual}.",
        label=IntentName(sample.label),
        count=count,
        usual=format(usual, ","),
    )
    return sentence, {"examples": count, "mean": usual}


def _overlap(sample: Sample, facts: Facts, _run: Run) -> Told:
    among, nearest = facts.figures["overlap"]
    sentence = Message(
        "{label} and {other} overlap in training, and {among} of its {nearest} nearest samples there are {other}.",
        label=IntentName(sample.label),
        other=IntentName(facts.overlapping),
        among=among,
        nearest=nearest,
    )
    return sentence, {"intent": facts.overlapping, "among": among, "nearest": nearest}


def _unfamiliar(_sample: Sample, facts: Facts, _run: Run) -> Told:
    if facts.unseen:
        sentence = Message(
            "No other training text has “{text}”, and no familiar word points to its label.",
            text=shortened(facts.unseen),
        )
    else:  # The evidence is from release 0.4.0.
        sentence = Message(
            "No training sample is more than {likeness} like it.", likeness=format(facts.familiarity, ".0%")
        )
    return sentence, {"unseen": facts.unseen, "likeness": facts.familiarity}


def _unexplained(sample: Sample, facts: Facts, _run: Run) -> Told:
    if not facts.examined:
        return Message("This sample has not been analysed."), {}
    said = [Message("Neither its history, its words, its label nor a gap in training clearly accounts for it.")]
    if sample.fair == sample.label:
        said.append(Message("The analysis's models, which learned from the same data, get it right."))
    return sentences(said), {}


_WORDINGS: dict[str, Callable[[Sample, Facts, Run], Told]] = {
    "needs_context": _needs_context,
    "misled_by_context": _misled,
    "sound_alike": _sound_alike,
    "suspect_label": _suspect,
    "contradicted": _contradicted,
    "misheard_name": _misheard_name,
    "unknown_name": _unknown_name,
    "strong_word": _strong_word,
    "lookalike": _lookalike,
    "name_like": _name_like,
    "few_examples": _few_examples,
    "overlap": _overlap,
    "unfamiliar": _unfamiliar,
    UNEXPLAINED: _unexplained,
}
