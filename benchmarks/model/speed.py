"""Times training, retraining and scoring on CCKS2018, beside the plain port."""

import json
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch

import gisnn
from benchmarks.baselines.port import Port
from benchmarks.common import command, corpus_file, corpus_named
from commands.printing import print_table
from db.data.datasets import dataset_named
from db.data.dialogues import snapshot
from db.labelling import labels
from db.workspace.store import Store
from gisnn import formats
from gisnn.data.corpus import TEST, TRAIN, VAL, Corpus
from gisnn.dialogue import SPLITS
from gisnn.inference.devices import choose_device, device_title
from gisnn.paper import random_split
from gisnn.recipes import RECIPES
from gisnn.training import train

_CORRECTIONS, _LARGE = 100, 100_000


def speed(port_epochs: int, device: str | None) -> None:
    """With fewer than 20 `port_epochs`, the port's training time is scaled up to 20."""
    place, corpus = choose_device(device), random_split(corpus_named("CCKS2018"), 0)
    port, port_seconds, port_accuracy = _train_port(corpus, port_epochs, place)
    unseen = formats.read_file(corpus_file("ccks2018/unlabelled.txt")).dialogues
    small = [[turn.text for turn in dialogue.turns] for dialogue in unseen]
    large = _recombined(small, _LARGE)
    port_rate = len(small) / timed(partial(port.predict, small), 3)
    rows: list[tuple] = []

    def row(title: str, ours: float, theirs: float | None, unit: str) -> None:
        gain = theirs and (ours / theirs if unit == "samples/s" else theirs / ours)
        rows.append(
            (
                title,
                *(value and f"{value:,.{value < 100:d}f} {unit}" for value in (ours, theirs)),
                gain and f"{gain:.1f}×",
            )
        )

    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        workspace, wrong = _noisy_workspace(folder, corpus)
        on = ("--db", workspace, "--device", place)
        full = command("train", *on)
        _correct(workspace, wrong)
        fresh = shutil.copy(workspace, folder / "fresh.db")
        continued = command("train", *on)
        again = command("train", "--from-scratch", "--db", fresh, "--device", place)
        row("`gisnn train`", (full.seconds + again.seconds) / 2, port_seconds, "s")
        row(f"`gisnn train` after {_CORRECTIONS} corrections", continued.seconds, None, "s")
        row("Peak memory of `gisnn train`", max(full.megabytes, again.megabytes), None, "MB")

        command("model", "export", folder / "model", "--db", workspace)
        model = gisnn.load(folder / "model", device=device)
        for dialogues in (small, large):
            count, file = len(dialogues), folder / "unseen.jsonl"
            row(
                f"`predict_many`, {count:,} dialogues",
                count / timed(partial(model.predict_many, dialogues), 3),
                port_rate,
                "samples/s",
            )
            lines = (
                {"turns": [{"text": text, "target": at == 2} for at, text in enumerate(turns)]} for turns in dialogues
            )
            file.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), "utf-8")
            row(
                f"`gisnn predict`, {count:,} dialogues, start to exit",
                count / command("predict", file, *on).seconds,
                port_rate,
                "samples/s",
            )
        train(corpus, RECIPES["default"], device=device).save(folder / "slots")
        command("model", "import", folder / "slots", "--db", workspace)
        row("The same with slots", _LARGE / command("predict", file, *on).seconds, port_rate, "samples/s")
        row(
            "`predict`, one dialogue",
            _each(model.predict, small),
            _each(lambda turns: port.predict([turns]), small),
            "ms",
        )
        row("`explain` with integrated gradients", _each(model.explain, small), None, "ms")
    print(f"On the {device_title(place)}; the port ran {port_epochs} epochs.\n")
    print_table(["", "Default", "Plain port", "Gain"], rows)
    print(f"\nPort: test accuracy {port_accuracy:.3f}.\nFrom scratch: {again.output}Continued: {continued.output}")


def _train_port(corpus: Corpus, epochs: int, device: torch.device) -> tuple[Port, float, float]:
    """Gives the port, its seconds of training for 20 epochs, and its test accuracy at its best validation epoch."""
    torch.manual_seed(0)
    rows = [corpus.labelled(split) for split in (TRAIN, VAL, TEST)]
    texts = [[[corpus.texts[text] for text in corpus.text[row - 2 : row + 1]] for row in some] for some in rows]
    truth = [torch.from_numpy(corpus.label[some]) for some in rows]
    port = Port(texts[0]).to(device)
    encoded, optimizer, seconds, scores = port.encode(texts[0]), torch.optim.Adam(port.parameters()), 0.0, []
    for _ in range(epochs):
        seconds += timed(partial(port.epoch, encoded, truth[0], optimizer), 1)
        scores.append([(port.predict(texts[at]).argmax(1) == truth[at]).float().mean().item() for at in (1, 2)])
    return port, seconds * 20 / epochs, max(scores, key=lambda pair: pair[0])[1]


def _noisy_workspace(folder: Path, corpus: Corpus) -> tuple[Path, dict[int, str]]:
    """Imports split 0, without spans and with some training labels made wrong, and gives those rows' right intents."""
    dialogues, wrong = formats.read_file(corpus_file("CCKS2018")).dialogues, {}
    for dialogue, split in zip(dialogues, corpus.split[corpus.target], strict=True):
        dialogue.split, dialogue.turns[-1].spans = SPLITS[split], None
    for row in np.random.default_rng(0).permutation(corpus.labelled(TRAIN))[:_CORRECTIONS]:
        wrong[int(row)] = corpus.intents[corpus.label[row]]
        dialogues[corpus.dialogue[row]].turns[-1].intent = corpus.intents[1 - corpus.label[row]]
    (folder / "data.jsonl").write_bytes(formats.write(dialogues, "native").data)
    command("import", folder / "data.jsonl", "--db", folder / "workspace.db")
    return folder / "workspace.db", wrong


def _correct(workspace: Path, right: dict[int, str]) -> None:
    dataset = dataset_named(Store(workspace), "default")
    turn_ids = snapshot(dataset).turn_ids
    for row, intent in right.items():
        labels.record(dataset, int(turn_ids[row]), intent, annotator="benchmark")
    dataset.store.close()


def _recombined(dialogues: list[list[str]], count: int) -> list[list[str]]:
    """Makes turns of the usual length that seldom repeat: half of one real turn, and half of another."""
    turns = [turn for dialogue in dialogues for turn in dialogue]
    picks = np.random.default_rng(0).integers(len(turns), size=(count, 3, 2)).tolist()
    return [[turns[a][: len(turns[a]) // 2] + turns[b][len(turns[b]) // 2 :] for a, b in pairs] for pairs in picks]


def timed(work: Callable[[], object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - began)
    return median(seconds)


def _each(work: Callable[[list[str]], object], dialogues: list[list[str]]) -> float:
    """Gives the median in milliseconds."""
    return 1000 * median(timed(partial(work, turns), 1) for turns in dialogues[:100])
