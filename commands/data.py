"""Import, export and download of dialogues."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from commands.options import DatasetName, Db, RunId, Yes, open_dataset, reads_files
from commands.printing import confirm, print_table, remark, write_file
from db.datasets import SAMPLE, all_datasets, dataset_named
from db.deleting import delete_dataset
from db.filtering import Filter
from db.importing import Imported
from db.runs import chosen_run
from db.tallies import counts
from gisnn import formats
from gisnn.corpora import CORPORA
from gisnn.dialogue import Split
from gisnn.formats import Reading, ReadOptions
from workflows import transfer
from workflows.scoring import score_missing
from workflows.workspace import open_store

app = Typer()


@app.command("import")
@reads_files
def import_files(
    files: list[Path],
    options: ReadOptions,
    split: Annotated[Split | None, Option(help="Put new dialogues in this split.")] = None,
    skip_bad: Annotated[bool, Option("--skip-bad", help="Take the good records of a file that has bad ones.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would be added, and write nothing.")] = False,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """Add dialogues from files."""
    readings = [formats.read_file(file, options) for file in files]
    for reading in readings:
        if dry_run:
            _preview(reading)
        for note in [*reading.notes, *(reading.problems if skip_bad else [])]:
            remark(f"{reading.name}: {note}")
    result = transfer.import_readings(
        open_store(db), dataset, readings, split=split, skip_bad=skip_bad, dry_run=dry_run
    )
    _report(result, sum(len(reading.problems) for reading in readings), "Would add" if dry_run else "Added")


@app.command()
def export(
    file: Path,
    format: Annotated[str | None, Option(help=f"Default: by extension. {', '.join(formats.WRITE_FORMATS)}.")] = None,
    predictions: Annotated[bool, Option("--predictions", help="Add predictions, gate values and kinds.")] = False,
    annotators: Annotated[bool, Option(help="Say who gave which label.")] = True,
    log: Annotated[bool, Option("--log", help="Write the label log instead, as CSV or Excel.")] = False,
    split: Annotated[list[str] | None, Option(help="Only this split.")] = None,
    label: Annotated[list[str] | None, Option(help="Only samples with this label.")] = None,
    outcome: Annotated[Literal["right", "wrong", "unlabelled"] | None, Option(help="Only these samples.")] = None,
    text: Annotated[str, Option(help="Only samples with this text in them or their history.")] = "",
    run: RunId = None,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """Write the dialogues with their current labels."""
    opened, format = open_dataset(db, dataset), format or formats.format_of(file)
    if log:
        write_file(file, transfer.export_log(opened, format), opened.store)
        return
    scored = score_missing(opened, chosen_run(opened, run)) if predictions or outcome in ("right", "wrong") else None
    filter = Filter(outcome, labels=tuple(label or ()), splits=tuple(split or ()), text=text)  # type: ignore[arg-type]
    written = transfer.export(opened, format, run=scored, filter=filter, predictions=predictions, annotators=annotators)
    write_file(file, written.data, opened.store)
    for sentence in written.left_out:
        remark(sentence)


@app.command()
def fetch(
    corpus: Annotated[Literal["ccks2018", "nlpcc2018", "sample"], Argument()],
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """Download a public corpus and import it. `sample` adds the built-in dataset, under that name."""
    if corpus == SAMPLE:
        _report(transfer.add_sample(open_store(db)), 0, "Added")
        return
    readings = transfer.fetch(CORPORA[corpus])
    remark("\n".join([CORPORA[corpus].credit, *(f"Saved as {reading.name}" for reading in readings)]))
    _report(transfer.import_readings(open_store(db), dataset, readings), 0, "Added")


@app.command()
def datasets(
    delete: Annotated[str | None, Option(metavar="NAME", help="Delete this one, with its labels and runs.")] = None,
    yes: Yes = False,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """List the workspace's datasets."""
    store = open_store(db)
    if delete is not None:
        size = counts(doomed := dataset_named(store, delete))
        confirm(f"Delete {delete!r}, with {size.dialogues:,} dialogues and {size.labelled:,} labels?", given=yes)
        delete_dataset(doomed)
    rows = [(one.name, *vars(counts(one)).values()) for one in all_datasets(store)]
    print_table(["dataset", "dialogues", "samples", "labelled", "corrected"], rows)


def _preview(reading: Reading) -> None:
    print(f"{reading.name}: {formats.READ_FORMATS[reading.format].title}, {len(reading.dialogues):,} dialogues")
    for option, column in reading.mapping.items():
        if column:
            print(f"  --{option.replace('_', '-')} {column!r}")
    rows = [(one.id, turn.speaker, turn.text, turn.intent) for one in reading.dialogues[:10] for turn in one.turns]
    print_table(["dialogue", "speaker", "text", "intent"], rows[:10])


def _report(result: Imported, refused: int, verb: str) -> None:
    print(f"{verb} {result.added:,} dialogues; {result.already_there:,} already there; {refused:,} refused.")
    for sentence in result.remarks():
        remark(sentence)
