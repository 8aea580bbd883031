"""Dialogues in and out of a workspace."""

import io
import re
from collections.abc import Collection, Sequence
from dataclasses import astuple, replace
from pathlib import PurePath
from typing import IO, Any

from db.data.clips import clips_in, stored_clip
from db.data.datasets import SAMPLE, Dataset, all_datasets, checked_name, dataset_named
from db.data.dialogues import Stored, stored_dialogues
from db.importing import Imported, TreatAs, Undone, import_dialogues, supply_clips
from db.labelling import labels
from db.models.pruning import keep
from db.models.runs import Run
from db.queries import samples
from db.queries.filtering import Filter
from db.queries.samples import Sample
from db.queries.spans import spans_at
from db.workspace.store import Store
from gisnn import formats
from gisnn.bulk import without_gc
from gisnn.data.downloads import SAMPLE_FILE, PublicCorpus, download
from gisnn.dialogue import Split
from gisnn.errors import InputError
from gisnn.formats import Reading, ReadOptions, Written
from gisnn.formats.audio import packing
from gisnn.formats.audio.finding import Found
from gisnn.formats.audio.holders import Holder
from gisnn.formats.limits import FILE_BYTES, MEGABYTE
from gisnn.formats.reading import format_named, worded
from gisnn.messages import Message, lines
from workflows import jobs
from workflows.data.intent_names import give_names, take_names, with_names
from workflows.data.intents import describe_sample

_PREDICTION_KEYS = ("predicted", "confidence", "gate", "shift", "kinds", "out_of_fold", "out_of_fold_confidence")
_SPANS_KEY = "predicted_spans"


def import_readings(
    store: Store,
    dataset_name: str,
    readings: Sequence[Reading],
    *,
    clips: Sequence[Holder] = (),
    for_import: int | None = None,
    split: Split | None = None,
    skip_bad: bool = False,
    treat_as: TreatAs | None = None,
    replacing: Collection[int] = (),
    agreed: Undone | None = None,
    dry_run: bool = False,
) -> Imported:
    """Imports the files. Nothing is written if any record is bad, unless `skip_bad`. `split` overrides theirs.

    `clips`, and the readings that are only clips, go to the turns of the other files. Where there is no other file they
    go to the stored turns that lack theirs, or only to those of the import `for_import`.
    """
    if dataset_name == SAMPLE:
        raise sample_is_apart()
    store.require("admin")
    clips = [*clips, *(reading.clips for reading in readings if reading.clips and not reading.format)]
    readings = [reading for reading in readings if not (reading.clips and not reading.format)]
    if clips and not readings:
        if replacing:
            raise InputError("Clips alone replace no import. Undo the one that brought the earlier clips.")
        return supply_clips(dataset_named(store, dataset_name), clips, for_import=for_import, dry_run=dry_run)
    if for_import is not None:
        raise InputError(worded("{--for-import} goes with clips alone. A log's own turns get those that come with it."))
    for reading in readings:
        try:
            reading.require_clean()
        except InputError as error:
            if not reading.dialogues:
                raise
            if not skip_bad:
                advice = worded("Nothing was imported. {--skip-bad} takes the good records.")
                raise InputError(lines([error.message, advice])) from None
    readings, names = take_names(readings)
    files = [
        (
            reading.name,
            [replace(one, split=split) for one in reading.dialogues] if split else reading.dialogues,
        )
        for reading in readings
    ]
    topics = {intent: topic for reading in readings for intent, topic in reading.topics.items()}
    result = import_dialogues(
        store,
        dataset_name,
        files,
        topics=topics,
        clips=Found(readings, clips),
        treat_as=treat_as,
        replace=replacing,
        agreed=agreed,
        dry_run=dry_run,
    )
    if names.of_intents and not dry_run:
        give_names(dataset_named(store, dataset_name), names, result.new_intents)
    return result


def sample_is_apart() -> InputError:
    return InputError("{sample!r} is the built-in dataset, and is kept apart. Choose another name.", sample=SAMPLE)


def fetch(corpus: PublicCorpus) -> list[Reading]:
    readings = []
    for file in corpus.files:
        reading = formats.read_file(download(corpus, file))
        readings.append(replace(reading, dialogues=[replace(one, split=file.split) for one in reading.dialogues]))
    return readings


def add_sample(store: Store) -> Imported:
    result = import_dialogues(store, SAMPLE, [(SAMPLE, formats.read_file(SAMPLE_FILE).dialogues)])
    if result.added:
        describe_sample(dataset_named(store, SAMPLE))
    return result


def add_sample_if_empty(store: Store) -> None:
    """Gives an empty workspace the sample dataset, and starts its training and analysis."""
    if not all_datasets(store) and add_sample(store).added:
        dataset = dataset_named(store, SAMPLE)
        jobs.start(dataset, "train", model="default")
        jobs.start(dataset, "analyse")


def read_lexicon(data: bytes, file_name: str, encoding: str | None = None) -> tuple[str, list[str]]:
    """Gives the title and the names of a list that has a name a line."""
    reading = formats.read(data, file_name, ReadOptions(format="text", encoding=encoding))
    reading.require_clean()
    names = dict.fromkeys(turn.text.strip() for dialogue in reading.dialogues for turn in dialogue.turns)
    return checked_name(PurePath(file_name).stem, Message("A name list")), list(names)


@without_gc()
def export(dataset: Dataset, format: str, **options: Any) -> Written:
    """Writes the current labels, without the clips. The options are those of `_exported`."""
    kept, remarks = _exported(dataset, **options)
    written, clips = _written(dataset, kept, format), clips_in(dataset)
    if clips and (count := sum(id in clips for stored in kept for id in stored.turn_ids)):
        remarks.append(Message("Clips that are left out: {count:,}. A zip archive holds them too.", count=count))
    return Written(written.data, [*written.left_out, *remarks])


@without_gc()
def export_with_clips(dataset: Dataset, format: str, file: IO[bytes], **options: Any) -> list[str]:
    """Writes a zip archive of what `export` gives and of those turns' clips, and says what it leaves out."""
    if (format := format_named(format, formats.WRITE_FORMATS)) not in packing.FORMATS:
        raise InputError("Clips go with one of these formats: {formats}.", formats=", ".join(packing.FORMATS))

    def read(digest: str) -> bytes:
        if not (clip := stored_clip(dataset.store, digest)):
            raise InputError("An import was undone meanwhile, and its clips are gone. Export again.")
        return clip.data

    clips, (kept, remarks) = clips_in(dataset), _exported(dataset, **options)
    said = [pair for stored in kept for pair in zip(stored.dialogue.turns, stored.turn_ids, strict=True)]
    files, renamed = packing.name_clips([(turn, clips.get(id)) for turn, id in said])
    if renamed:
        remarks.append(
            Message(
                "Turns whose 'audio' is changed, since it was shared or unfit for a file: {count:,}.", count=renamed
            )
        )
    written = _written(dataset, kept, format)
    packing.write_zip(file, "dialogues" + formats.WRITE_FORMATS[format].extension, written.data, files, read)
    return [*written.left_out, *remarks]


def _written(dataset: Dataset, kept: Sequence[Stored], format: str) -> Written:
    dialogues, native = [stored.dialogue for stored in kept], format_named(format, formats.WRITE_FORMATS) == "native"
    return formats.write(with_names(dataset, dialogues) if native else dialogues, format)


def export_small_zip(dataset: Dataset, format: str, **options: Any) -> Written:
    """Gives the archive of `export_with_clips` in memory, unless it is too large to be uploaded again."""
    left_out = export_with_clips(dataset, format, file := _SmallFile(), **options)
    return Written(file.getvalue(), left_out)


class _SmallFile(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + len(data) > FILE_BYTES:
            raise InputError(
                "With its clips the export is over {most} MB. Filter it, or run: gisnn export all.zip",
                most=FILE_BYTES // MEGABYTE,
            )
        return super().write(data)


def _exported(
    dataset: Dataset,
    *,
    run: Run | None = None,
    filter: Filter | None = None,
    predictions: bool = False,
    annotators: bool = True,
) -> tuple[list[Stored], list[str]]:
    """Gives the dialogues to write, and remarks. With a `filter`, the turns that do not match are history only."""
    dataset.store.require("admin")
    if run and predictions:
        keep(dataset, run)
    narrowed = filter not in (None, Filter())
    found = samples.find(dataset, run, filter or Filter()) if narrowed or predictions else []
    chosen = {sample.turn_id: sample for sample in found}
    kept, whole = [], stored_dialogues(dataset)
    keys = (
        _free_keys({key for stored in whole for turn in stored.dialogue.turns for key in turn.meta})
        if predictions
        else {}
    )
    tagged = spans_at(dataset, run.id, chosen)[1] if predictions and run and run.capabilities.slots else None
    for stored in whole:
        if narrowed and chosen.keys().isdisjoint(stored.turn_ids):
            continue
        kept.append(stored)
        for turn, turn_id in zip(stored.dialogue.turns, stored.turn_ids, strict=True):
            if narrowed and turn.is_sample and turn_id not in chosen:
                turn.target = False
            if predictions and turn_id in chosen:
                turn.meta |= {keys[name]: value for name, value in _prediction_values(chosen[turn_id]).items()}
                if tagged is not None and chosen[turn_id].answer:
                    turn.meta[keys[_SPANS_KEY]] = [span.as_json() for span in tagged.get(turn_id, ())]
            if not annotators:
                turn.labels = ()
    if predictions and keys["predicted"] != "predicted":
        remark = Message(
            "The data has columns of those names itself, so the run's are {keys} and so on.", keys=keys["predicted"]
        )
        return kept, [remark]
    return kept, []


def file_stem(dataset: Dataset) -> str:
    """The dataset's name, as far as a file's can hold it."""
    return re.sub(r"[^\w-]+", "_", dataset.name)


def export_log(dataset: Dataset, format: str) -> bytes:
    dataset.store.require("admin")
    if format not in ("csv", "excel"):
        raise InputError("The label log is a table. Export it as .csv or .xlsx.")
    rows = [(*astuple(entry)[:-1], entry.time and entry.time.isoformat()) for entry in labels.log(dataset)]
    header = ["role" if name == "basis" else name for name in labels.Entry.__annotations__]  # as scripts expect it
    return formats.write_table(header, rows, format)


def _free_keys(used: set[str]) -> dict[str, str]:
    """Gives the key for each of the run's values. All get a prefix where the data has one of those keys itself."""
    prefix = ""
    while used.intersection(prefix + name for name in (*_PREDICTION_KEYS, _SPANS_KEY)):
        prefix += "gisnn_"
    return {name: prefix + name for name in (*_PREDICTION_KEYS, _SPANS_KEY)}


def _prediction_values(sample: Sample) -> dict[str, object]:
    """The run's own answer goes with its gate. A sample that it learned is judged by the out-of-fold answer."""
    judged = (sample.judged, sample.judged_confidence) if sample.learned else (None, None)
    values = (sample.answer, sample.answer_confidence, sample.gate, sample.shift, list(sample.kinds) or None, *judged)
    named = zip(_PREDICTION_KEYS, values, strict=True)
    return {key: round(value, 4) if isinstance(value, float) else value for key, value in named if value is not None}
