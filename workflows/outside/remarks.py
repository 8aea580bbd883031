"""Says in plain sentences what an outside run is, and what its scores cover."""

from db.data.datasets import Dataset
from db.models.runs import Run
from db.queries.coverage import Coverage, coverage_of
from gisnn.dialogue import Split
from gisnn.formats.values import listed
from gisnn.messages import Message
from workflows.outside.calling import why_not_callable
from workflows.outside.matching import unmatched_sentences

_NAMES_SHOWN = 5


def origin_sentence(run: Run) -> Message:
    """Says where the run's answers are from, and how much of a dialogue the model is given."""
    origin = run.about.outside
    assert origin
    if origin.kind == "file":
        files = ", ".join(dict.fromkeys(file["name"] for file in run.about.files))
        return Message("Its answers are from {files}.", files=files)
    if origin.kind == "log":
        return Message("Its answers are from the imported column {column!r}.", column=origin.address)
    if not origin.history:
        return Message("{model} is given each sample's own turn, and no history.", model=origin.title)
    given = {"model": origin.title, "count": origin.history}
    if origin.form in ("turns", "dialogues", "gisnn"):
        return Message("{model} is given each sample's turn and up to {count:,} before it, as a list.", **given)
    return Message("{model} is given each sample's turn and up to {count:,} before it, joined into one text.", **given)


def coverage_remarks(dataset: Dataset, run: Run, split: Split = "test") -> list[str]:
    """Says what an outside run's scores on the split leave out or count as wrong. It says nothing if all is well."""
    if not run.about.outside:
        return []
    coverage, said = coverage_of(dataset, run), list[str]()
    if (share := coverage.labelled[split]).missing:
        said.append(
            Message(
                "Its scores cover {answered:,} of the {samples:,} labelled samples. It has no answer for the others.",
                answered=share.answered,
                samples=share.samples,
            )
        )
    return [*said, *_unknown(coverage), *_forbidden(run)]


def all_remarks(dataset: Dataset, run: Run) -> list[str]:
    """Says all that there is to say of an outside run's answers."""
    coverage = coverage_of(dataset, run)
    test, said = coverage.labelled["test"], list[str]()
    if test.missing:
        lacking = {"count": test.missing, "samples": test.samples}
        said.append(
            Message(
                "Labelled test samples without an answer, which its scores leave out: {count:,} of {samples:,}.",
                **lacking,
            )
        )
    for file in coverage.files:
        named = len(coverage.files) > 1
        said += [
            Message("{file}: {cause}", file=file.name, cause=one) if named else one for one in unmatched_sentences(file)
        ]
    if coverage.changed:
        said.append(
            Message("Mended samples that keep the answer to their earlier text: {count:,}.", count=coverage.changed)
        )
    return [*said, *_unknown(coverage), *_forbidden(run)]


def _unknown(coverage: Coverage) -> list[str]:
    if not (unknown := coverage.unknown):
        return []
    return [
        Message(
            "Answers with a name that the dataset lacks, which count as wrong until it is mapped: {count:,} ({names}).",
            count=sum(one.answers for one in unknown),
            names=listed((one.name for one in unknown), _NAMES_SHOWN),
        )
    ]


def _forbidden(run: Run) -> list[str]:
    waits = run.about.outside and run.about.outside.callable and not run.capabilities.callable
    return [why_not_callable(run)] if waits else []
