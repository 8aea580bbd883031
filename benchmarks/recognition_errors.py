"""Checks the imitation and the correction of recognition errors against real ones from CATSLU.

python -m benchmarks.recognition_errors
"""

import csv
from collections import Counter
from random import Random

import numpy as np

from benchmarks.common import corpus_file
from commands.printing import print_table
from gisnn.data.corpus import Corpus
from gisnn.formats import read_file
from gisnn.recipes import RECIPES
from gisnn.text.corrections import Corrector
from gisnn.text.pinyin import readings, spelling
from gisnn.text.recognition_errors import HEARINGS, SoundAlikes, hearing
from gisnn.training import train

_REPEATS = 20


def transcripts(name: str) -> list[str]:
    with corpus_file(f"catslu/dev_{name}.csv").open(encoding="utf-8") as file:
        return [row["transcript"] for row in csv.DictReader(file)]


def ways(said: str, heard: str) -> list[str | None]:
    """Says how each changed Chinese character is like the one that was said."""
    return [
        hearing(spelling(old)[0], spelling(new)[0])
        for one, other, old, new in zip(said, heard, readings(said), readings(heard), strict=True)
        if one != other and old and new
    ]


def main() -> None:
    pairs = zip(transcripts("man"), transcripts("asr"), strict=True)
    aligned = [(said, heard) for said, heard in pairs if len(said) == len(heard)]
    real = [(said, heard) for said, heard in aligned if ways(said, heard)]
    corpus = Corpus.from_dialogues(read_file(corpus_file("NLPCC 2018")).dialogues, for_training=True)
    alikes, random, model = SoundAlikes(corpus.texts), Random(0), train(corpus, RECIPES["linear"])
    single = [(said, heard) for said, heard in real if len(ways(said, heard)) == 1]
    made = [(said, alikes.mishear(said, random)) for said, _ in single for _ in range(_REPEATS)]
    table = []
    for title, own in (("real", real), ("real, one character", single), ("generated for those", made)):
        counts = Counter(way for said, heard in own for way in ways(said, heard))
        before, after = ([one.intent for one in model.predict_many(texts)] for texts in zip(*own, strict=True))
        shares = [counts[way] / counts.total() for way in (*HEARINGS, None)]
        table.append([title, len(own), *shares, float(np.not_equal(before, after).mean())])
    print_table(["errors", "turns", *(f"same {way}" for way in HEARINGS), "none of these", "intent changes"], table)

    corrector, clean = Corrector(corpus.texts), [said for said, heard in aligned if said == heard]
    restored = sum(said in corrector.corrections(heard) for said, heard in real)
    print(f"The corrector restores {restored} of {len(real)} misheard turns,", end=" ")
    print(f"and would change {sum(bool(corrector.corrections(said)) for said in clean)} of {len(clean)} correct ones.")


if __name__ == "__main__":
    main()
