"""The rules for slot errors, in SQL and on screen, agree with a reference that compares sets of characters."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise, product
from random import Random

import numpy as np
import pytest

from db.data.dialogues import snapshot
from db.data.slices import save_slice
from db.models.about import About
from db.queries import samples, scans
from db.queries.filtering import Filter
from db.queries.slot_counts import SlotCount, slot_counts
from db.queries.slot_errors import SLOT_ERRORS
from drawing.spans import pieces
from gisnn import Dialogue, Span, Turn
from gisnn.predictor import Capabilities
from gisnn.results import Scores
from tests.slotted import add_annotated
from workflows.models.scoring import store_run
from workflows.models.slot_scores import slot_scores_of

SLOTS = ("song", "it's, 歌手", "only predicted")


class Listed:
    """A Listed answers from a table of spans by text, and always with the intent "a"."""

    intents = ("a", "b")

    def __init__(self, found, slots=True):
        self.found, self.capabilities = found, Capabilities(slots=slots)

    def score(self, corpus, rows, **options):
        sure, none = np.tile(np.float32([1, 0]), (len(rows), 1)), np.full(len(rows), np.nan)
        spans = [self.found[text] for text in corpus.texts_at(rows)]
        return Scores(["a", "b"], sure, none, none, sure, topic_shift=none, unread=none, spans=spans)


def drawn(random, slots):
    cuts = sorted({0, 6, *random.sample(range(7), random.randrange(4))})
    return tuple(Span(*edges, random.choice(slots)) for edges in pairwise(cuts) if random.random() < 0.5)


def errors_of(spans, others, alone):
    """Gives each span's slot and error. It fails unless exactly one description fits the span."""
    found, theirs = [], [(set(range(one.start, one.end)), one.label) for one in others]
    for span in spans:
        own = set(range(span.start, span.end))
        fits = {
            None: (own, span.label) in theirs,
            "wrong_slot": any(own == places and label != span.label for places, label in theirs),
            "wrong_boundary": any(own & places and own != places for places, _label in theirs),
            alone: not any(own & places for places, _label in theirs),
        }
        (kind,) = [kind for kind, holds in fits.items() if holds]
        found.append((span.label, kind))
    return found


@pytest.mark.both_databases
def test_lists_and_counts_agree_with_a_plain_reference(store, monkeypatch):
    monkeypatch.setattr(scans, "_LEAST", 50)  # so that a scan has several ranges
    random, made, predicted = Random(18), [], {}
    for number in range(300):
        spans = drawn(random, SLOTS[:2]) if random.random() < 0.9 else None
        turn = Turn(f"{number:06}", intent=random.choice(["a", "a", "a", "b", None]), spans=spans)
        made.append(Dialogue([turn], turn.text, random.choice(["train", "val", "test", "test"])))
        alike = tuple(replace(one, label=random.choice([one.label] * 3 + [*SLOTS]), value="x") for one in spans or ())
        predicted[turn.text] = alike if random.random() < 0.4 else drawn(random, SLOTS)
    dataset = add_annotated(store, made)
    other = Listed(dict.fromkeys(predicted, (Span(0, 6, "song"),)))
    _other, run, slotless = (
        store_run(dataset, model, snapshot(dataset), name="listed", about=About())
        for model in (other, Listed(predicted), Listed(predicted, slots=False))
    )
    turns = {one.id: one.turns[0] for one in made}
    judged = [one.id for one in made if one.split != "train" and one.turns[0].spans is not None]
    labelled = {text: errors_of(turns[text].spans, predicted[text], "missed") for text in judged}
    found = {text: errors_of(predicted[text], turns[text].spans, "spurious") for text in judged}

    def listed(of=run, **fields):
        return {sample.text for sample in samples.find(dataset, of, Filter(**fields))}

    def having(slots, kinds):
        return {text for text in judged if set(labelled[text] + found[text]) & set(product(slots or SLOTS, kinds))}

    counts = slot_counts(dataset, run, Filter())
    for slots in [(), *zip(SLOTS)]:
        own, theirs = (
            Counter(kind for one in side.values() for slot, kind in one if slot in (slots or SLOTS))
            for side in (labelled, found)
        )
        each = {kind: having(slots, [kind]) for kind in SLOT_ERRORS}
        assert {kind: listed(slots=slots, slot_errors=(kind,)) for kind in SLOT_ERRORS} == each
        wrong, every = having(slots, SLOT_ERRORS), having(slots, [None, *SLOT_ERRORS])
        assert listed(slots=slots, slot_errors=SLOT_ERRORS) == wrong
        assert listed(slots=slots or SLOTS, slots_judged=True) == every
        sizes = {kind: len(texts) for kind, texts in each.items()}
        expected = SlotCount(own.total(), theirs.total(), own[None], len(every), len(wrong), sizes)
        assert (counts.by_slot[slots[0]] if slots else counts.whole) == expected
    assert min(counts.whole.errors.values()) > 10

    framed = {text for text in judged if turns[text].intent}
    right = {text for text in framed if turns[text].intent == "a"} - having((), SLOT_ERRORS)
    assert (listed(frame="right"), listed(frame="wrong")) == (right, framed - right)
    scores, whole = slot_scores_of(dataset, run, Filter()).as_json(), counts.whole
    assert (scores["frame_accuracy"], scores["slot_samples"]) == (len(right) / len(framed), len(judged))
    assert (scores["slot_precision"], scores["slot_recall"]) == (
        whole.hits / whole.predicted,
        whole.hits / whole.labelled,
    )
    assert scores["slot_f1"] == pytest.approx(2 / (1 / scores["slot_precision"] + 1 / scores["slot_recall"]))

    for text in judged:
        sides = (
            pieces(text, turns[text].spans, predicted[text], "missed"),
            pieces(text, predicted[text], turns[text].spans),
        )
        assert [[(one.slot, one.error) for one in side if one.slot] for side in sides] == [labelled[text], found[text]]
        assert {"".join(one.text for one in side) for side in sides} == {text}

    bare = {text for text, turn in turns.items() if turn.spans is None}
    assert (listed(None, annotated="no"), listed(annotated="yes")) == (bare, turns.keys() - bare)
    songs = {text for text, turn in turns.items() if any(one.label == "song" for one in turn.spans or ())}
    assert listed(None, slots=("song",)) == listed(slotless, slots=("song",)) == songs
    assert listed(slotless, slot_errors=SLOT_ERRORS) == listed(None, frame="wrong") == set()
    saved = save_slice(dataset, "missed songs", Filter(slots=("song",), slot_errors=("missed",)))
    assert listed(slice=saved) == having(["song"], ["missed"])
    assert slot_counts(dataset, run, Filter(slice=saved)).by_slot["song"].samples == len(listed(slice=saved))
