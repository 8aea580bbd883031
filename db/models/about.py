"""These are the typed records of what is known about a run, and about the evidence on its dataset."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from gisnn.outside.origin import Origin

T = TypeVar("T")


@dataclass(frozen=True)
class Marks:
    """Marks say how far the data had come when a run was analysed; see `db.queries.freshness`."""

    turn_mark: int = 0  # the last turn that the run had scored
    edit_mark: int = 0  # the dataset's last edit
    merges: int = 0  # how many of the model's outputs had been merged into another
    share: float = field(default=1, compare=False)  # of the dialogues, that the analysis covered


@dataclass(frozen=True)
class FileRead:
    """A FileRead says what became of the rows of one file of predictions."""

    name: str
    rows: int  # that have an answer
    matched: int  # samples that got one
    unmatched: dict[str, int] = field(default_factory=dict)  # rows by reason; see `workflows.outside.matching`
    examples: dict[str, str] = field(default_factory=dict)  # the id and turn of the first row with each reason
    edit_mark: int = 0  # the dataset's last edit when it was read


@dataclass(frozen=True)
class About:
    """An About holds what is known of a run. A field keeps its default until the work that finds it has been done."""

    # How it was made
    imported: bool = False
    brought_intents: list[int] | None = None  # the intents that came with an imported model
    samples: int | None = None  # that it was trained on
    span_mark: int = 0  # the last entry of the span log that it saw
    seed: int = 0
    device: str | None = None
    seconds: float | None = None
    lexicons: list[str] = field(default_factory=list)
    lexicon_digest: int | None = None  # of those lists; see `db.data.lexicons.digest_of`
    teacher: str | None = None
    encoder: dict[str, Any] | None = None  # the pretrained encoder under its network; see `gisnn.pretrained`
    fine_tuned: bool = False  # whether training changed that encoder, which is then in the run's own file
    automatic: bool = False  # whether labelling started its training, and no person; see `db.models.pruning`
    kept: bool = False  # whether somebody has since chosen it or exported from it
    threshold: float | None = None  # an answer with less confidence is marked as under it
    continued_from: int | None = None  # the run whose weights it started with
    continuations: int = 0  # since the last training from scratch
    drift: int = 0  # labels changed since then

    # An outside model, which is also `imported`
    outside: Origin | None = None
    outputs: list[str] = field(default_factory=list)  # its own name for each of the run's `intent_ids`
    files: list[dict[str, Any]] = field(default_factory=list)  # the fields of each `FileRead` that gave it answers

    # What was measured on it
    scored_merges: int = 0  # `Run.merges` when it scored the dataset
    gate_spread: list[int] = field(default_factory=list)  # its gate values, counted in equal bins
    gate_auroc: float | None = None
    shifts_inferred: bool | None = None  # whether most shifts behind `gate_auroc` are predicted, and not labelled
    trust: dict[str, Any] | None = None  # see `gisnn.inference.trust`
    measured_on: int | None = None  # a digest of the test labels behind `gate_auroc` and `trust`
    behaviour: dict[str, int] | None = None  # how many samples each behavioural test tried

    # Its own analysis
    analysed: Marks | None = None  # set when that is complete
    judged_by: str | None = None  # what gave its out-of-fold answers: "linear", or "networks" with the linear models
    weak_slices: list[dict[str, Any]] | None = None  # filters' fields
    slices_tested: int | None = None


@dataclass(frozen=True)
class EvidenceState:
    """An EvidenceState says which parts of a dataset's evidence are stored, and from what state of the data."""

    turn_mark: int | None = None  # the last turn when nearest samples were last found; None if they never were
    edit_mark: int = 0  # the last edit at that time
    first_edit_mark: int = 0  # the last edit when they were found for every sample
    label_mark: int | None = None  # the last log entry that cross-validation saw; None if there has been none
    mapped: bool = False
    refined: bool = True  # false while only the linear models have judged; earlier releases stored no such stage
    trained_label_mark: int | None = None  # the last log entry that the fold networks saw, if their answers are kept
    drift: int = 0  # samples added, edited or relabelled since then
    answered_marks: list[int] | None = None  # the last turn, edit and merges when the doubts were last worked out
    span_mark: int = 0  # the span log's last entry at that time
    lexicon_digest: int | None = None  # of the name lists and topics at that time
    run: int | None = None  # the run whose analysis made the evidence, if it was one's
    weak_slices: list[dict[str, Any]] | None = None  # of that run, for later ones that have none of their own
    slices_tested: int | None = None

    @property
    def cross_validated(self) -> bool:
        return self.label_mark is not None


def record_from(kind: type[T], stored: Mapping[str, Any] | None) -> T:
    """Builds a record from stored JSON, which may also have keys that nothing reads."""
    values = {one.name: stored[one.name] for one in fields(kind) if stored and one.name in stored}  # type: ignore[arg-type]
    for name, inner in (("analysed", Marks), ("outside", Origin)):
        if values.get(name):
            values[name] = record_from(inner, values[name])
    return kind(**values)
