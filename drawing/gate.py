"""Says what a run's gate score measures, for the pages and the report."""

from collections.abc import Mapping
from typing import Any

from drawing.intents import IntentStyles
from drawing.language import _


def gate_meaning(colours: IntentStyles, about: Mapping[str, Any]) -> str:
    """Explains the `gate_auroc` in a run's `about`."""
    if colours.has_topics and "measured_on" in about:  # a run of 0.2.0 was measured on shifts of intent
        return _("How well a shut gate tells a topic shift from a follow-up: 0.5 is chance, and 1 is perfect.")
    return _("How well a shut gate tells that the intent has shifted: 0.5 is chance, and 1 is perfect.")
