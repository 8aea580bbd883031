"""Works out the evidence about each sample, and stores it a part at a time. None of it needs a run."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from analysis.diagnosis import neighbours, suspects
from analysis.diagnosis.kinds import context_evidence, decisive_corrections
from analysis.diagnosis.map import map_places
from db.data.datasets import Dataset
from db.data.dialogues import snapshot
from db.data.lexicons import read_lexicons
from db.models import evidence, predictions
from db.models.predictions import only
from db.models.runs import Run
from db.queries.freshness import without_likeness
from gisnn.data.corpus import NO_LABEL, TEST, TRAIN, Corpus
from gisnn.errors import InputError
from gisnn.text.keys import Floats, Ints
from gisnn.text.vocabulary import tfidf
from workflows.diagnosis.cross_validation import Answers, Questions, questions_about

MAX_ANALYSED = 100_000
"""This is about how many samples are analysed. From a larger dataset, whole dialogues are drawn at random."""


@dataclass
class Analysis:
    """An Analysis holds the dialogues that it covers, and what it has worked out about them so far."""

    dataset: Dataset
    corpus: Corpus
    turn_ids: Ints  # of the corpus's rows
    intent_ids: list[int]  # of its intents
    share: float  # of the dataset's dialogues
    turn_mark: int  # the dataset's last turn, log entry and edit when it was read
    label_mark: int
    edit_mark: int

    @classmethod
    def open(cls, dataset: Dataset, including: Sequence[int] = ()) -> "Analysis":
        """Reads the dataset, or a share of a large one together with the dialogues of the turns `including`."""
        taken = snapshot(dataset)
        whole, share = taken.corpus, min(MAX_ANALYSED / max(taken.corpus.target.sum(), 1), 1)
        keep = whole.drawn(share) | np.isin(whole.dialogue, whole.dialogue[np.isin(taken.turn_ids, including)])
        corpus = whole.select(keep)
        if len(np.unique(corpus.label[corpus.labelled(TRAIN)])) < 2:
            raise InputError("An analysis needs labels for two intents or more in the training split.")
        ids = dict(zip(corpus.label.tolist(), taken.intent_ids[keep].tolist(), strict=True))
        intent_ids = [ids[place] for place in range(len(corpus.intents))]
        marks = int(taken.turn_ids.max()), taken.label_mark, taken.edit_mark
        return cls(dataset, corpus, taken.turn_ids[keep], intent_ids, float(share), *marks)

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.corpus.target)

    @cached_property
    def asked(self) -> Questions:
        return questions_about(self.corpus)

    @cached_property
    def vectors(self) -> sparse.csr_matrix:
        return neighbours.text_vectors(self.corpus)

    @cached_property
    def near(self) -> neighbours.Neighbours:
        return neighbours.neighbours(self.corpus, self.rows, self.vectors)

    @cached_property
    def twins(self) -> Ints:
        return neighbours.twin_groups(self.corpus, self.rows)

    @cached_property
    def ridge(self) -> Floats:
        corpus = self.corpus
        return suspects.ridge_scores(corpus, self.rows, tfidf(corpus.texts, lexicons=read_lexicons(self.dataset)))

    def store_likeness(self, turn_ids: Sequence[int] = ()) -> None:
        """Stores duplicates, and the neighbours and rare characters of these samples or of all. It needs no model."""
        ids, twinned = self.turn_ids[self.rows], np.bincount(self.twins)[self.twins] > 1
        evidence.save_twins(self.dataset, np.column_stack([ids, ids[self.twins]])[twinned].tolist(), self.edit_mark)
        rows = self.rows[np.isin(ids, turn_ids)] if turn_ids else self.rows
        near = neighbours.neighbours(self.corpus, rows, self.vectors) if turn_ids else self.near
        listed = (
            [[id, round(value, 2)] for id, value in zip(*own, strict=True) if value >= 0.01]
            for own in zip(self.turn_ids[near.training.rows].tolist(), near.training.likeness.tolist(), strict=True)
        )
        columns = {
            "turn_id": self.turn_ids[rows],
            "familiarity": near.familiarity,
            "neighbours": np.fromiter(listed, object),
            "rare": neighbours.has_rare_character(self.corpus, rows),
        }
        marks = {"turn_mark": self.turn_mark, "edit_mark": self.edit_mark}
        marks |= {} if turn_ids else {"first_edit_mark": self.edit_mark}
        evidence.save_evidence(self.dataset, columns, [], self.edit_mark, **marks)

    def store_answers(self, summed: Answers, run: Run | None = None) -> None:
        """Stores the answers of cross-validation so far, and what follows from them for the kinds and the labels.

        A `run`, which must have been read before the dialogues were, takes them as its out-of-fold answers.
        """
        if not summed.given.any():
            raise InputError("There are too few labels in the training split to judge them. Label more samples.")
        asked, answers = self.asked, summed.mean()
        corpus, label, fair = asked.corpus, asked.corpus.label[asked.rows], answers.with_history
        opinions = suspects.signals(corpus, asked.rows, fair, answers.alone, self.near.voters, self.twins)
        fitted = np.flatnonzero((label != NO_LABEL) & (corpus.split[asked.rows] != TEST))
        lengths = np.array([len(text) for text in corpus.texts])[corpus.text[asked.rows]]
        believed = suspects.beliefs([*opinions, self.ridge], label, fitted, lengths, self.near.familiarity)
        taught = np.bincount(corpus.label[corpus.labelled(TRAIN)], minlength=len(corpus.intents))
        misheard, mend = decisive_corrections(fair, asked.mended_owner, answers.mended)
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
        columns = only(columns | {"turn_id": self.turn_ids[self.rows]}, summed.given)
        if run:
            own = {name: columns[name] for name in ("turn_id", "fair_intent_id", "fair_confidence")}
            trained = only(own, corpus.split[self.rows][summed.given] == TRAIN)
            predictions.update_predictions(self.dataset, run, trained, self.intent_ids)
        del columns["fair_confidence"]
        state = {"label_mark": self.label_mark, "run": run and run.id}
        evidence.save_evidence(self.dataset, columns, self.intent_ids, self.edit_mark, **state)

    def store_map(self, summed: Answers) -> None:
        places = map_places(self.vectors[self.corpus.text[self.rows]], summed.mean().with_history)
        columns = {"turn_id": self.turn_ids[self.rows], "map_x": places[:, 0], "map_y": places[:, 1]}
        evidence.save_evidence(self.dataset, columns, [], self.edit_mark, mapped=True)  # This redraws the page.


def refresh_likeness(dataset: Dataset) -> None:
    """Finds the nearest samples and the duplicates of the samples that were added or edited since the analysis."""
    lacking, marks = without_likeness(dataset)
    if lacking := lacking[:MAX_ANALYSED]:
        Analysis.open(dataset, lacking).store_likeness(lacking)
    else:
        evidence.note_evidence(dataset, **marks)
