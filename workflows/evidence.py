"""Works out the evidence about each sample, and stores it with a run a part at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from analysis import neighbours, slices, suspects
from analysis.kinds import context_evidence, telling_mends
from analysis.layout import map_places
from db import evidence, predictions
from db.datasets import Dataset, read_lexicons
from db.dialogues import snapshot
from db.predictions import Columns
from db.runs import Run
from gisnn.corpus import NO_LABEL, TEST, TRAIN
from gisnn.errors import InputError
from gisnn.text.keys import Floats, Ints
from workflows.behaviour import try_behaviour
from workflows.jury import Answers, Questions, gram_vectors, questions_about
from workflows.models import model_of

MAX_ANALYSED = 100_000
"""Of a dataset with more samples, whole dialogues are drawn at random until there are about this many."""


@dataclass
class Inquiry:
    dataset: Dataset
    run: Run
    asked: Questions
    turn_ids: Ints  # of the corpus's rows
    intent_ids: list[int]  # of its intents
    marks: dict[str, Any]  # what it covers

    @classmethod
    def open(cls, dataset: Dataset, run: Run) -> "Inquiry":
        taken = snapshot(dataset)
        whole, share = taken.corpus, min(MAX_ANALYSED / max(taken.corpus.target.sum(), 1), 1)
        keep = whole.drawn(share)
        corpus = whole.select(keep)
        if len(np.unique(corpus.label[corpus.labelled(TRAIN)])) < 2:
            raise InputError("An analysis needs labels for two intents or more in the training split.")
        ids = dict(zip(corpus.label.tolist(), taken.intent_ids[keep].tolist(), strict=True))
        marks = {"turn_mark": run.turn_mark, "share": float(share)}
        intent_ids = [ids[place] for place in range(len(corpus.intents))]
        return cls(dataset, run, questions_about(corpus), taken.turn_ids[keep], intent_ids, marks)

    @cached_property
    def vectors(self) -> sparse.csr_matrix:
        return neighbours.text_vectors(self.asked.corpus)

    @cached_property
    def near(self) -> neighbours.Neighbours:
        return neighbours.neighbours(self.asked.corpus, self.asked.rows, self.vectors)

    @cached_property
    def twins(self) -> Ints:
        return neighbours.twin_groups(self.asked.corpus, self.asked.rows)

    @cached_property
    def ridge(self) -> Floats:
        corpus = self.asked.corpus
        return suspects.ridge_witness(corpus, self.asked.rows, gram_vectors(corpus, read_lexicons(self.dataset)))

    def store_likeness(self) -> None:
        """Neighbours, duplicates and rare characters, which need no model."""
        corpus, rows, training = self.asked.corpus, self.asked.rows, self.near.training
        ids, twinned = self.turn_ids[rows], np.bincount(self.twins)[self.twins] > 1
        evidence.save_twins(self.dataset, np.column_stack([ids, ids[self.twins]])[twinned].tolist())
        listed = (
            [[id, round(value, 2)] for id, value in zip(*own, strict=True) if value >= 0.01]
            for own in zip(self.turn_ids[training.rows].tolist(), training.likeness.tolist(), strict=True)
        )
        rare = neighbours.has_rare_character(corpus, rows)
        self._store({"familiarity": self.near.familiarity, "neighbours": np.fromiter(listed, object), "rare": rare})

    def store_behaviour(self, device: str | None) -> None:
        """What only the run itself can say: how it reads each previous turn, and how it stands the tests."""
        corpus, model = self.asked.corpus, model_of(self.dataset, self.run, device)
        rows = self.asked.rows[corpus.previous[self.asked.rows] >= 0]
        read = model.score(corpus, corpus.previous[rows]).probabilities.argmax(1)
        tried, failed = try_behaviour(model, corpus)
        ids = dict(zip(model.outputs, self.run.intent_ids, strict=True))
        named = [(test, int(self.turn_ids[row]), text, ids[intent]) for test, row, text, intent in failed]
        evidence.save_failures(self.dataset, self.run, named)
        before = {"turn_id": self.turn_ids[rows], "before_intent_id": read}
        predictions.update_predictions(self.dataset, self.run, before, self.run.intent_ids, behaviour=tried)

    def store_verdicts(self, summed: Answers) -> None:
        """The jury's answers so far, and what follows from them for the kinds and the labels."""
        if not summed.given.any():
            raise InputError("There are too few labels in the training split to judge them. Label more samples.")
        asked, answers = self.asked, summed.mean()
        corpus, label, fair = asked.corpus, asked.corpus.label[asked.rows], answers.with_history
        heard = suspects.witnesses(corpus, asked.rows, fair, answers.alone, self.near.voters, self.twins)
        fitted = np.flatnonzero((label != NO_LABEL) & (corpus.split[asked.rows] != TEST))
        lengths = np.array([len(text) for text in corpus.texts])[corpus.text[asked.rows]]
        believed = suspects.beliefs([*heard, self.ridge], label, fitted, lengths, self.near.familiarity)
        taught = np.bincount(corpus.label[corpus.labelled(TRAIN)], minlength=len(corpus.intents))
        misheard, mend = telling_mends(fair, asked.mended_owner, answers.mended)
        texts, mended = np.full(len(label), None), np.full(len(label), -1)
        texts[misheard], mended[misheard] = [asked.mended_texts[at] for at in mend], answers.mended[mend].argmax(1)
        columns = context_evidence(fair, answers.alone) | {
            "suggested_intent_id": believed.argmax(1),
            "suggested_belief": believed.max(1),
            "judged_intent_id": label,
            "doubt": suspects.doubts(believed, label, taught),
            "mended_text": texts,
            "mended_intent_id": mended,
        }
        self._store(columns, summed.given, evidence_from=self.run.id)

    def store_map(self, summed: Answers) -> None:
        places = map_places(self.vectors[self.asked.corpus.text[self.asked.rows]], summed.mean().with_history)
        self._store({"map_x": places[:, 0], "map_y": places[:, 1]}, mapped=True)  # a change that redraws the page

    def store_weak_slices(self) -> None:
        """The last step, which marks the evidence as whole."""
        corpus, meta = self.asked.corpus, evidence.metadata_of(self.dataset)
        own = set(self.turn_ids.tolist())
        ids, wrong, shift, rare = zip(
            *(row for row in evidence.outcomes(self.dataset, self.run) if row[0] in own), strict=True
        )
        order = np.argsort(self.turn_ids)
        rows = order[np.searchsorted(self.turn_ids, ids, sorter=order)]
        texts = [corpus.texts[text] for text in corpus.text[rows]]
        tested = slices.candidates(
            texts, corpus.position[rows], shift, np.array(rare), [meta.get(id, {}) for id in ids]
        )
        weak = slices.weak_slices(tested, np.array(wrong, bool), corpus.dialogue[rows])
        found = {"weak_slices": [dict([one]) for one in weak], "slices_tested": len(tested), "analysed": self.marks}
        predictions.note(self.dataset, self.run, **found)

    def _store(self, columns: Columns, where: Any = slice(None), **about: Any) -> None:
        chosen = {name: v[where] for name, v in (columns | {"turn_id": self.turn_ids[self.asked.rows]}).items()}
        predictions.update_predictions(self.dataset, self.run, chosen, self.intent_ids, **about)
