"""Cuts a corpus into a past, on which a model is trained, and a pool from which later batches are drawn."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.news.samples import UNKNOWN, UNSURE, Answers, Samples
from benchmarks.common import corpus_file
from gisnn.data.copies import choose_splits, content_key, opening_key
from gisnn.data.corpus import TRAIN, Corpus
from gisnn.formats import read_file
from gisnn.recipes import RECIPES
from gisnn.spans import Span
from gisnn.text.keys import Bools
from gisnn.training import train

_PAST = 0.6
_SINGER_SLOTS = ("singer", "artist")


class World:
    """A World is one past with its model. No dialogue with the `hidden` intent is in the past or in the pool."""

    def __init__(self, name: str, seed: int, hidden: str | None) -> None:
        self.rng, self.hidden = np.random.default_rng(seed), hidden
        dialogues = [replace(one, split=None) for one in read_file(corpus_file(name)).dialogues]
        self.aside = np.array([any(turn.intent == hidden for turn in one.turns) for one in dialogues]) & bool(hidden)
        self.past = ~self.aside & (self.rng.random(len(dialogues)) < _PAST)
        self.pool = ~self.aside & ~self.past
        early = [dialogues[at] for at in np.flatnonzero(self.past)]
        keys = [(content_key(one.turns), opening_key(one.turns)) for one in early]
        for one, split in zip(early, choose_splits(early, keys), strict=True):
            one.split = split
        self.corpus = corpus = Corpus.from_dialogues(dialogues, for_training=True)
        model = train(corpus.select(self.past[corpus.dialogue]), RECIPES["default"], seed=seed, slots=False)
        rows = np.flatnonzero(corpus.target)
        scores, new = model.score(corpus, rows), ~self.past[corpus.dialogue[rows]]
        answers = Answers(
            learned=~new & (corpus.split[rows] == TRAIN),
            predicted=np.array([corpus.intents.index(one) for one in model.intents])[scores.probabilities.argmax(1)],
            predicted_shift=np.where(np.isnan(scores.shift), UNKNOWN, scores.shift >= 0.5),
            unsure=(scores.probabilities.max(1) <= UNSURE).astype(np.int64),
        )
        self.all = Samples.of(corpus, rows, new=new, origin=1 + new, answers=answers)
        self.sizes = np.bincount(self.all.dialogue, minlength=len(dialogues))
        self.by_size = np.argsort(-np.bincount(self.all.label[~new])).tolist()
        slots = {span.label for own in corpus.spans.values() for span in own}
        self.singer_slot = next((slot for slot in _SINGER_SLOTS if slot in slots), None)

    def having(self, intent: int) -> Bools:
        """Marks the dialogues that are mostly of this intent."""
        return 2 * np.bincount(self.all.dialogue, self.all.label == intent, len(self.sizes)) > self.sizes

    def share_of(self, intent: int, dialogues: Bools) -> float:
        """Gives the intent's share of the samples of these dialogues."""
        return float(np.mean(self.all.label[(dialogues & ~self.aside)[self.all.dialogue]] == intent))

    def draw(self, samples: int, among: Bools | bool = True) -> list[int]:
        """Draws dialogues from the pool, each once, until they have that many samples or the pool is empty."""
        order = self.rng.permutation(np.flatnonzero(self.pool & among))
        return order[: np.searchsorted(np.cumsum(self.sizes[order]), samples) + 1].tolist()

    def draw_hidden(self, turns: int) -> list[int]:
        """Draws dialogues until they have that many turns of the hidden intent."""
        own = self.all.dialogue[self.all.label == self.corpus.intents.index(self.hidden or "")]
        order = self.rng.permutation(np.flatnonzero(self.aside))
        return order[: np.searchsorted(np.cumsum(np.bincount(own)[order]), turns) + 1].tolist()

    def batch(self, dialogues: Sequence[int], *, one_caller: int = 0) -> Samples:
        """Gives the past and these dialogues, each as a new one. The last `one_caller` of them have the same caller."""
        chosen, starts = [*np.flatnonzero(self.past), *dialogues], np.cumsum(self.sizes) - self.sizes
        rows = np.concatenate([np.arange(starts[one], starts[one] + self.sizes[one]) for one in chosen])
        number = np.repeat(np.arange(len(chosen)), self.sizes[chosen])
        arrays = {name: value[rows] for name, value in vars(self.all).items() if isinstance(value, np.ndarray)}
        arrays |= {"dialogue": number, "caller": np.where(number >= len(chosen) - one_caller, 0, UNKNOWN)}
        spans = {at: self.all.spans[row] for at, row in enumerate(rows.tolist()) if row in self.all.spans}
        return Samples(**arrays, texts=[self.all.texts[row] for row in rows], spans=spans)

    def dealt_again(self, samples: int) -> Samples:
        """Deals the past and the pool anew, into a batch of about that size and a past that has no model."""
        whole = self.batch(np.flatnonzero(self.pool).tolist())
        place = self.rng.permutation(whole.dialogue.max() + 1)[whole.dialogue]
        new, unknown = place <= np.sort(place)[samples - 1], np.full(len(place), UNKNOWN)
        return replace(
            whole, new=new, origin=1 + new, spans={}, **vars(Answers(unknown > 0, unknown, unknown, unknown))
        )

    def with_singer(self, batch: Samples, name: str, turns: int) -> Samples:
        """Puts the name in place of a singer's in that many new samples, which the model does not score again."""
        sung = [(at, span) for at, own in batch.spans.items() for span in own if span.label == self.singer_slot]
        texts, spans = list(batch.texts), dict(batch.spans)
        for place in self.rng.permutation(len(sung))[:turns]:
            at, span = sung[place]
            texts[at] = batch.texts[at][: span.start] + name + batch.texts[at][span.end :]
            spans[at] = (Span(span.start, span.start + len(name), span.label),)
        return replace(batch, texts=texts, spans=spans)


def unlabelled(batch: Samples) -> Samples:
    """Gives the batch as a raw log."""
    label, shift = (np.where(batch.new, UNKNOWN, values) for values in (batch.label, batch.shift))
    return replace(batch, label=label, shift=shift, spans={})
