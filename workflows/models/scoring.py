"""Stores a run's predictions, and reports how good they are."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np

from analysis.diagnosis.kinds import context_evidence
from analysis.scores.confusion import intent_scores
from analysis.scores.metrics import BINS, Metrics, auroc, metrics
from db.data.datasets import Dataset, intent_names, intent_topics
from db.data.dialogues import Snapshot, snapshot
from db.models import predictions, runs
from db.models.about import About
from db.models.predictions import Columns, only
from db.models.runs import Run
from db.queries import counts, freshness
from db.queries.coverage import coverage_of
from db.queries.filtering import Filter
from db.queries.scans import unscored_after, unscored_dialogues
from db.schema.data import turns
from gisnn.data.corpus import TEST, TRAIN, Corpus
from gisnn.dialogue import Split
from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.outside.model import ModelError
from gisnn.predictor import Predictor
from gisnn.progress import Progress, silent
from workflows.encoders.keeping import keep_vectors
from workflows.models.repeats import repeats_of
from workflows.models.runs import device_setting, own_model_of
from workflows.models.slot_scores import slot_scores_of
from workflows.outside.calling import ask_missing

if TYPE_CHECKING:
    from gisnn.inference.model import Model

GATE_BINS = 40
_TOGETHER = 65_536


def score_snapshot(model: Predictor, taken: Snapshot, progress: Progress) -> tuple[Columns, Columns]:
    """Predicts every sample, and the other user turns. Those cost little, since they are read as history anyway.

    Outside the training split, the samples' answers are also fair evidence for the kinds.
    """
    corpus = taken.corpus
    spoken = np.flatnonzero(~corpus.system)
    parts = []
    for start in range(0, max(len(spoken), 1), _TOGETHER):
        progress(start / max(len(spoken), 1), Message("Scoring"))
        rows = spoken[start : start + _TOGETHER]
        scores = model.score(corpus, rows, alone=True)
        assert scores.alone is not None
        unfair = (corpus.split[rows] == TRAIN) | (model.capabilities.history == 0)
        evidence = context_evidence(scores.probabilities, scores.alone)
        parts.append(
            {
                "turn_id": taken.turn_ids[rows],
                "intent_id": scores.probabilities.argmax(1),
                "confidence": scores.probabilities.max(1),
                "gate": scores.gate,
                "shift": scores.shift,
            }
            | {name: np.where(unfair, -1 if "intent" in name else np.nan, v) for name, v in evidence.items()}
        )
        if model.capabilities.slots:
            parts[-1]["spans"] = np.fromiter(scores.spans or (), object, len(rows))
    found, sample = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}, corpus.target[spoken]
    return only(found, sample), {name: found[name][~sample] for name in ("turn_id", "intent_id")}


def store_run(
    dataset: Dataset,
    model: Predictor,
    taken: Snapshot,
    *,
    name: str,
    about: About,
    file: bytes | None = None,
    activate: bool = True,
    progress: Progress = silent,
) -> Run:
    """Scores the snapshot with any predictor of the dataset's intents, and stores the answers as a new run."""
    began = time.monotonic()
    (scored, history), corpus = score_snapshot(model, taken, progress), taken.corpus
    if not about.imported:
        scored["seen_intent_id"] = taken.intent_ids[corpus.target]
        about = replace(about, span_mark=taken.span_mark)
    if len(gates := scored["gate"][~np.isnan(scored["gate"])]):
        about = replace(about, gate_spread=np.histogram(gates, GATE_BINS, (0, 1))[0].tolist())
    ids = dict(zip(corpus.label.tolist(), taken.intent_ids.tolist(), strict=True))
    progress(1, Message("Saving"))
    run_id = predictions.save_run(
        dataset.store,
        dataset.name,
        model=name,
        intents=[ids[corpus.intents.index(intent)] for intent in model.intents],
        capabilities=model.capabilities,
        about=replace(about, seconds=round((about.seconds or 0) + time.monotonic() - began, 1)),
        file=file,
        scored=scored,
        history=history,
        label_mark=taken.label_mark,
        edit_mark=taken.edit_mark,
        activate=activate,
    )
    return runs.chosen_run(dataset, run_id)


def score_missing(
    dataset: Dataset, run: Run, *, split: Split | None = None, device: str | None = None, progress: Progress = silent
) -> Run:
    """Scores the samples added or edited since the run last scored, or after a merge all of them.

    It costs nothing when there are none. For a visitor who is no admin it leaves them to `workflows.tasks.keep_scored`.
    A run that cannot be called stays as it is. With a `split`, new samples of the others are left for later.
    """
    run = runs.chosen_run(dataset, run.id)
    after = unscored_after(dataset, run)
    if (after is None and not run.merged_since_scoring) or not dataset.store.may("admin"):
        return run
    if not run.capabilities.callable:
        return run
    scope = [] if run.merged_since_scoring else [unscored_dialogues(dataset, run, after or 0)]
    if scope and split:
        scope.append(turns.c.split == split)
    score_dialogues(dataset, run, *scope, device=device, progress=progress)
    if run.capabilities.gate and any(spread := freshness.gate_spread(dataset, run, GATE_BINS)):
        predictions.note(dataset, run, gate_spread=spread)
    return runs.chosen_run(dataset, run.id)


def score_if_answered(dataset: Dataset, run: Run, tell: Callable[[str], object], device: str | None = None) -> Run:
    """Does as `score_missing`, but an outside model that fails keeps the answers that it has, and `tell` is told."""
    try:
        return score_missing(dataset, run, device=device)
    except ModelError as error:
        tell(Message("Run {run} has no answer for the new samples. {cause}", run=run.id, cause=error.message))
        return runs.chosen_run(dataset, run.id)


def score_dialogues(
    dataset: Dataset, run: Run, *scope: Any, device: str | None = None, progress: Progress = silent
) -> None:
    """Stores the run's missing answers in the dialogues that `scope` selects, or with no scope renews them all.

    `scope` are conditions as for `snapshot`. An outside model's answers are never renewed, since it may have changed.
    """
    if run.about.outside:
        if run.capabilities.callable:
            ask_missing(dataset, run, *scope, device=device_setting(device), progress=progress)
        return
    model, taken = own_model_of(dataset, run, device), snapshot(dataset, *scope)
    progress = keep_vectors(dataset, run, taken, device_setting(device), progress)
    (scored, history), seen = score_snapshot(model, taken, progress), freshness.labels_seen(dataset, run, *scope)
    scored["seen_intent_id"] = np.array([seen.get(id, 0) for id in scored["turn_id"].tolist()], np.int64)
    predictions.add_predictions(dataset, run, scored, taken.edit_mark, history=history, whole=not scope)


def is_measured(dataset: Dataset, run: Run) -> bool:
    """Says whether the run's attention and gate were measured on today's test labels and topics.

    An outside model has neither, so nothing is left to measure.
    """
    if run.about.outside:
        return True
    names, topics = intent_names(dataset), intent_topics(dataset)
    sizes: Counter[str] = Counter()
    for label, _guess, _sure, size in counts.answers(dataset, run, "test", BINS):
        sizes[names[label]] += size
    return run.about.trust is not None and run.about.measured_on == _test_digest(sizes, topics.__getitem__)


def measure(dataset: Dataset, run: Run, device: str | None = None) -> None:
    """Measures again how well the run's gate tells topic shifts, and how often its attention points rightly."""
    if run.about.outside:
        return
    model, corpus = own_model_of(dataset, run, device), snapshot(dataset, turns.c.split != "train").corpus
    predictions.note(dataset, run, **measurements(model, corpus))


def measurements(model: "Model", corpus: Corpus) -> dict[str, Any]:
    """Gives the fields of `About` that say how far the gate and the attention hold on the test split."""
    from gisnn.inference.shifts import topic_shifts_at
    from gisnn.inference.trust import measure_trust

    rows = corpus.labelled(TEST)
    sizes = dict(zip(corpus.intents, np.bincount(corpus.label[rows], minlength=len(corpus.intents)), strict=True))
    found = {"measured_on": _test_digest(sizes, model.topic_of), "trust": measure_trust(model, corpus)}
    if model.capabilities.gate:
        rows = rows[corpus.previous[rows] >= 0][:_TOGETHER]
        shifted, inferred = topic_shifts_at(model, corpus, rows)
        found["gate_auroc"] = auroc(shifted, -model.score(corpus, rows, spans=False).gate)
        found["shifts_inferred"] = bool(2 * inferred.sum() > len(inferred))
    return found


def _test_digest(sizes: Mapping[str, int], topic_of: Callable[[str], str]) -> int:
    return crc32(repr(sorted((name, topic_of(name), int(size)) for name, size in sizes.items() if size)).encode())


def scores_of(dataset: Dataset, run: Run, split: Split = "test", *, imported: bool = False) -> Metrics | None:
    """Scores a split by the current or the `imported` labels. Gives None if it has no scored, labelled sample."""
    rows = counts.answers(dataset, run, split, BINS, imported=imported)
    return metrics(*zip(*rows, strict=True)) if rows else None


def evaluation(dataset: Dataset, run: Run, split: Split = "test") -> dict[str, Any]:
    current, imported = scores_of(dataset, run, split), scores_of(dataset, run, split, imported=True)
    covered = coverage_of(dataset, run).labelled[split]
    if current is None and covered.samples:
        raise InputError(
            "Run {run} has no answer for any of the {count:,} labelled samples of the {split} split.",
            run=run.id,
            count=covered.samples,
            split=split,
        )
    if current is None:
        raise InputError(
            "The {split} split of {dataset!r} has no labelled sample. Label or import some.",
            split=split,
            dataset=dataset.name,
        )
    repeats = repeats_of(dataset, run) if split == "test" else None
    slots = slot_scores_of(dataset, run, Filter(splits=(split,)))
    return asdict(current) | {
        "against_imported": asdict(imported) if imported else None,
        "without_repeats": asdict(repeats) if repeats else None,
        "gate_auroc": run.about.gate_auroc,
        "shifts_inferred": run.about.shifts_inferred,
        "gate_auroc_current": is_measured(dataset, run),
        "run": run.id,
        "model": run.model,
        **({"encoder": run.about.encoder["name"], "fine_tuned": run.about.fine_tuned} if run.about.encoder else {}),
        "split": split,
        "unanswered": covered.missing,
        "by_intent": _by_intent(dataset, run, split),
        **(slots.as_json() if slots else {}),
    }


def _by_intent(dataset: Dataset, run: Run, split: Split) -> dict[str, Any]:
    names, pairs = intent_names(dataset), Counter[tuple[str, str]]()
    for label, guess, _sure, size in counts.answers(dataset, run, split, BINS):
        pairs[names[label], names[guess]] += size
    return {one.intent: one.as_json() for one in intent_scores(pairs, list(names.values())) if one.f1}
