"""Undoing imports, alone and among everything else that happens to a growing log."""

from collections import defaultdict
from contextlib import closing
from random import Random

import pytest

from db.data.datasets import dataset_named, intent_names
from db.data.dialogues import dialogue_named
from db.data.imports import all_imports
from db.importing import undo_imports
from db.labelling import labels
from db.models.runs import chosen_run
from db.queries import samples
from db.queries.filtering import Filter
from db.workspace.store import Store
from gisnn import formats
from gisnn.errors import InputError
from tests.importing.conftest import add, outcome, said, stored, written
from workflows.data import transfer
from workflows.data.typed import add_dialogue
from workflows.models.scoring import score_missing


def undo(store, id, **options):
    return undo_imports(dataset_named(store, "default"), [id], **options)


def test_what_a_later_file_has_too_stays_until_that_is_undone(store):
    add(store, said("a/x", id="s"), said("only/y", id="t"))
    add(store, said("a/x", "b/x", id="s"))
    undone = undo(store, 1)
    assert (undone.dialogues, undone.kept_turns, undone.intents) == (1, 1, ["y"])
    assert written(store) == [["a/x", "b/x"]]
    assert [(one.dialogues, one.turns, one.labels) for one in all_imports(dataset_named(store, "default"))] == [
        (1, 2, 2)
    ]
    undo(store, 2)
    assert (written(store), intent_names(dataset_named(store, "default"))) == ([], {})


@pytest.mark.both_databases
def test_turns_that_a_later_file_continues_stay_as_its_history(store):
    add(store, said("a/x", id="s", start=1))
    add(store, said("b/x", id="s", start=2))
    undo(store, 1)
    assert written(store) == [["a", "b/x"]]


@pytest.mark.both_databases
def test_undoing_restores_texts_and_history_turns_and_spares_typed_dialogues(store):
    first = said("hello", "ply/x", id="s")
    first.turns[0].target = False
    add(store, first)
    add_dialogue(store, "default", ["typed"])
    before = stored(store)
    add(store, said("hello/y", "play/x", id="s"), said("typed/y", id=before[1].id), treat_as="revised")
    assert written(store) == [["hello/y", "play/x"], ["typed/y"]]
    undo(store, 2)
    assert stored(store) == before
    assert outcome(add(store, first)) == (0, 0, 0, 1)


@pytest.mark.both_databases
def test_work_done_after_the_question_stops_the_undoing(store):
    add(store, said("a/x", id="s"))
    agreed = undo(store, 1, dry_run=True)
    labels.record(dataset_named(store, "default"), 1, "x", annotator="li")
    with pytest.raises(InputError, match="worked on these dialogues meanwhile"):
        undo(store, 1, agreed=agreed)
    with closing(Store(undo(store, 1).backup)) as kept:
        assert (written(store), len(labels.log(dataset_named(kept, "default")))) == ([], 2)


def test_a_page_that_still_shows_an_undone_turn_cannot_label_another(store):
    add(store, said("a/x", id="s"))
    undo(store, 1)
    add(store, said("other/x", id="t"))
    with pytest.raises(InputError):
        labels.record(dataset_named(store, "default"), 1, "x", annotator="li")


def test_predictions_and_searches_follow_a_dialogue_that_grows_and_shrinks(trained):
    store, first = trained.store, stored(trained.store)[0]
    add(store, *(said(f"filler {at}", id=f"f{at}x") for at in range(2100)))
    add(store, said(*(turn.text for turn in first.turns), "打个电话/call", "父亲/call", id="d0"))
    run = score_missing(trained, chosen_run(trained))
    last = samples.sample_at(trained, run, dialogue_named(trained, "d0").turn_ids[-1])
    assert (last.predicted, last.previous) == ("call", "打个电话")
    assert last.turn_id in [
        one.turn_id for one in samples.find(trained, run, Filter(text=first.turns[0].text), limit=999)
    ]
    assert samples.count(trained, run, Filter(imports=(3,))) == 2
    undo(store, 3)
    assert (stored(store)[0], samples.count(trained, run, Filter(imports=(3,)))) == (first, 0)
    assert samples.count(trained, run, Filter()) == 2400


class Log:
    """A source of dialogues that grows, and what the dataset should hold after each of its files."""

    def __init__(self, store, seed):
        self.store, self.random = store, Random(seed)
        self.source, self.files, self.corrections, self.made = {}, {}, {}, 0

    def turn(self):
        common = self.random.random() < 0.5
        text = self.random.choice(["next", "cancel", "louder"]) if common else f"said {self.random.random():.12f}"
        return [text, self.random.choice("abc")]

    def grow(self):
        for _ in range(self.random.randint(1, 4)):
            self.made += 1
            copied = [own for own in self.source.values() if len(own[0][0]) > 9 and self.random.random() < 0.15]
            self.source[f"s{self.made}x"] = [list(turn) for turn in copied[0]] if copied else [self.turn()]
        for turns in self.random.sample(list(self.source.values()), min(3, len(self.source))):
            turns.append(self.turn())
        self.send()

    def revise(self):
        for turns in self.source.values():
            self.random.choice(turns)[1] = self.random.choice("abcd")
        self.send()

    def send(self):
        """Imports some of the dialogues: whole, or from the first turn that the dataset lacks."""
        held = {one.id: len(one.turns) for one in stored(self.store)}
        chosen = [id for id in self.source if self.random.random() < 0.8] or list(self.source)
        only_new = self.random.random() < 0.4
        starts = {id: held.get(id, 0) * only_new for id in chosen}
        parts = {id: (start, self.source[id][start:]) for id, start in starts.items() if self.source[id][start:]}
        if parts:
            found = [said(*map("/".join, turns), id=id, start=start + 1) for id, (start, turns) in parts.items()]
            self.imported(lambda: add(self.store, *found), parts)

    def imported(self, run, parts):
        known = {one.id for one in self.imports()}
        run()
        for one in self.imports():
            if one.id not in known:
                self.files[one.id] = {
                    id: (start, [tuple(turn) for turn in turns]) for id, (start, turns) in parts.items()
                }

    def imports(self):
        return all_imports(self.dataset)

    @property
    def dataset(self):
        return dataset_named(self.store, "default")

    def correct(self):
        if found := stored(self.store):
            one = self.random.choice(found)
            at, intent = self.random.randrange(len(one.turns)), self.random.choice("pq")
            turn_id = dialogue_named(self.dataset, one.id).turn_ids[at]
            labels.record(self.dataset, turn_id, intent, annotator="li", new_intent=True)
            self.corrections[one.id, at] = intent

    def undo(self):
        if self.files:
            del self.files[id := self.random.choice(list(self.files))]
            lost = {place for place in self.corrections if place not in self.expected()}
            assert bool(undo(self.store, id, dry_run=True).peoples_labels) == bool(lost)
            undo(self.store, id)
            self.corrections = {place: intent for place, intent in self.corrections.items() if place not in lost}

    def export(self):
        if stored(self.store):
            format = self.random.choice(list(formats.WRITE_FORMATS))
            data = transfer.export(self.dataset, format, annotators=self.random.random() < 0.5).data
            if any(turn.intent for one in stored(self.store) for turn in one.turns):
                reading = formats.read(data, f"out{formats.WRITE_FORMATS[format].extension}")
                result = transfer.import_readings(self.store, "default", [reading])
                assert outcome(result)[:3] == (0, 0, 0)

    def expected(self):
        turns = {}
        for parts in self.files.values():
            for id, (start, own) in parts.items():
                for at in range(start):
                    turns.setdefault((id, at), (self.source[id][at][0], None))
                turns |= {(id, at): turn for at, turn in enumerate(own, start)}
        return turns

    def check(self):
        found = stored(self.store)
        assert {(one.id, at): (turn.text, turn.intent) for one in found for at, turn in enumerate(one.turns)} == {
            place: (text, self.corrections.get(place, intent)) for place, (text, intent) in self.expected().items()
        }
        splits = defaultdict(set)
        for one in found:
            splits[tuple(turn.text for turn in one.turns)].add(one.split)
        assert [texts for texts, own in splits.items() if len(own) > 1 and len("".join(texts)) > 30] == []


@pytest.mark.parametrize("seed", range(6))
def test_no_sequence_of_steps_loses_a_row_or_a_label_or_parts_copies(seed, store):
    add(store)
    log = Log(store, seed)
    log.grow()
    for step in log.random.choices([log.grow, log.revise, log.correct, log.undo, log.export], [3, 2, 3, 2, 1], k=25):
        step()
        log.check()
