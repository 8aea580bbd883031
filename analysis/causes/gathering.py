"""Gathers the evidence of every cause that is counted in the data, in the form in which it is stored.

Only the training split is counted, and a sample's own text or dialogue is left out. A label outside that split bears on
its own dialogue and on nothing else.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.causes import contradictions, intents, names
from analysis.causes.context import Context, context_of
from analysis.causes.words import Cues, Words
from analysis.diagnosis.neighbours import Nearest
from gisnn.data.corpus import NO_LABEL, TRAIN, Corpus
from gisnn.text.keys import Bools, Ints

Columns = dict[str, NDArray]


def gather(
    corpus: Corpus,
    turn_ids: Ints,
    *,
    read: Ints,
    topics: Ints,
    voters: Nearest,
    lexicons: Mapping[str, Sequence[str]],
    by_sound: bool = True,
) -> Columns:
    """Gives the columns of the table `evidence` from `earlier_turn_id` on, for each sample of the corpus.

    `turn_ids` and `read` have an item for each row: its id, and its label or else what its words read as, or NO_LABEL.
    `topics` numbers each intent's topic. Without `by_sound`, which takes longer, no name is found to be misheard.
    A column of intents holds places in `corpus.intents` or -1, and one of turns holds ids or 0.
    """
    found = _Gathering(corpus, np.append(turn_ids, 0), read, topics)
    columns = found.history() | found.alike() | found.cues() | found.unseen()
    columns |= found.names(lexicons, by_sound) | found.intents(voters)
    return columns | {"figures": np.fromiter((found.figures[at] for at in range(len(found.rows))), object)}


@dataclass
class _Gathering:
    """A _Gathering holds what several causes share. Each method gives some columns, and notes their counts."""

    corpus: Corpus
    turn_ids: Ints  # of the corpus's rows, and then 0, which the row -1 takes
    read: Ints
    topics: Ints
    figures: dict[int, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))  # by place in `rows`

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.corpus.target)

    @cached_property
    def words(self) -> Words:
        return Words.of(self.corpus)

    @cached_property
    def wording(self) -> Ints:
        return contradictions.wordings(self.corpus.texts)

    @cached_property
    def topic_cues(self) -> Cues:
        return self.words.cues(self.topics, weak=True)

    @cached_property
    def context(self) -> Context:
        """The history may give a turn its topic or, failing that, its intent within a topic."""
        found, each = self._context_by(self.topics, self.topic_cues), np.arange(len(self.topics))
        if (self.topics == each).all():
            return found
        return found.otherwise(self._context_by(each, self.words.cues(each, weak=True)))

    @cached_property
    def same_words(self) -> contradictions.Alike:
        return contradictions.alike_in_training(self.corpus, self.rows, self.wording, self.context)

    def history(self) -> Columns:
        context = self.context
        at = np.flatnonzero(context.intent >= 0)
        self._note("context", at, context.after[at].round(2), context.elsewhere[at].round(2))
        return {
            "earlier_turn_id": self.turn_ids[context.earlier],
            "earlier_intent_id": np.append(self.read, NO_LABEL)[context.earlier],
            "context_intent_id": context.intent,
        }

    def alike(self) -> Columns:
        alike = self.same_words
        at = np.flatnonzero(alike.witness >= 0)
        for place, ids in zip(at.tolist(), self.turn_ids[alike.rows[at]].tolist(), strict=True):
            self.figures[place]["alike"] = [id for id in ids if id]
        ids = self.turn_ids
        return {"witness_turn_id": ids[alike.witness], "second_witness_turn_id": ids[alike.second_witness]}

    def cues(self) -> Columns:
        size, words = len(self.corpus.intents), self.words
        cues, phrases = words.cues(np.arange(size)), words.phrases(size)
        parts, named = names.name_parts(self.corpus, words)
        new = self.same_words.witness < 0  # where training has all its words, their labels say more than a part's
        longest = np.where(new, self._strongest(phrases), -1)
        part = np.where(new & (longest < 0), self._strongest(parts), -1)
        example = np.full(len(self.rows), -1)
        example[longest >= 0], example[part >= 0] = (
            words.example(phrases, longest[longest >= 0]),
            named[part[part >= 0]],
        )
        self._note_examples(example)
        columns = self._cue_columns("word", cues, self._strongest(cues)) | self._cue_columns("phrase", phrases, longest)
        return columns | self._cue_columns("name_part", parts, part)

    def unseen(self) -> Columns:
        unseen, text = self.words.unseen(), self.corpus.text[self.rows].tolist()
        return {"unseen": self._texts({at: unseen.get(text[at]) for at in np.flatnonzero(~self._repeated()).tolist()})}

    def names(self, lexicons: Mapping[str, Sequence[str]], by_sound: bool) -> Columns:
        corpus, rows = self.corpus, self.rows
        new, texts = names.new_names(corpus, rows, lexicons), corpus.texts_at(rows)
        for place, span in new.items():
            self.figures[place]["slot"] = span.label
        return {
            "new_name": self._texts({place: texts[place][span.start : span.end] for place, span in new.items()}),
            "meant_name": self._texts(names.meant_names(corpus, rows, new, lexicons) if by_sound else {}),
            "cued_intent_id": names.cued_intents(corpus, rows, new, self.topic_cues, self.topics),
        }

    def intents(self, voters: Nearest) -> Columns:
        corpus, label = self.corpus, self.corpus.label[self.rows]
        taught = np.bincount(corpus.label[corpus.labelled(TRAIN)], minlength=len(corpus.intents))
        scarce = np.append(intents.scarce_intents(taught), False)[label]
        at = np.flatnonzero(scarce)
        self._note("examples", at, taught[label[at]], np.full(len(at), round(taught[taught > 0].mean())))
        found = intents.overlaps(corpus, self.rows, voters, self.wording)
        other = self._unrefuted(found.other, found.other)
        at = np.flatnonzero(other >= 0)
        self._note("overlap", at, found.among[at], found.nearest[at])
        return {
            "scarce_intent_id": np.where(scarce, label, -1),
            "overlap_intent_id": np.where(other >= 0, label, -1),
            "second_overlap_intent_id": other,
        }

    def _context_by(self, classes: Ints, cues: Cues) -> Context:
        cued = cues.table(len(self.corpus.texts), classes.max() + 1)
        return context_of(self.corpus, self.rows, self.read, classes, cued, self.words.lengths, self.wording)

    def _repeated(self) -> Bools:
        """Marks the samples whose words another training dialogue has too."""
        corpus, taught, own = self.corpus, self.corpus.labelled(TRAIN), self.wording[self.corpus.text[self.rows]]
        first, last = np.full(len(corpus.texts), len(corpus.text)), np.full(len(corpus.texts), -1)
        np.minimum.at(first, self.wording[corpus.text[taught]], corpus.dialogue[taught])
        np.maximum.at(last, self.wording[corpus.text[taught]], corpus.dialogue[taught])
        dialogue = corpus.dialogue[self.rows]
        return (last[own] >= 0) & ((first[own] != dialogue) | (last[own] != dialogue))

    def _unrefuted(self, chosen: Ints, intent: Ints) -> Ints:
        """Gives `chosen`, but -1 where training has all the sample's words, mostly under another intent than this."""
        taught = np.append(self.corpus.label, NO_LABEL)[self.same_words.witness]
        return np.where((taught == NO_LABEL) | (taught == intent), chosen, -1)

    def _strongest(self, cues: Cues) -> Ints:
        """Gives the place in `cues` of each sample's strongest, or -1."""
        chosen = cues.strongest(len(self.corpus.texts))[self.corpus.text[self.rows]]
        return self._unrefuted(chosen, np.append(cues.points_to, -1)[chosen])

    def _note_examples(self, texts: Ints) -> None:
        """Notes a training sample for each of these texts but -1, that has the text's commonest label."""
        corpus, taught, at = self.corpus, self.corpus.labelled(TRAIN), np.flatnonzero(texts >= 0)
        taught = taught[corpus.label[taught] == self.words.label[corpus.text[taught]]]
        sample_of = np.zeros(len(corpus.texts), np.int64)
        sample_of[corpus.text[taught]] = self.turn_ids[taught]
        self._note("example", at, sample_of[texts[at]])

    def _cue_columns(self, name: str, cues: Cues, chosen: Ints) -> Columns:
        """Gives the text and the intent of each sample's chosen cue, which is a place in `cues` or -1."""
        at = np.flatnonzero(chosen >= 0)
        own, texts = chosen[at], self.corpus.texts
        self._note(name, at, cues.agreeing[own], cues.texts[own])
        places = zip(*(part.tolist() for part in (at, cues.text[own], cues.start[own], cues.end[own])), strict=True)
        said = {place: texts[text][start:end] for place, text, start, end in places}
        return {name: self._texts(said), f"{name}_intent_id": np.append(cues.points_to, -1)[chosen]}

    def _texts(self, by_place: Mapping[int, str | None]) -> NDArray:
        column = np.full(len(self.rows), None)
        column[list(by_place)] = list(by_place.values())
        return column

    def _note(self, name: str, places: Ints, *values: NDArray) -> None:
        for place, *own in zip(places.tolist(), *(part.tolist() for part in values), strict=True):
            self.figures[place][name] = own
