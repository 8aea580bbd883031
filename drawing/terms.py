"""The names that people see for the workbench's concepts, and what each means."""

from collections import defaultdict
from collections.abc import Iterable

from drawing.language import _

# Mostly from Paul Tol's sets, which colour-blind readers can tell apart. A name always goes with one.
_COLOURS = (
    "#4477aa",
    "#ee6677",
    "#228833",
    "#ccbb44",
    "#66ccee",
    "#aa3377",
    "#ee8833",
    "#44aa99",
    "#8877dd",
    "#999933",
)


def intent_colours(intents: Iterable[str]) -> dict[str, str]:
    """Given a dataset's intents in the order they were added, so that each keeps its colour."""
    return defaultdict(lambda: "#999999", {name: _COLOURS[at % len(_COLOURS)] for at, name in enumerate(intents)})


def kind_titles() -> dict[str, str]:
    return {"needs_context": _("Needs context"), "misled_by_context": _("Misled by context")}


def kind_meanings() -> dict[str, str]:
    return {
        "needs_context": _("Wrong from the last turn alone, right with the history."),
        "misled_by_context": _("Right from the last turn alone, wrong with the history."),
    }


def split_titles() -> dict[str, str]:
    return {"train": _("Training"), "val": _("Validation"), "test": _("Test")}
