"""Gives the names that people see for the workbench's concepts, and what each means."""

from drawing.intents import IntentStyles
from drawing.language import _, pgettext


def kind_titles() -> dict[str, str]:
    return {
        "needs_context": _("Needs context"),
        "misled_by_context": _("Misled by context"),
        "sound_alike": _("Recognition error"),
        "suspect_label": _("Suspect label"),
        "contradicted": _("Contradicting labels"),
        "misheard_name": _("Misheard name"),
        "unknown_name": _("Unknown name"),
        "strong_word": _("Strong word"),
        "lookalike": _("Lookalike"),
        "name_like": _("Looks like a name"),
        "few_examples": _("Few examples"),
        "overlap": _("Overlapping intents"),
        "unfamiliar": _("Unfamiliar"),
    }


def cause_titles() -> dict[str, str]:
    """Names the kinds, and the errors that have none."""
    return kind_titles() | {"unexplained": _("Unexplained")}


def kind_choices() -> dict[str, str]:
    return cause_titles() | {"none": _("No kind")}


def kind_meanings() -> dict[str, str]:
    return {
        "needs_context": _("Its own words do not tell its intent, and an earlier turn does."),
        "misled_by_context": _("It reads rightly by itself, and its history draws models to another intent."),
        "sound_alike": _("A likelier word of near-equal sound puts it right."),
        "suspect_label": _("Models that never saw the sample agree against its label."),
        "contradicted": _("Training gives the same or nearly the same words another label."),
        "misheard_name": _("Its intent rests on a name that sounds like a known one, but is written otherwise."),
        "unknown_name": _("Its intent rests on a name that neither training nor a name list has."),
        "strong_word": _("It has a word that nearly always goes with another intent in training."),
        "lookalike": _("Most of it is a phrase that training has under another intent."),
        "name_like": _("Most of its words are typical of the names that another intent asks for."),
        "few_examples": _("Its intent has far fewer training samples than the others."),
        "overlap": _("It lies between two intents whose training samples resemble each other."),
        "unfamiliar": _("It has words that training lacks, and no familiar word points to its label."),
        "unexplained": _("Wrong, and no kind fits by a safe margin."),
    }


def kind_remedies() -> dict[str, str]:
    return {
        "needs_context": _("Label more short follow-ups, and use a model that reads the history."),
        "misled_by_context": _("Label more dialogues in which the intent shifts."),
        "sound_alike": _("Label the misheard forms, and give the recogniser these words."),
        "suspect_label": _("Review these labels, then retrain."),
        "contradicted": _("Decide which label these words have, and give it to all of them."),
        "misheard_name": _("Put the names that were meant in a name list, and give them to the recogniser."),
        "unknown_name": _("Add a name list that has these names."),
        "strong_word": _("Label counter-examples: samples that have the word and another intent."),
        "lookalike": _("Check whether the two should differ. If so, label more samples on either side."),
        "name_like": _("Add a name list, so that real names can be told from words that only look like one."),
        "few_examples": _("Label more samples of these intents."),
        "overlap": _("Merge the two intents, or describe how they differ and relabel by that."),
        "unfamiliar": _("Label more samples like these, or add a name list."),
        "unexplained": _("Read them by pattern."),
    }


def history_titles() -> dict[str, str]:
    """Names what a run did with a sample's history."""
    return {
        "used": _("Used the history"),
        "ignored": _("Ignored the history"),
        "misled": _("Misled by the history"),
        "not_needed": _("Right without the history"),
    }


def history_meanings() -> dict[str, str]:
    return {
        "used": _("The turn needs context. The run is wrong from the turn alone, and right with the history."),
        "ignored": _("The turn needs context. The run gives the same wrong answer with the history as without it."),
        "misled": _("The history changes the run's answer to a wrong one."),
        "not_needed": _("The turn needs context, but the run's guess from the turn alone happens to be right."),
    }


def slot_error_titles() -> dict[str, str]:
    return {
        "missed": pgettext("span", "Missed"),
        "spurious": _("Spurious"),
        "wrong_boundary": _("Wrong boundary"),
        "wrong_slot": _("Wrong slot"),
    }


def slot_error_meanings() -> dict[str, str]:
    return {
        "missed": _("A labelled span that no predicted one overlaps."),
        "spurious": _("A predicted span that no labelled one overlaps."),
        "wrong_boundary": _("A labelled span and a predicted one overlap, but start or end differently."),
        "wrong_slot": _("The right characters, under another slot."),
    }


def slot_score_meanings() -> dict[str, str]:
    return {
        "f1": _("F1 over all spans. A span is right if its start, its end and its slot are."),
        "frame": _("The share of annotated samples whose intent and spans are all right."),
    }


def test_titles() -> dict[str, str]:
    """Names the behavioural tests."""
    return {
        "sound_alike": _("Sound-alike character"),
        "fillers": _("Filler word"),
        "punctuation": _("Punctuation"),
        "unrelated_history": _("Unrelated history"),
    }


def twin_titles() -> dict[str, str]:
    return {
        "any": _("Has a duplicate"),
        "contradicting": _("A duplicate has another label"),
        "trained": _("A duplicate is in training"),
    }


def split_titles() -> dict[str, str]:
    return {"train": _("Training"), "val": _("Validation"), "test": _("Test")}


def gate_meaning(colours: IntentStyles, *, by_topic: bool) -> str:
    """Explains a run's gate AUROC. A run of release 0.2.0 was measured on shifts of intent, and not `by_topic`."""
    if colours.has_topics and by_topic:
        return _("How well a shut gate tells a topic shift from a follow-up: 0.5 is chance, and 1 is perfect.")
    return _("How well a shut gate tells that the intent has shifted: 0.5 is chance, and 1 is perfect.")
