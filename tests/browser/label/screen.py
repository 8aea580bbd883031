"""Reads what the labelling page shows, and what its keys meant, for the intents of `dataset`."""

NAMES = {"1": "a", "2": "b", "3": "c"}


def as_pressed(labelling):
    return {press["item"]: NAMES[press["key"]] for press in labelling.presses if press["item"]}


def text_on(labelling):
    return labelling.root.locator(".g-sample .g-bubble")
