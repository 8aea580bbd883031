"""Gives the names that people see for the workbench's concepts, and what each means."""

from drawing.intents import IntentStyles
from drawing.language import _, pgettext
from gisnn.history import MARGIN


def kind_titles() -> dict[str, str]:
    return {
        "needs_context": _("Needs context"),
        "misled_by_context": _("Misled by context"),
        "sound_alike": _("Recognition error"),
        "suspect_label": _("Suspect label"),
        "unfamiliar": _("Unfamiliar"),
    }


def cause_titles() -> dict[str, str]:
    """Names the kinds, and the errors that have none."""
    return kind_titles() | {"unexplained": _("Unexplained")}


def kind_choices() -> dict[str, str]:
    return cause_titles() | {"none": _("No kind")}


def kind_meanings() -> dict[str, str]:
    return {
        "needs_context": _(
            "Wrong from the last turn alone and right with the history, which adds {points:.0f} points or more to "
            "the label.",
            points=100 * MARGIN,
        ),
        "misled_by_context": _(
            "Right from the last turn alone and wrong with the history, which takes {points:.0f} points or more from "
            "the label.",
            points=100 * MARGIN,
        ),
        "sound_alike": _("A likelier word of near-equal sound puts it right."),
        "suspect_label": _("Models that never saw the sample agree against its label."),
        "unfamiliar": _("Nothing like it was in training."),
        "unexplained": _("Wrong, and no kind fits by a safe margin."),
    }


def kind_remedies() -> dict[str, str]:
    return {
        "needs_context": _("Use a model that reads the history, and label more short follow-ups."),
        "misled_by_context": _("Label more dialogues in which the intent shifts."),
        "sound_alike": _("Label the misheard forms, and give the recogniser these words."),
        "suspect_label": _("Review these labels, then retrain."),
        "unfamiliar": _("Label more samples like these, or add a name list."),
        "unexplained": _("Look for a pattern under Confusions and Slices."),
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
