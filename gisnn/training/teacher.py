"""Lets a model with a fine-tuned encoder teach the default model, which is small and quick. The teacher is not kept."""

import numpy as np
import torch
import torch.nn.functional as F

from gisnn.data.corpus import TRAIN
from gisnn.inference.model import Model
from gisnn.messages import Message
from gisnn.networks.default import Default
from gisnn.progress import Progress
from gisnn.training.data import Targets, TrainingData

_MAX_TAUGHT, _ASKED_TOGETHER = 200_000, 4096


def taught_targets(teacher: Model, data: TrainingData, progress: Progress) -> Targets:
    """Gives every user turn of the training split the teacher's answer, averaged with its label if it has one."""
    corpus = data.corpus
    turns = np.flatnonzero((corpus.split == TRAIN) & ~corpus.system)
    turns = np.sort(data.rng.permutation(turns)[:_MAX_TAUGHT])
    soft = np.empty((len(turns), len(corpus.intents)), np.float32)
    for start in range(0, len(turns), _ASKED_TOGETHER):
        progress(start / len(turns), Message("Asking the teacher"))
        part = slice(start, start + _ASKED_TOGETHER)
        soft[part] = teacher.score(corpus, turns[part], spans=False).probabilities
    given = Targets.given(corpus)
    labelled = given.weight[turns] > 0
    soft[labelled] = (soft[labelled] + given.of(turns[labelled])) / 2
    return given.with_soft(turns, soft, 1)


@torch.no_grad()
def start_from_teacher(network: Default, teacher: Model, data: TrainingData) -> None:
    """Starts each token's embedding from the main components of its embedding in the teacher's encoder."""
    assert teacher.encoder.tuned
    tokens, table = data.encoded.tokens, network.isnn.embed.table("token")
    ids, first = np.unique(data.encoded.ids[:, 0], return_index=True)
    owners = tokens.owner[first]
    words = [tokens.pieces(text)[at] for text, at in zip(owners, first - tokens.offsets[owners], strict=True)]
    full = teacher.encoder.tuned.transformer.embeddings(words).cpu()
    full -= full.mean(0)
    main = full @ torch.linalg.svd(full, full_matrices=False).Vh[: table.shape[1]].T
    table[ids] = 0.3 * F.pad(main / (main.std() + 1e-9), (0, table.shape[1] - main.shape[1])).to(table)
