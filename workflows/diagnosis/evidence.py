"""Works out the evidence about each sample, and stores it with a run a part at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from analysis.diagnosis import neighbours, slices, suspects
from analysis.diagnosis.kinds import context_evidence, decisive_corrections
from analysis.diagnosis.map import map_places
from db.data.datasets import Dataset, read_lexicons
from db.data.dialogues import snapshot
from db.models import evidence, predictions
from db.models.predictions import Columns
from db.models.runs import Run
from db.queries import freshness
from gisnn.data.corpus import NO_LABEL, TEST, TRAIN, Corpus
from gisnn.errors import InputError
from gisnn.text.keys import Floats, Ints
from workflows.diagnosis.behaviour import try_behaviour
from workflows.diagnosis.cross_validation import Answers, Questions, gram_vectors, questions_about
from workflows.models.runs import model_of

MAX_ANALYSED = 100_000
"""Of a dataset with more samples, whole dialogues are drawn at random until there are about this many."""


@dataclass
class Analysis:
    """The dialogues that an analysis covers. `run` is as it was before they were read, so it has their marks."""

    dataset: Dataset
    run: Run
    corpus: Corpus
    turn_ids: Ints  # of the corpus's rows
    intent_ids: list[int]  # of its intents
    share: float  # of the dataset's dialogues
    label_mark: int

    @classmethod
    def open(cls, dataset: Dataset, run: Run, including: Sequence[int] = ()) -> "Analysis":
        """Reads the dataset, or a share of a large one together with the dialogues of the turns `including`."""
        taken = snapshot(dataset)
        whole, share = taken.corpus, min(MAX_ANALYSED / max(taken.corpus.target.sum(), 1), 1)
        keep = whole.drawn(share) | np.isin(whole.dialogue, whole.dialogue[np.isin(taken.turn_ids, including)])
        corpus = whole.select(keep)
        if len(np.unique(corpus.label[corpus.labelled(TRAIN)])) < 2:
            raise InputError("An analysis needs labels for two intents or more in the training split.")
        ids = dict(zip(corpus.label.tolist(), taken.intent_ids[keep].tolist(), strict=True))
        intent_ids = [ids[place] for place in range(len(corpus.intents))]
        return cls(dataset, run, corpus, taken.turn_ids[keep], intent_ids, float(share), taken.label_mark)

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
        return suspects.ridge_witness(corpus, self.rows, gram_vectors(corpus, read_lexicons(self.dataset)))

    def store_likeness(self, turn_ids: Sequence[int] = ()) -> None:
        """Stores duplicates, and the neighbours and rare characters of these samples or of all. It needs no model."""
        ids, twinned = self.turn_ids[self.rows], np.bincount(self.twins)[self.twins] > 1
        evidence.save_twins(self.dataset, np.column_stack([ids, ids[self.twins]])[twinned].tolist(), self.run.edit_mark)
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
        first = self.run.likeness_marks if turn_ids else {"first_edit_mark": self.run.edit_mark}
        predictions.update_predictions(self.dataset, self.run, columns, [], likeness=first | self.run.marks)

    def store_behaviour(self, device: str | None) -> None:
        """What only the run itself can say: how it reads each previous turn, and how it stands the tests."""
        corpus, model = self.corpus, model_of(self.dataset, self.run, device)
        rows = self.rows[corpus.previous[self.rows] >= 0]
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
        self._store(columns, summed.given, evidence_from=self.run.id)

    def store_map(self, summed: Answers) -> None:
        places = map_places(self.vectors[self.corpus.text[self.rows]], summed.mean().with_history)
        self._store({"map_x": places[:, 0], "map_y": places[:, 1]}, mapped=True)  # a change that redraws the page

    def store_weak_slices(self) -> None:
        """The last step, which marks the evidence as whole."""
        corpus, meta = self.corpus, evidence.metadata_of(self.dataset)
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
        found = {"weak_slices": [dict([one]) for one in weak], "slices_tested": len(tested)}
        marks = self.run.marks | {"share": self.share, "label_mark": self.label_mark}
        predictions.note(self.dataset, self.run, **found, analysed=marks)

    def _store(self, columns: Columns, where: Any = slice(None), **about: Any) -> None:
        chosen = {name: v[where] for name, v in (columns | {"turn_id": self.turn_ids[self.rows]}).items()}
        predictions.update_predictions(self.dataset, self.run, chosen, self.intent_ids, **about)


def refresh_likeness(dataset: Dataset, run: Run) -> None:
    """Finds the nearest samples and the duplicates of the samples that were added or edited since the analysis."""
    if lacking := freshness.without_likeness(dataset, run)[:MAX_ANALYSED]:
        Analysis.open(dataset, run, lacking).store_likeness(lacking)
    else:
        predictions.note(dataset, run, likeness=run.likeness_marks | run.marks)
