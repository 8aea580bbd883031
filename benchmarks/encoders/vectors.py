"""Measures nearest samples, wrong labels and the map, by the words alone and with an encoder's vectors.

python -m benchmarks.encoders.vectors [CORPUS …] [--encoder NAME_OR_FOLDER]

It uses the training and validation parts of one 7:1:2 split, and the first stage of the analysis.
"""

import argparse
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import average_precision_score
from sklearn.neighbors import NearestNeighbors

from analysis.diagnosis.map import map_places
from analysis.diagnosis.meanings import meanings_of
from benchmarks.common import corpus_file
from benchmarks.suspects import with_noise
from commands.printing import print_table
from db.data.datasets import dataset_named
from db.importing import import_dialogues
from db.workspace.store import Store
from gisnn.data.corpus import TEST, TRAIN, VAL
from gisnn.formats import read_file
from gisnn.pretrained import Pretrained, open_encoder, recommend
from workflows.diagnosis.cross_validation import joint_answers
from workflows.diagnosis.evidence import Analysis

_ON_THE_MAP = 10


def measured(whole: Analysis, encoder: Pretrained) -> list[list]:
    """Gives a row without the encoder and one with it. Both are judged by the labels as they were before the noise."""
    visible = whole.corpus.split != TEST
    clean = whole.corpus.select(visible)
    rows = np.flatnonzero(clean.target)
    noisy, label = with_noise(clean, rows, 0), clean.label[rows]
    trained, judged = (clean.split[rows] == split for split in (TRAIN, VAL))
    table, linear = [], None
    for meanings in (None, meanings_of(encoder.vectors(clean.texts).astype(np.float32))):
        analysis = replace(whole, corpus=noisy, turn_ids=whole.turn_ids[visible])
        analysis.meanings = meanings
        linear = analysis.linear = linear or analysis.linear
        answers, texts = joint_answers(linear, None), clean.text[rows]
        nearest = clean.label[analysis.near.training.rows] == label[:, None]
        doubts = analysis._doubts(answers)["doubt"]
        places = map_places(
            analysis.vectors[texts], answers.with_history, None if meanings is None else meanings[texts]
        )
        around = NearestNeighbors(n_neighbors=_ON_THE_MAP).fit(places[trained]).kneighbors(places[judged])[1]
        table.append(
            [
                "words" if meanings is None else "words and vectors",
                float(nearest.mean()),
                float(average_precision_score(noisy.label[rows] != label, doubts)),
                float((label[trained][around] == label[judged, None]).mean()),
            ]
        )
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["CCKS2018", "NLPCC 2018", "BANKING77"])
    parser.add_argument("--encoder", metavar="NAME_OR_FOLDER", default=recommend("other", fine_tune=False)[0].name)
    given, table = parser.parse_args(), []
    encoder = open_encoder(given.encoder)
    for name in given.corpora:
        with TemporaryDirectory() as folder, closing(Store(Path(folder, "workspace.db"))) as store:
            import_dialogues(store, "default", [(name, read_file(corpus_file(name)).dialogues)])
            table += [[name, *row] for row in measured(Analysis.open(dataset_named(store, "default")), encoder)]
    scores = ["nearest with the same label", "wrong labels, average precision", "map neighbours with the same label"]
    print_table(["corpus", "likeness by", *scores], table)


if __name__ == "__main__":
    main()
