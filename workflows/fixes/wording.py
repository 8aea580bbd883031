"""Words a fix: what to do, why, how much work it is, and how its gain was measured.

A fix's intents are, for `relabel`, the present label and the proposed one; for `merge`, the one that would go and the
one that would stay; for a fix with a phrase that misleads, the intent that the phrase points to; and otherwise the
intent that is short of examples. A fix with none is about all intents.
"""

from collections.abc import Sequence

from db.fixes.records import Proposal
from gisnn.messages import Message, sentences

_NAMES_SHOWN = 3


def title(fix: Proposal, intents: Sequence[str]) -> Message:
    first, second = [*intents, "", ""][:2]
    said = {"count": fix.effort, "phrase": fix.phrase, "intent": first, "other": second}
    match fix.action:
        case "relabel" if fix.phrase:
            return Message("Relabel {count:,} samples with “{phrase}” from {intent} to {other}", **said)
        case "relabel" if intents:
            return Message("Relabel {count:,} suspect samples from {intent} to {other}", **said)
        case "relabel":
            return Message("Relabel the {count:,} likeliest wrong labels", **said)
        case "settle" if fix.phrase:
            return Message("Settle {count:,} outvoted labels of “{phrase}”", **said)
        case "settle":
            return Message("Settle {count:,} labels that the same words contradict", **said)
        case "label" if fix.lacking:
            return Message("Label {count:,} samples that look like {intent} without “{phrase}”", **said)
        case "label" if fix.phrase:
            return Message("Label {count:,} samples with “{phrase}” that may not be {intent}", **said)
        case "label" if intents:
            return Message("Label {count:,} samples that look like {intent}", **said)
        case "label":
            return Message("Label the {count:,} unlabelled samples that are least certain", **said)
        case "add_examples" if fix.lacking:
            return Message("Add {count:,} examples of {intent} without “{phrase}”", **said)
        case "add_examples" if intents:
            return Message("Add {count:,} examples of {intent}", **said)
        case "add_examples":
            return Message("Import and label {count:,} more samples", **said)
        case "add_counter_examples":
            return Message("Add {count:,} examples with “{phrase}” that are not {intent}", **said)
        case "add_names":
            shown = ", ".join(fix.names[:_NAMES_SHOWN]) + (", …" if len(fix.names) > _NAMES_SHOWN else "")
            return Message(
                "Add {count:,} names to the list {title}: {names}", title=fix.list_title, names=shown, **said
            )
        case "add_list" if fix.list_title:
            return Message("Upload a full list of names for {title}", title=fix.list_title)
        case "add_list":
            return Message("Upload a list of the names that users say")
    return Message("Merge {intent} into {other}", **said)


def why(fix: Proposal, intents: Sequence[str]) -> Message:
    """Says in a sentence what is wrong."""
    first, second = [*intents, "", ""][:2]
    said = {"phrase": fix.phrase, "intent": first, "other": second}
    match fix.action:
        case "relabel" if fix.phrase:
            return Message("Training labels these {intent}, but validation labels samples like them {other}.", **said)
        case "relabel":
            return Message("Models that never saw these labels disagree with them.")
        case "settle":
            return Message("Training labels the same words in more than one way.")
        case "add_names" | "add_list":
            return Message("These errors hold names that neither the training split nor a name list has.")
        case "merge":
            return Message("The samples of {intent} and {other} lie among each other, and are confused.", **said)
    if fix.lacking:
        return Message("Most training samples of {intent} have “{phrase}”, so others are missed.", **said)
    if fix.phrase:
        return Message("In training, “{phrase}” points to {intent} more strongly than it should.", **said)
    if intents:
        return Message("Training has too few samples of {intent} that are like these errors.", **said)
    if fix.action == "label":
        return Message("These lie closest to the border between two intents, where a label teaches most.")
    return Message("The training split has almost no unlabelled samples left.")


def effort(fix: Proposal) -> Message:
    match fix.action:
        case "relabel" | "settle" if fix.applies:
            return Message("One click, or {count:,} samples to review", count=fix.effort)
        case "relabel" | "settle":
            return Message("{count:,} samples to review", count=fix.effort)
        case "label":
            return Message("{count:,} samples to label", count=fix.effort)
        case "add_examples" | "add_counter_examples":
            return Message("{count:,} samples to add", count=fix.effort)
        case "add_names":
            return Message("One click")
        case "add_list":
            return Message("One file to upload")
    return Message("One merge, which cannot be undone")


def trial(fix: Proposal) -> str:
    """Says how the gain was measured, or why it could not be."""
    if fix.trial is None:
        if fix.action == "add_list":
            return Message("No trial is possible before the list is here.")
        return Message("No trial is possible, since too few labelled samples could stand in for the new ones.")
    if fix.trial == "borrowed":
        how = Message("The trial learned from other validation samples in place of the new ones.")
    elif fix.trial == "withheld":
        how = Message("The trial withheld labels that were chosen the same way, and measured what they bought.")
    elif fix.trial == "halved":
        how = Message("The trial withheld half of the labels, and scaled what they bought to this many more.")
    elif fix.action == "add_names":
        how = Message("The trial took no name from the samples that judged it.")
    elif fix.action == "merge":
        how = Message("Errors between the two would stop counting. That is no gain, and the trial leaves it out.")
    else:
        how = Message("The trial took every proposed label unchecked, so a person who reviews them may gain more.")
    return sentences([how, judged(fix)])


def judged(fix: Proposal) -> Message:
    counts = {"validation": fix.validation, "folds": fix.out_of_fold}
    if not fix.out_of_fold:
        return Message("It was judged on {validation:,} validation samples.", **counts)
    if not fix.validation:
        return Message("It was judged on {folds:,} training samples, out of fold.", **counts)
    return Message("It was judged on {validation:,} validation samples and {folds:,} out of fold.", **counts)
