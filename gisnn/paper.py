"""Holds what the paper reports, and the protocol by which it is checked."""

from dataclasses import replace

import numpy as np

from gisnn.data.corpus import TEST, TRAIN, VAL, Corpus

TABLE_3 = {  # accuracy and F1 on CCKS2018
    "dbn": (0.676, 0.615),
    "slu2": (0.764, 0.757),
    "den": (0.860, 0.860),
    "attention-rnn": (0.853, 0.851),
    "hierarchical-lstm": (0.868, 0.868),
    "cnn-lstm": (0.871, 0.869),
    "isnn": (0.872, 0.873),
    "isnn-py": (0.874, 0.874),
    "gated-isnn": (0.877, 0.877),
    "gated-isnn-py": (0.881, 0.880),
}

TABLE_4_DIALOGUES = {  # both ask for music; with each, whether the models of `recipes.TABLE_4` said so
    ("想听筷子兄弟的歌", "筷子兄弟筷子兄弟，我要听筷子兄弟的歌", "父亲"): (False, True, True, True),
    (
        "你会说话吗，你会干点啥，你会预测天气吗",
        "帮我查查明天天气怎么样啊",
        "算了算了还是给我放歌吧，一万次悲伤",
    ): (True, False, False, True),
}


def random_split(corpus: Corpus, seed: int) -> Corpus:
    """Splits 7:1:2 by dialogue, in the order of `default_rng(seed).permutation` over the file's order."""
    count = corpus.dialogue[-1] + 1
    order = np.random.default_rng(seed).permutation(count)
    split = np.full(count, TRAIN)
    split[order[count * 7 // 10 :]] = VAL
    split[order[count * 8 // 10 :]] = TEST
    return replace(corpus, split=split[corpus.dialogue])
