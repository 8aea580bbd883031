"""Works out the evidence about each sample, and stores it a part at a time. None of it needs a run, or torch."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from analysis.diagnosis import neighbours, signals, suspects
from analysis.diagnosis.kinds import context_evidence
from analysis.diagnosis.map import map_places
from analysis.diagnosis.meanings import meaning_scores, meanings_of
from db.data.datasets import Dataset
from db.data.dialogues import snapshot
from db.data.lexicons import read_lexicons
from db.models import evidence, predictions
from db.models.predictions import Columns, only
from db.models.runs import Run, active_run
from db.queries.freshness import lists_digest, without_likeness
from gisnn.data.corpus import TRAIN, Corpus
from gisnn.errors import InputError
from gisnn.linear.features import Features
from gisnn.linear.folds import OutOfFold, cross_validate
from gisnn.messages import Message
from gisnn.progress import Progress, silent
from gisnn.text.keys import Floats, Ints
from workflows.diagnosis import kept
from workflows.diagnosis.causes import cause_columns
from workflows.diagnosis.cross_validation import Answers, joint_answers
from workflows.encoders.keeping import kept_vectors

MAX_ANALYSED = 100_000
"""This is about how many samples are analysed. From a larger dataset, whole dialogues are drawn at random."""

FOLD_SEED = 0
"""The linear models' folds are the same for every run, so that their answers change only when the data does."""


@dataclass
class Analysis:
    """An Analysis holds the dialogues that it covers, and what it has worked out about them so far."""

    dataset: Dataset
    corpus: Corpus
    turn_ids: Ints  # of the corpus's rows
    intent_ids: list[int]  # of its intents
    share: float  # of the dataset's dialogues
    turn_mark: int  # the dataset's last turn, log entry, edit and entry of the span log when it was read
    label_mark: int
    edit_mark: int
    span_mark: int
    digest: int  # of its name lists and topics

    @classmethod
    def open(cls, dataset: Dataset, including: Sequence[int] = ()) -> "Analysis":
        """Reads the dataset, or a share of a large one together with the dialogues of the turns `including`."""
        digest, taken = lists_digest(dataset), snapshot(dataset)
        whole, share = taken.corpus, min(MAX_ANALYSED / max(taken.corpus.target.sum(), 1), 1)
        keep = whole.drawn(share) | np.isin(whole.dialogue, whole.dialogue[np.isin(taken.turn_ids, including)])
        corpus = whole.select(keep)
        if len(np.unique(corpus.label[corpus.labelled(TRAIN)])) < 2:
            raise InputError("An analysis needs labels for two intents or more in the training split.")
        ids = dict(zip(corpus.label.tolist(), taken.intent_ids[keep].tolist(), strict=True))
        intent_ids = [ids[place] for place in range(len(corpus.intents))]
        marks = int(taken.turn_ids.max()), taken.label_mark, taken.edit_mark, taken.span_mark
        return cls(dataset, corpus, taken.turn_ids[keep], intent_ids, float(share), *marks, digest)

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.corpus.target)

    @cached_property
    def sample_ids(self) -> Ints:
        return self.turn_ids[self.rows]

    @cached_property
    def lexicons(self) -> dict[str, list[str]]:
        return read_lexicons(self.dataset)

    @cached_property
    def linear(self) -> OutOfFold:
        return cross_validate(Features.of(self.corpus, self.lexicons), seed=FOLD_SEED)

    @cached_property
    def vectors(self) -> sparse.csr_matrix:
        return neighbours.text_vectors(self.corpus)

    @cached_property
    def meanings(self) -> Floats | None:
        """Gives what the active run's encoder makes of each of the corpus's texts, if it has one."""
        vectors = kept_vectors(self.dataset, active_run(self.dataset), self.corpus.texts)
        return None if vectors is None else meanings_of(vectors)

    @cached_property
    def kept_near(self) -> neighbours.Neighbours | None:
        """Gives the last analysis's neighbours, if they still hold. Their columns are then stored already."""
        return kept.kept_neighbours(self)

    @cached_property
    def near(self) -> neighbours.Neighbours:
        return self.kept_near or neighbours.neighbours(self.corpus, self.rows, self.vectors, self.meanings)

    @cached_property
    def twins(self) -> Ints:
        return neighbours.twin_groups(self.corpus, self.rows)

    @cached_property
    def word_signals(self) -> list[Floats]:
        bags = self.linear.features.bags
        return [*signals.gram_votes(self.corpus, self.rows, bags), *signals.ridge_scores(self.corpus, self.rows, bags)]

    def store_likeness(self, turn_ids: Sequence[int]) -> None:
        """Stores duplicates, and the neighbours and rare characters of these samples. It needs no model."""
        rows = self.rows[np.isin(self.sample_ids, turn_ids)]
        columns = self._likeness(rows, neighbours.neighbours(self.corpus, rows, self.vectors, self.meanings))
        self._store_twins()
        self._store(columns, turn_mark=self.turn_mark, edit_mark=self.edit_mark)

    def store_answers(
        self, networks: kept.Networks | None, run: Run | None = None, *, progress: Progress = silent, **state: Any
    ) -> Answers:
        """Stores the answers of cross-validation, the doubts and the causes, and these fields of the `EvidenceState`.

        A `run`, which must have been read before the dialogues were, takes the answers as its out-of-fold ones.
        """
        with ThreadPoolExecutor(1) as beside:  # Both halves spend most of their time outside the interpreter.
            likeness = beside.submit(lambda: {} if self.kept_near else self._likeness(self.rows, self.near))
            if not self.linear.judged[self.corpus.split[self.rows] == TRAIN].any():
                raise InputError("There are too few labels in the training split to judge them. Label more samples.")
            answers = joint_answers(self.linear, networks.scores if networks else None)
            found = likeness.result()
            doubts = beside.submit(self._doubts, answers)
            columns = context_evidence(answers.with_history, answers.alone) | cause_columns(self, answers)
            columns = only(columns | doubts.result() | {"turn_id": self.sample_ids}, self.linear.judged)
        progress(1, Message("Saving"))  # A job that was cancelled, or gave way to a merge or an undo, stops here.
        if run and not run.about.outside:  # An outside model is judged by its own answers.
            own = {name: columns[name] for name in ("turn_id", "fair_intent_id", "fair_confidence")}
            trained = only(own, self.corpus.split[self.rows][self.linear.judged] == TRAIN)
            predictions.update_predictions(self.dataset, run, trained, self.intent_ids)
        del columns["fair_confidence"]
        if found:
            self._store_twins()
            if not self.linear.judged.all():
                self._store(only(found, ~self.linear.judged))
            columns |= only(found, self.linear.judged)
            state |= {"turn_mark": self.turn_mark, "edit_mark": self.edit_mark, "first_edit_mark": self.edit_mark}
        self._store(
            columns,
            **state,
            label_mark=self.label_mark,
            span_mark=self.span_mark,
            lexicon_digest=self.digest,
            run=run and run.id,
            answered_marks=run and [self.turn_mark, run.edit_mark, run.merges],
            refined=answers.refined,
            drift=networks.drift if networks else 0,
        )
        if found:
            kept.keep_neighbours(self, self.near)
            self.kept_near = self.near
        return answers

    def store_map(self, answers: Answers) -> None:
        texts = self.corpus.text[self.rows]
        places = map_places(
            self.vectors[texts], answers.with_history, None if self.meanings is None else self.meanings[texts]
        )
        self._store({"turn_id": self.sample_ids, "map_x": places[:, 0], "map_y": places[:, 1]}, mapped=True)

    def _doubts(self, answers: Answers) -> Columns:
        corpus, label = self.corpus, self.corpus.label[self.rows]
        of_words = [*suspects.model_signals(answers.with_history, answers.alone), *self.word_signals]
        others = signals.label_votes(corpus, self.rows, self.near.voters, self.twins)
        others += suspects.model_signals(self.linear.with_history, self.linear.alone) if answers.refined else []
        others += [] if self.meanings is None else [meaning_scores(corpus, self.rows, self.meanings)]
        lengths = np.array([len(text) for text in corpus.texts])[corpus.text[self.rows]]
        fitted = np.flatnonzero(self.linear.calibrating)
        believed = suspects.beliefs(of_words, others, label, fitted, lengths, self.near.familiarity)
        taught = np.bincount(corpus.label[corpus.labelled(TRAIN)], minlength=len(corpus.intents))
        return {
            "suggested_intent_id": believed.argmax(1),
            "suggested_belief": believed.max(1),
            "judged_intent_id": label,
            "doubt": suspects.doubts(believed, label, taught),
        }

    def _likeness(self, rows: Ints, near: neighbours.Neighbours) -> Columns:
        ids, likeness = self.turn_ids[near.training.rows], near.training.likeness.astype(float).round(2)
        listed = (
            [[id, value] for id, value in zip(*own, strict=True) if value]
            for own in zip(ids.tolist(), likeness.tolist(), strict=True)
        )
        return {
            "turn_id": self.turn_ids[rows],
            "familiarity": near.familiarity,
            "neighbours": np.fromiter(listed, object),
            "rare": neighbours.has_rare_character(self.corpus, rows),
        }

    def _store_twins(self) -> None:
        ids, twinned = self.sample_ids, np.bincount(self.twins)[self.twins] > 1
        evidence.save_twins(self.dataset, np.column_stack([ids, ids[self.twins]])[twinned].tolist(), self.edit_mark)

    def _store(self, columns: Columns, **state: Any) -> None:
        evidence.save_evidence(self.dataset, columns, self.intent_ids, self.edit_mark, **state)


def refresh_likeness(dataset: Dataset) -> None:
    """Finds the nearest samples and the duplicates of the samples that were added or edited since the analysis."""
    lacking, marks = without_likeness(dataset)
    if lacking := lacking[:MAX_ANALYSED]:
        Analysis.open(dataset, lacking).store_likeness(lacking)
    else:
        evidence.note_evidence(dataset, **marks)
