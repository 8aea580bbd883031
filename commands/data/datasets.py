"""Defines the commands that export dialogues, and list and delete datasets."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from commands.filtering import CurrentTurn, Meta, MetaMissing, MetaRange, Pinyin, Regex, by_metadata, by_text
from commands.options import Commands, Overwrite, RunId, Yes
from commands.printing import confirm, print_table, remark, require_free, require_other_file, write_file
from db.data.datasets import Dataset, all_datasets, dataset_named
from db.data.deleting import delete_dataset
from db.models.runs import all_runs, chosen_run
from db.queries.counts import dataset_size
from db.queries.filtering import Filter, intents_named
from db.queries.slot_errors import SLOT_ERRORS
from db.queries.spans import slot_names
from db.workspace.store import Store
from gisnn import formats
from gisnn.dialogue import SPLITS
from gisnn.errors import InputError
from gisnn.files import replacing
from workflows.data import transfer
from workflows.models.scoring import score_if_answered

app = Commands()


@app.command()
def export(
    dataset: Dataset,
    file: Path,
    format: Annotated[str | None, Option(help=f"Default: by extension. {', '.join(formats.WRITE_FORMATS)}.")] = None,
    predictions: Annotated[bool, Option("--predictions", help="Add predictions, gate values and kinds.")] = False,
    annotators: Annotated[bool, Option(help="Say who gave which label.")] = True,
    log: Annotated[bool, Option("--log", help="Write the label log instead, as CSV or Excel.")] = False,
    split: Annotated[list[str] | None, Option(help="Only this split.")] = None,
    label: Annotated[list[str] | None, Option(help="Only samples with this label.")] = None,
    outcome: Annotated[Literal["right", "wrong", "unlabelled"] | None, Option(help="Only these samples.")] = None,
    text: Annotated[str, Option(help="Only samples with this text in them or their history.")] = "",
    regex: Regex = False,
    pinyin: Pinyin = False,
    current_turn: CurrentTurn = False,
    meta: Meta = None,
    meta_range: MetaRange = None,
    meta_missing: MetaMissing = None,
    slot: Annotated[list[str] | None, Option(help="Only samples with a span of this slot.")] = None,
    slot_error: Annotated[list[str] | None, Option(help=f"Only samples with: {', '.join(SLOT_ERRORS)}.")] = None,
    annotated: Annotated[
        Literal["yes", "no"] | None, Option(help="Only samples whose spans are known, or not.")
    ] = None,
    run: RunId = None,
    overwrite: Overwrite = False,
) -> None:
    """Write the dialogues with their current labels. A FILE that ends in .zip gets their clips too."""
    with_clips = file.suffix.lower() == ".zip" and not log
    format = format or ("native" if with_clips else formats.format_of(file))
    require_other_file(file, dataset.store)
    require_free(file, overwrite=overwrite)
    if log:
        write_file(file, transfer.export_log(dataset, format), dataset.store)
        return
    filter = Filter(
        outcome=outcome,
        labels=intents_named(dataset, label or ()),
        splits=_among("split", split, SPLITS),
        text=text,
        annotated=annotated,
        slots=_among("slot", slot, slot_names(dataset)),
        slot_errors=_among("slot error", slot_error, SLOT_ERRORS),
    )
    filter = by_text(filter, regex=regex, pinyin=pinyin, current_turn=current_turn)
    filter = by_metadata(dataset, filter, meta, meta_range, meta_missing)
    uses_run = predictions or outcome in ("right", "wrong") or slot_error or (slot and all_runs(dataset))
    scored = score_if_answered(dataset, chosen_run(dataset, run), remark) if uses_run else None
    if slot_error and scored and not scored.capabilities.slots:
        raise InputError(f"Run {scored.id} has no slots, so it has no slot errors. Train the default model.")
    options = {"run": scored, "filter": filter, "predictions": predictions, "annotators": annotators}
    if with_clips:
        with replacing(file) as partial, partial.open("wb") as archive:
            left_out = transfer.export_with_clips(dataset, format, archive, **options)
    else:
        written = transfer.export(dataset, format, **options)
        write_file(file, written.data, dataset.store)
        left_out = written.left_out
    for sentence in left_out:
        remark(sentence)


@app.command()
def datasets(
    store: Store,
    delete: Annotated[str | None, Option(metavar="NAME", help="Delete this one, with its labels and runs.")] = None,
    yes: Yes = False,
) -> None:
    """List the workspace's datasets."""
    if delete is not None:
        size = dataset_size(doomed := dataset_named(store, delete))
        confirm(f"Delete {delete!r}, with {size.dialogues:,} dialogues and {size.labelled:,} labels?", given=yes)
        delete_dataset(doomed)
    rows = [(one.name, *vars(dataset_size(one)).values()) for one in all_datasets(store)]
    print_table(["dataset", "dialogues", "samples", "labelled", "corrected"], rows)


def _among(what: str, given: list[str] | None, choices: Sequence[str]) -> tuple[Any, ...]:
    """Gives the choices that were given, and refuses any other name."""
    if unknown := [name for name in given or () if name not in choices]:
        advice = f"Choose from: {', '.join(choices)}." if choices else "The dataset has none."
        raise InputError(f"There is no {what} {unknown[0]!r}. {advice}")
    return tuple(name for name in choices if name in (given or ()))
