"""Finds the training samples that have the same or nearly the same words as a sample, and the labels that they have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.causes.context import Context
from analysis.diagnosis.neighbours import plain
from gisnn.data.corpus import NO_LABEL, TRAIN, Corpus
from gisnn.text.keys import Ints

COMPARED = 20
"""A sample is compared with at most this many others."""

_LEAST_SHARE = 0.25  # a rarer label is a slip, which `suspect_label` finds
_OPENERS = "你好|您好|那个|麻烦|请你|请|[你您]?[帮给]我|嗯|呃|啊|哦|哎|喂"
_CLOSERS = "好不好|好吗|谢谢|一下|[啊吧呀呢嘛哦啦呗咯哈了]"
_FILLERS = re.compile(rf"^(?:{_OPENERS})+|(?:{_CLOSERS})+$")
_ENGLISH_FILLERS = re.compile(r"\b(?:please|thanks|thank you|hi|hello|hey|um|uh|just|an?|the|my|this|that)\b", re.I)


@dataclass(frozen=True)
class Alike:
    """An Alike holds corpus rows, or -1, for each sample."""

    rows: Ints  # [samples, COMPARED] the training samples that it is compared with
    witness: Ints  # one with their commonest label
    second_witness: Ints  # one with their next label, if that is common too


def wordings(texts: Sequence[str]) -> Ints:
    """Numbers the texts, alike where they differ only in case, punctuation, fillers or words of politeness."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(_wording(text), len(numbers)) for text in texts], np.int64)


def _wording(text: str) -> str:
    words = plain(_ENGLISH_FILLERS.sub("", text).strip() or text)
    return _FILLERS.sub("", words) or words


def alike_in_training(corpus: Corpus, rows: Ints, wording: Ints, context: Context) -> Alike:
    """Compares each of the samples at `rows` with those of its `wording` in other training dialogues.

    Two samples are not compared where one owes its label to a history that the other lacks, since their labels may then
    differ and both be right.
    """
    label, dialogue, wording = corpus.label[rows], corpus.dialogue[rows], wording[corpus.text[rows]]
    setting, owes = context.setting, (context.intent == label) & (label != NO_LABEL)
    key = wording * (setting.max() + 2) + setting + 1
    taught = np.random.default_rng(0).permutation(np.flatnonzero((corpus.split[rows] == TRAIN) & (label != NO_LABEL)))
    taught = taught[np.argsort(key[taught], kind="stable")]
    first, last = (np.searchsorted(wording[taught], wording, side) for side in ("left", "right"))
    at = np.flatnonzero(last > first)

    # Those in the same setting come first, and then as many of the rest as there is room for.
    start = np.minimum(np.searchsorted(key[taught], key[at]), last[at] - COMPARED).clip(first[at])
    places = start[:, None] + np.arange(COMPARED)
    other = taught[places.clip(max=len(taught) - 1)]
    compared = (places < last[at, None]) & (dialogue[other] != dialogue[at, None])
    compared &= (setting[other] == setting[at, None]) | ~(owes[other] | owes[at, None])

    labels = np.where(compared, label[other], NO_LABEL)
    votes = ((labels[:, :, None] == labels[:, None]).sum(2)) * compared
    found = Alike(np.full((len(rows), COMPARED), -1), *np.full((2, len(rows)), -1))
    found.rows[at], each = np.where(compared, rows[other], -1), np.arange(len(at))
    for witness in (found.witness, found.second_witness):
        best = votes.argmax(1)
        common = votes[each, best] >= np.maximum(_LEAST_SHARE * compared.sum(1), 1)
        witness[at[common]] = rows[other[each, best]][common]
        votes *= labels != labels[each, best, None]
    return found
