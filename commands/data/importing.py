"""Defines the commands that import dialogues, list the imports and undo one."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from commands.models.outside import report_added
from commands.options import DatasetName, Db, Json, Yes, open_dataset, reads_files
from commands.printing import confirm, print_json, print_table, remark
from db.data.clips import clip_counts
from db.data.datasets import SAMPLE, dataset_named
from db.data.imports import all_imports
from db.importing import Doubt, Imported, TreatAs, Undecided, Undone, undo_imports
from gisnn import formats
from gisnn.data.downloads import CORPORA
from gisnn.dialogue import Split
from gisnn.errors import InputError
from gisnn.formats import Reading, ReadOptions
from gisnn.formats.audio.gathering import gather
from gisnn.formats.spans import in_words
from workflows.data import transfer
from workflows.outside import files as outside
from workflows.workspace import open_store

app = Typer()


@app.command("import")
@reads_files
def import_files(
    options: ReadOptions,
    files: Annotated[list[Path] | None, Argument(help="Logs, or zip archives or folders of logs and clips.")] = None,
    audio: Annotated[
        list[Path] | None, Option(metavar="FOLDER_OR_ZIP", help="Copy the turns' clips from here.")
    ] = None,
    for_import: Annotated[int | None, Option(metavar="ID", help="Clips alone go to this import's turns.")] = None,
    split: Annotated[Split | None, Option(help="Put new dialogues in this split.")] = None,
    skip_bad: Annotated[bool, Option("--skip-bad", help="Take the good records of a file that has bad ones.")] = False,
    treat_as: Annotated[TreatAs | None, Option(help="What the rows are that the file leaves in doubt.")] = None,
    replace: Annotated[list[int] | None, Option(metavar="ID", help="Undo this earlier import first.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would change, and write nothing.")] = False,
    as_run: Annotated[str | None, Option(metavar="NAME", help="Make a run of the files' `predicted` column.")] = None,
    no_run: Annotated[bool, Option("--no-run", help="Give that column's answers to no earlier run.")] = False,
    yes: Yes = False,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """Add dialogues from files. Those that are already there are extended or relabelled in place.

    Clips without a log go to the stored turns that name them.
    """
    if not files and not audio:
        raise InputError("Name a file to import.")
    readings, clips = gather(files or (), audio or (), options)
    for reading in readings:
        if dry_run and reading.format:
            _preview(reading)
        for note in [*reading.notes, *(reading.problems if skip_bad else [])]:
            remark(f"{reading.name}: {note}")
    column = outside.logged_column(readings)
    if as_run is not None and outside.run_name(as_run) and not column:
        raise InputError("--as-run needs a column named `predicted`. For another, see `gisnn model add --logged`.")
    given: dict[str, Any] = {"split": split, "skip_bad": skip_bad, "treat_as": treat_as, "replacing": replace or ()}
    given |= {"clips": clips, "for_import": for_import}
    run = partial(transfer.import_readings, store := open_store(db), dataset, readings, **given)
    agreed, (earlier, last) = None, outside.before_import(store, dataset, column)
    as_run = as_run or (earlier.model if earlier and not no_run else None)
    if replace and not dry_run and not (plan := run(dry_run=True)).doubt and (agreed := plan.undone):
        _say_what_goes(agreed)
        if agreed.takes_work or agreed.turns > sum(len(one.turns) for file in readings for one in file.dialogues):
            confirm("Replace it all the same?", given=yes)
    try:
        result = run(agreed=agreed, dry_run=dry_run)
    except Undecided as error:
        raise InputError(f"{error} {_options_for(error.doubt)}") from None
    if dry_run and result.undone:
        _say_what_goes(result.undone)
    _report(result, sum(len(reading.problems) for reading in readings), dry_run=dry_run)
    if dry_run or result.only_clips:
        return
    if added := outside.after_import(opened := dataset_named(store, dataset), column, as_run, earlier, last):
        report_added(opened, added)
    elif column and not no_run:
        remark(f"{column!r} looks like a model's own answers. `gisnn model add NAME --logged` makes a run of them.")


@app.command()
def imports(
    undo: Annotated[int | None, Option(metavar="ID", help="Take back its dialogues, labels and spans.")] = None,
    new: Annotated[bool, Option("--new", help="Say how the latest import differs from what came before.")] = False,
    import_id: Annotated[int | None, Option("--import", metavar="ID", help="With --new: an earlier import.")] = None,
    yes: Yes = False,
    json: Json = False,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """List the dataset's imports, the oldest first, or undo one, or say what is new in one."""
    if (new and undo is not None) or (import_id is not None and not new):
        raise InputError("--import goes with --new, and --undo goes with neither.")
    opened = open_dataset(db, dataset)
    if new:
        from commands.data.news import print_news

        print_news(opened, import_id, json=json)
        return
    if undo is not None:
        _say_what_goes(agreed := undo_imports(opened, [undo], dry_run=True))
        confirm(f"Undo import {undo}?", given=yes)
        _name_backup(undo_imports(opened, [undo], agreed=agreed))
    known = all_imports(opened)
    clips = clip_counts(opened.store, [one.id for one in known])
    rows = [
        {"id": one.id, "file": one.file, "time": one.time.isoformat(timespec="seconds")}
        | {"dialogues": one.dialogues, "turns": one.turns, "labels": one.labels}
        | ({"clips": clips.get(one.id, 0)} if clips else {})
        for one in known
    ]
    if json:
        print_json(rows)
    else:
        header = ["import", "file", "time", "dialogues", "turns", "labels"] + ["clips"] * bool(clips)
        print_table(header, [list((row | {"file": row["file"] or "(earlier imports)"}).values()) for row in rows])


@app.command()
def fetch(
    corpus: Annotated[Literal["ccks2018", "nlpcc2018", "sample"], Argument()],
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """Download a public corpus and import it. `sample` adds the built-in dataset, under that name."""
    if corpus == SAMPLE:
        _report(transfer.add_sample(open_store(db)))
        return
    readings = transfer.fetch(CORPORA[corpus])
    remark("\n".join([CORPORA[corpus].credit, *(f"Saved as {reading.name}" for reading in readings)]))
    _report(transfer.import_readings(open_store(db), dataset, readings, treat_as="new"))


def _preview(reading: Reading) -> None:
    print(f"{reading.name}: {formats.READ_FORMATS[reading.format].title}, {len(reading.dialogues):,} dialogues")
    for option, column in reading.mapping.items():
        if column:
            print(f"  --{option.replace('_', '-')} {column!r}")
    first = [(one.id, turn) for one in reading.dialogues[:10] for turn in one.turns][:10]
    header = ["dialogue", "speaker", "text", "intent"] + ["spans"] * any(turn.spans for _, turn in first)
    print_table(header, [(id, t.speaker, t.text, t.intent, in_words(t))[: len(header)] for id, t in first])


def _options_for(doubt: Doubt) -> str:
    meanings = {
        "continued": "they are further turns of the stored dialogues",
        "revised": "they are the stored ones, corrected",
        "new": "they are other dialogues, to be added",
    }
    options = [f"--treat-as {answer}: {meanings[answer]}." for answer in doubt.answers]
    if replace := " ".join(f"--replace {one.id}" for one in doubt.replaceable):
        options.insert(
            0, f"{replace}: undo the earlier import, and put this file in its place. The option can be repeated."
        )
    return "\n  ".join(["Give one of these options:", *options])


def _say_what_goes(undone: Undone) -> None:
    names = ", ".join(f"{one.id} ({one.file or 'earlier imports'})" for one in undone.imports)
    remark("\n  ".join([f"Undoing import {names}:", *undone.sentences()]))


def _name_backup(undone: Undone | None) -> None:
    if undone and undone.backup:
        remark(f"The workspace as it was is kept in {undone.backup}.")


def _report(result: Imported, refused: int = 0, *, dry_run: bool = False) -> None:
    if result.doubt:  # until it is settled, no count would be true
        print(f"{result.doubt.question}\n{_options_for(result.doubt)}")
        return
    verb = "Would add" if dry_run else "Added"
    if not result.only_clips:
        print(f"{verb} {result.added:,} dialogues; {result.already_there:,} already there; {refused:,} refused.")
    if dry_run or result.extended or result.relabelled or result.only_clips:
        print(result.summary())
    for sentence in [*result.remarks(), *result.warnings()]:
        remark(sentence)
    if (unshown := result.audio.unshown()) and dry_run:
        print_table(["clip", "why it is lacking"], unshown, ragged=True)
    elif unshown:
        remark("The same command with --dry-run lists them all.")
    if result.audio.lacking and not result.audio.searched:
        remark("So can a folder: gisnn import --audio FOLDER")
    if result.renamed:
        remark("If they continue those dialogues, import the file with --treat-as continued instead.")
    _name_backup(result.undone)
