"""Makes datasets of any size from NLPCC 2018. Every turn is a sample, which is the hardest case for a page."""

import json
from collections import defaultdict
from pathlib import Path
from random import Random

from benchmarks.common import corpus_file
from gisnn.formats import read_file

_UNLABELLED = 0.1


def write_large(path: Path, turns: int, seed: int = 0) -> Path:
    """Each dialogue follows a real one's intents. Each text joins the halves of two real turns of that intent."""
    real, random = read_file(corpus_file("NLPCC 2018")).dialogues, Random(seed)
    said = defaultdict(list)
    for dialogue in real:
        for turn in dialogue.turns:
            said[turn.intent].append(turn.text)

    def text(intent: str | None) -> str:
        first, second = random.choices(said[intent], k=2)
        return first[: len(first) // 2] + second[len(second) // 2 :]

    with path.open("w", encoding="utf-8") as file:
        while turns:
            intents, labelled = [turn.intent for turn in random.choice(real).turns][:turns], random.random()
            made = [{"text": text(one), "intent": one if labelled > _UNLABELLED else None} for one in intents]
            file.write(json.dumps({"id": f"d{turns}", "turns": made}, ensure_ascii=False) + "\n")
            turns -= len(made)
    return path
