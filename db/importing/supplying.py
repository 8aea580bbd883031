"""Gives clips that come later to the stored turns that name them. That is an import too, and can be undone."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, Text, cast, func, insert, select

from db.data.clips import digests_of
from db.data.datasets import Dataset
from db.data.imports import chosen_imports, imports_in, owners_of
from db.importing.audio import link_clips
from db.importing.outcomes import Imported
from db.queries.expressions import holds_text
from db.schema.audio import audio_keys
from db.schema.data import imports, turns
from gisnn.errors import InputError
from gisnn.formats.audio.finding import Account, Search
from gisnn.formats.audio.holders import Clip, Holder
from gisnn.formats.audio.keys import AUDIO, clip_path
from gisnn.formats.audio.paths import Wanted
from gisnn.formats.reading import worded

_RANGES = ("own_turns", "own_labels", "held_turns", "held_labels", "new_intents", "promoted", "revised")


class _Named(NamedTuple):
    """A _Named is a stored turn that names a clip."""

    id: int
    text: str
    owner: int  # the import that gave its path
    digest: str | None  # of the clip that it has


def supply_clips(
    dataset: Dataset, holders: Sequence[Holder], *, for_import: int | None = None, dry_run: bool = False
) -> Imported:
    """Gives clips to the turns that have none, or only to those of one import. No turn's clip is replaced."""
    dataset.store.require("admin")
    with dataset.store.read() as connection:  # The files are examined here, while nobody waits to write.
        account, links = _plan(connection, dataset, holders, for_import)
    if links and not dry_run:
        with dataset.store.write() as connection:
            account, links = _plan(connection, dataset, holders, for_import)
            if links:
                link_clips(dataset.store, connection, _record(connection, dataset, holders), links)
    return Imported(audio=account, only_clips=True)


def _plan(
    connection: Connection, dataset: Dataset, holders: Sequence[Holder], for_import: int | None
) -> tuple[Account, dict[int, Clip]]:
    named = _named(connection, dataset, for_import)
    if not named and for_import is not None:
        raise InputError("No turn of import {id} names a clip.", id=for_import)
    if not named:
        raise InputError(
            "No turn of {dataset!r} names a clip. Import the log with its 'audio' first, or together with the clips.",
            dataset=dataset.name,
        )
    search, account, links = Search(), Account(searched=True), {}
    outcomes = search.among(holders, [Wanted(path) for path in named])
    for path, said in named.items():
        outcome = outcomes[Wanted(path)]
        meant = _meant(path, said, outcome.digest) if isinstance(outcome, Clip) else said
        for turn in said:
            own = outcome if turn in meant else "missing"
            account.count(path, own, is_stored=bool(turn.digest))
            if isinstance(own, Clip) and not turn.digest:
                links[turn.id] = own
    account.added, account.unnamed = len(links), search.unnamed()
    return account, links


def _meant(path: str, said: list[_Named], digest: str) -> list[_Named]:
    """Gives those of the turns with this path whose clip this is. Each week's log may have a `clips/1.wav`."""
    if having := [turn for turn in said if turn.digest == digest]:
        owners, texts = {turn.owner for turn in having}, {turn.text for turn in having}
        return having + [turn for turn in said if not turn.digest and (turn.owner in owners or turn.text in texts)]
    lacking = [turn for turn in said if not turn.digest]
    if len(owners := {turn.owner for turn in lacking}) > 1 and len({turn.text for turn in lacking}) > 1:
        cause = worded(
            "The imports {ids} each name a clip {path!r}. Say with {--for-import} whose clips these are.",
            ids=", ".join(map(str, sorted(owners))),
            path=path,
        )
        raise InputError(cause)
    return lacking


def _named(connection: Connection, dataset: Dataset, for_import: int | None) -> dict[str, list[_Named]]:
    """Gives the turns that name a clip, by its path."""
    if for_import is not None:
        chosen_imports(connection, dataset.id, [for_import])
    query = select(*turns.c["id", "text", "meta"]).filter_by(dataset_id=dataset.id).order_by(turns.c.id)
    rows = connection.execute(query.where(holds_text(cast(turns.c.meta, Text), f'"{AUDIO}"'))).all()
    ids = [row.id for row in rows]
    owners = dict(
        zip(ids, owners_of(imports_in(connection, dataset.id), np.array(ids, np.int64)).tolist(), strict=True)
    )
    later = select(*audio_keys.c["turn_id", "import_id", "given"]).where(audio_keys.c.import_id.is_not(None))
    owners |= {
        id: import_id for id, import_id, given in connection.execute(later.order_by(audio_keys.c.id)) if AUDIO in given
    }
    digests, named = digests_of(connection, ids), defaultdict(list)
    for id, text, meta in rows:
        if (path := clip_path(meta)) and for_import in (None, owners[id]):
            named[path].append(_Named(id, text, owners[id], digests.get(id)))
    return named


def _record(connection: Connection, dataset: Dataset, holders: Sequence[Holder]) -> int:
    file = ", ".join(PurePath(holder.title).name or holder.top for holder in holders)
    last_turn = connection.scalar(select(func.max(turns.c.id)))
    record = {"dataset_id": dataset.id, "file": file, "dialogues": 0, "last_turn": last_turn}
    return connection.execute(insert(imports).returning(imports.c.id), record | dict.fromkeys(_RANGES, ())).scalar_one()
