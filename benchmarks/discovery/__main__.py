"""Measures how well Discover finds hidden intents, how often it finds one where there is none, and how fast it is.

python -m benchmarks.discovery [hidden] [retraining] [chance] [speed] [--draws N ...] [--no-encoder]

An intent is found if one of the first 2n + 1 groups, for n hidden, has five of its samples and is 70% that intent.
The settings were tuned on draws from 100 up, with a part of BANKING77's training file as its new logs.
"""

import argparse
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from analysis.discovery.groups import Encode, Group, find_groups
from benchmarks.common import corpus_named
from benchmarks.discovery.weeks import PHONE, Week, banking_week, drawn_week
from commands.printing import print_table
from gisnn.data.corpus import NO_LABEL, TEST, TRAIN, Corpus
from gisnn.linear.features import Features
from gisnn.linear.fitting import fit
from gisnn.pretrained import open_encoder
from gisnn.text.keys import Ints

NLPCC = "NLPCC 2018"
ENGLISH, CHINESE = ["all-MiniLM-L6-v2", "all-mpnet-base-v2"], ["paraphrase-multilingual-MiniLM-L12-v2"]


@cache
def encoder_named(name: str | None) -> Encode | None:
    """Gives an encoder that remembers its vectors."""
    return open_encoder(f"sentence-transformers/{name}").vectors if name else None


def hidden(draws: Sequence[int], encoders: bool) -> None:
    """Purity and coverage are those of the first group that matches each intent found."""
    cases = [
        ("BANKING77, 10 intents", ENGLISH, banking_week),
        ("NLPCC 2018, phone", CHINESE, lambda draw: drawn_week(NLPCC, draw, [PHONE])),
        ("NLPCC 2018, 62 phone turns", CHINESE, lambda draw: drawn_week(NLPCC, draw, [PHONE], turns=62)),
        ("NLPCC 2018, music.pause", CHINESE, lambda draw: drawn_week(NLPCC, draw, ["music.pause"])),
        ("NLPCC 2018, music.next", CHINESE, lambda draw: drawn_week(NLPCC, draw, ["music.next"])),
        ("CrossWOZ, taxi", [], lambda draw: drawn_week("CrossWOZ", draw, ["出租"])),
    ]
    table = []
    for title, names, make in cases:
        weeks = [make(draw) for draw in draws]
        for name in [None, *(names if encoders else [])]:
            found, first, shares = [], 0, []
            for week in weeks:
                groups = find_groups(week.corpus, encode=encoder_named(name))
                matches = week.matches(groups[: 2 * week.hidden + 1])
                found.append(week.found(groups))
                first += bool(matches) and matches[0] >= 0
                for intent in set(matches) - {-1}:
                    right = week.truth[groups[matches.index(intent)].rows] == intent
                    shares.append((right.mean(), right.sum() / (week.truth == intent).sum()))
            means = np.mean(shares, 0).tolist() if shares else ["", ""]
            table.append([title, name or "n-grams", ", ".join(map(str, found)), f"{first} of {len(draws)}", *means])
    print_table(["hidden", "likeness by", "found in each draw", "first group is one", "purity", "coverage"], table)


def retraining(draws: Sequence[int], encoders: bool) -> None:
    """Gives the linear model's recall of the phone intent, on the dialogues that were dropped to hide it."""
    table = []
    for turns in (None, 62):
        recalls = []
        for draw in draws:
            week = drawn_week(NLPCC, draw, [PHONE], turns=turns)
            groups = find_groups(week.corpus)
            accepted = [one for one, match in zip(groups[:3], week.matches(groups[:3]), strict=True) if match >= 0]
            choices = [_rows(accepted[:1]), _rows(accepted[:2]), np.flatnonzero(week.truth == 0)]
            recalls.append(_recalls(week, choices))
        table.append([f"{turns or 'all'} phone turns", *np.mean(recalls, 0).tolist()])
    print_table(["new logs", "first group, nothing unticked", "two groups", "every phone turn labelled"], table)


def _rows(groups: Sequence[Group]) -> Ints:
    return np.concatenate([np.zeros(0, np.int64), *(one.rows for one in groups)])


def _recalls(week: Week, choices: Sequence[Ints]) -> list[float]:
    """Trains on the labelled part with each choice of rows as the new intent."""
    whole, kept = replace(week.whole, split=np.where(week.kept, TRAIN, TEST)), np.flatnonzero(week.kept)
    features, phone = Features.of(whole), [at for at, name in enumerate(whole.intents) if name.startswith(PHONE)]
    asked, recalls = features.matrix(np.flatnonzero(~week.kept & np.isin(whole.label, phone))), []
    for rows in choices:
        label = np.where(week.corpus.label == NO_LABEL, NO_LABEL, whole.label[kept])
        label[rows] = phone[0]
        weights = fit(features.matrix(kept[label != NO_LABEL]), label[label != NO_LABEL], len(whole.intents))
        scores = asked @ weights.weight.transpose(1, 0, 2).reshape(-1, len(whole.intents)) + weights.bias
        recalls.append(float((scores.argmax(1) == phone[0]).mean()))
    return recalls


def chance(draws: Sequence[int], encoders: bool) -> None:
    """Counts the groups offered as new, where the new dialogues are a random share of the same corpus."""
    table = []
    for name in (NLPCC, "CCKS2018", "BANKING77", "CrossWOZ"):
        weeks = [drawn_week(name, draw, [], share=share) for draw in draws for share in (0.05, 0.25)]
        counts = [sum(one.kind != "catch_all" for one in find_groups(week.corpus)) for week in weeks]
        table.append([name, len(weeks), np.count_nonzero(counts), sum(counts)])
    print_table(["corpus", "batches", "batches with a new group", "new groups"], table)


def speed(draws: Sequence[int], encoders: bool) -> None:
    """Times `find_groups`. In the larger corpora each repeat of a text has a token added, so that few are copies."""
    week = drawn_week(NLPCC, draws[0], [PHONE], share=5_000 / len(corpus_named(NLPCC).text))
    table = []
    for labelled, new in ((0, 0), (1_000_000, 5_000), (1_000_000, 100_000)):
        corpus = _enlarged(week.corpus, labelled, new) if new else week.corpus
        began, used = time.perf_counter(), time.process_time()
        groups = find_groups(corpus)
        sizes = int((corpus.label != NO_LABEL).sum()), int((corpus.label == NO_LABEL).sum())
        table.append([*sizes, time.perf_counter() - began, time.process_time() - used, groups[0].name])
    print_table(["labelled turns", "new turns", "seconds", "CPU seconds", "first group"], table)


def _enlarged(corpus: Corpus, labelled: int, new: int) -> Corpus:
    rows = np.append(np.resize(np.flatnonzero(corpus.label != NO_LABEL), labelled), np.arange(new) % len(corpus.text))
    added = np.random.default_rng(0).choice(list("".join(corpus.texts)), len(rows)).tolist()
    texts = [text + more for text, more in zip(corpus.texts_at(rows), added, strict=True)]
    fields = {name: getattr(corpus, name)[rows] for name in ("position", "system", "target", "label", "split")}
    fields["label"][labelled:] = NO_LABEL
    return replace(corpus, texts=texts, text=np.arange(len(rows)), **fields)


def main() -> None:
    parts = {part.__name__: part for part in (hidden, retraining, chance, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--draws", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--no-encoder", action="store_true")
    given = parser.parse_args()
    for name in given.parts:
        parts[name](given.draws, not given.no_encoder)
        print()


if __name__ == "__main__":
    main()
