"""Tests the slots of the built-in sample, as its file has them."""

import json
from collections import Counter, defaultdict

import pytest

from gisnn.data.downloads import SAMPLE_FILE
from gisnn.spans import Span, checked_spans

SLOTS = {"city", "contact", "device", "place", "room", "singer", "song", "time"}


@pytest.fixture(scope="module")
def turns():
    """Gives each annotated turn with its split, and with its spans as objects."""
    dialogues = map(json.loads, SAMPLE_FILE.read_text("utf-8").splitlines())
    return [
        turn | {"split": dialogue["split"], "spans": tuple(Span(**span) for span in turn["spans"])}
        for dialogue in dialogues
        for turn in dialogue["turns"]
        if "spans" in turn
    ]


def test_every_span_is_valid_and_every_slot_is_in_every_split(turns):
    assert [turn for turn in turns if checked_spans(turn["text"], turn["spans"]) != turn["spans"]] == []
    found = {(turn["split"], span.label) for turn in turns for span in turn["spans"]}
    assert found == {(split, slot) for split in ("train", "val", "test") for slot in SLOTS}


def test_a_text_has_the_same_spans_wherever_it_has_the_same_intent(turns):
    spans = defaultdict(set)
    for turn in turns:
        if "intent" in turn:  # `meant` is the true intent of a turn whose label is wrong on purpose
            spans[turn["text"], turn.get("meant", turn["intent"])].add(turn["spans"])
    assert [key for key, own in spans.items() if len(own) > 1] == []


def test_a_misheard_name_has_what_was_said_as_its_value(turns):
    for turn in turns:
        for span in turn["spans"]:
            heard, said = (text[span.start : span.end] for text in (turn["text"], turn.get("said", turn["text"])))
            assert span.value == (said if said != heard else None), turn


def test_held_out_misheard_songs_and_singers_are_heard_rightly_in_training(turns):
    named = [(turn, span) for turn in turns for span in turn["spans"] if span.label in ("song", "singer")]
    taught = {(span.label, turn["text"][span.start : span.end]) for turn, span in named if turn["split"] == "train"}
    misheard = [(span.label, span.value) for turn, span in named if span.value and turn["split"] == "test"]
    assert min(Counter(slot for slot, _ in misheard)[slot] for slot in ("song", "singer")) >= 3
    assert set(misheard) <= taught
