"""Measures what a fix really bought, by comparing the runs on either side of the work on the same samples."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from analysis.scores.intervals import paired_test
from db.data.datasets import Dataset
from db.fixes.progress import LABELLING, Work, other_labels
from db.fixes.records import StoredFix
from db.models.runs import Run
from db.queries.changes import changes
from db.queries.filtering import Filter
from gisnn.dialogue import Split
from gisnn.messages import Message, sentences
from gisnn.recipes import TABLE_4


@dataclass(frozen=True)
class RealGain:
    """A RealGain is the change in accuracy on the samples of one split that both runs have answered."""

    split: Split
    gain: float
    half_width: float  # the largest change, either way, that chance would explain
    samples: int


@dataclass(frozen=True)
class Outcome:
    """An Outcome compares two runs. What takes a scan of the dataset is worked out only when it is asked for."""

    before: int  # the last run that saw none of the work
    after: int  # the first run that saw all that any run has seen of it
    together: list[int]  # the other fixes that the later run was the first to see
    _gains: Callable[[], list[RealGain]] = field(compare=False, repr=False)
    _caveats: Callable[[], Iterable[str]] = field(compare=False, repr=False)

    @property
    def gains(self) -> list[RealGain]:
        """Gives the gain on validation and on test, where they can judge it."""
        return self._gains()

    @property
    def caveat(self) -> str:
        """Says that the work was partial, and what else came between the two runs. It is empty if nothing did."""
        return sentences(self._caveats())


def outcome_of(
    dataset: Dataset, fix: StoredFix, known: Sequence[StoredFix], work: Mapping[int, Work], runs: Sequence[Run]
) -> Outcome | None:
    """Gives None until a run has been trained on some of the fix's work, and if no earlier run is left.

    `known` are all the dataset's fixes, and `runs` all its runs.
    """
    planned = next((run for run in runs if run.id == fix.plan.run_id), None)
    later = [run for run in runs if run.id >= fix.plan.run_id and (run == planned or _comparable(run, planned))]
    seen = {run.id: _seen(fix, work[fix.id], run) for run in later}
    after = max(later, key=lambda run: (seen[run.id], -run.id), default=None)
    if not after or not seen[after.id]:
        return None
    before = max((run for run in later if run.id < after.id and not seen[run.id]), key=lambda run: run.id, default=None)
    if not before:
        return None
    # Names are taken from the validation split, which therefore cannot judge them.
    splits: tuple[Split, ...] = ("test",) if fix.proposal.action == "add_names" else ("val", "test")
    between = [one for one in known if _seen(one, work[one.id], after) > _seen(one, work[one.id], before)]
    together = sorted(one.id for one in between if one != fix)

    def gains() -> list[RealGain]:
        return [gain for split in splits if (gain := real_gain(dataset, before, after, split))]

    def caveats() -> Iterator[str]:
        if (done := seen[after.id]) < (count := fix.proposal.effort):
            yield Message(
                "Run {run} learned from {done:,} of the {count:,} samples.", run=after.id, done=done, count=count
            )
        if together:
            yield Message("This gain is shared with other fixes: {fixes}.", fixes=", ".join(map(str, together)))
        yield from _other_changes(dataset, before, after, between)

    return Outcome(before.id, after.id, together, gains, caveats)


def _comparable(run: Run, planned: Run | None) -> bool:
    """A model that was trained only for Table 4, or that was made elsewhere, is no retraining of ours."""
    if planned and run.model == planned.model:
        return run.about.imported == planned.about.imported
    return run.model not in TABLE_4 and run.about.imported == bool(planned and planned.about.imported)


def _seen(fix: StoredFix, work: Work, run: Run) -> int:
    """Says how much of the work that has been done on a fix came before the run."""
    if run.id <= fix.plan.run_id or not work.done:
        return 0
    if fix.proposal.action in LABELLING:
        return sum(entry <= run.label_mark for entry in work.entries)
    if fix.proposal.action == "merge":
        return int(run.intent_ids.count(fix.intent_ids[0]) == 1)
    changed = run.about.lexicon_digest not in (None, fix.plan.source.lexicon_digest)
    return work.done * (changed and run.created_at > (fix.applied_at or fix.plan.created_at))


def real_gain(dataset: Dataset, before: Run, after: Run, split: Split) -> RealGain | None:
    found = changes(dataset, after, before, Filter(splits=(split,)))
    if not (samples := found.whole.samples):
        return None
    difference = paired_test(found.gains, samples)
    return RealGain(split, difference.change, difference.half_width, samples)


def _other_changes(dataset: Dataset, before: Run, after: Run, between: Sequence[StoredFix]) -> list[Message]:
    found = []
    if count := other_labels(dataset, before.label_mark, after.label_mark, tuple(one.id for one in between)):
        found.append(Message("Other training labels changed between the two runs: {count:,}.", count=count))
    named = any(one.proposal.action in ("add_names", "add_list") for one in between)
    if before.about.lexicon_digest not in (None, after.about.lexicon_digest) and not named:
        found.append(Message("The name lists changed between the two runs."))
    if _model(before) != _model(after):
        found.append(Message("The two runs are of different models."))
    return found


def _model(run: Run) -> tuple:
    return run.model, run.about.teacher, (run.about.encoder or {}).get("digest"), run.about.fine_tuned
