"""Stores the answers of outside models, and ties the names that they give to the dataset's intents.

A name that the dataset lacks becomes an archived intent, so that an answer with it counts as wrong and is shown as it
was given, while nobody is offered it as a label. Each answer remembers its name, so a name can be mapped again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

import numpy as np
from sqlalchemy import Connection, case, delete, insert, select, update

from db.data.datasets import Dataset, ensure_intents, intent_ids_in, names_in, unknown_intent
from db.data.intent_uses import withdraw
from db.models import allowances
from db.models.about import About, FileRead, record_from
from db.models.edits import unchanged
from db.models.predictions import Columns, add_rows, make_active, only, set_about
from db.models.runs import Run, all_runs, run_row, runs_in
from db.queries.expressions import inlined, parts
from db.schema.data import intents, turns
from db.schema.runs import failures, predictions, runs
from gisnn.errors import InputError
from gisnn.formats.values import listed
from gisnn.outside.origin import Access, Origin
from gisnn.predictor import Capabilities

_p = predictions.c


def add_run(
    dataset: Dataset,
    name: str,
    origin: Origin,
    names: Sequence[str],
    scored: Columns,
    edit_mark: int,
    *,
    mapping: Mapping[str, str],
    seconds: float = 0,
    file: FileRead | None = None,
    access: Access | None = None,
    activate: bool = False,
) -> int:
    """Adds a run whole, with its answers, or not at all. A dataset's first run is always active.

    In `scored`, an intent is a place in `names`, which are the model's own.
    """
    about = About(imported=True, brought_intents=[], seconds=round(seconds, 1), outside=origin)
    capabilities = Capabilities(origin.history, explains=origin.callable, confidence=False, callable=origin.callable)
    row = {"model": name, "intent_ids": [], "about": asdict(about), "capabilities": asdict(capabilities)}
    with dataset.store.write() as connection:
        is_first = not runs_in(connection, dataset.id)
        adding = insert(runs).values(dataset_id=dataset.id, active=False, label_mark=0, turn_mark=0, **row)
        run_id: int = connection.execute(adding.returning(runs.c.id)).scalar_one()
        _store(dataset, connection, run_id, names, scored, edit_mark, mapping, file)
        if activate or is_first:
            make_active(connection, dataset.id, run_id)
        if access:
            allowances.allow(connection, origin, access)
    return run_id


def add_answers(
    dataset: Dataset,
    run: Run,
    names: Sequence[str],
    scored: Columns,
    edit_mark: int,
    *,
    mapping: Mapping[str, str] | None = None,
    file: FileRead | None = None,
) -> int:
    """Stores further answers, in place of any that those samples had, and counts how many had one."""
    with dataset.store.write() as connection:
        scored = only(scored, unchanged(connection, dataset.id, scored["turn_id"], edit_mark))
        own = delete(predictions).filter_by(run_id=run.id)
        gone = [own.where(_p.turn_id.in_(inlined(list(ids)))) for ids in parts(scored["turn_id"].tolist())]
        replaced = sum(connection.execute(deleting).rowcount for deleting in gone)
        _store(dataset, connection, run.id, names, scored, edit_mark, mapping or {}, file)
        if file:
            set_about(connection, run.id, analysed=None)
    return replaced


def map_names(dataset: Dataset, run: Run, mapping: Mapping[str, str]) -> None:
    """Has each of these names of the model mean that intent. One mapped to itself becomes an intent.

    One that is mapped to "" is again as it was before any mapping.
    """
    with dataset.store.write() as connection:
        _map(dataset, connection, run.id, mapping)


def restore_labelled(dataset: Dataset) -> None:
    """Makes an ordinary intent of each unknown name that has since become a label."""
    if not any(run.about.outside and run.brought_intents for run in all_runs(dataset)):
        return
    with dataset.store.write() as connection:
        for run in runs_in(connection, dataset.id):
            if run.about.outside and run.brought_intents:
                labels = select(turns.c.intent_id).distinct().filter_by(dataset_id=dataset.id)
                used = set(connection.scalars(labels.where(turns.c.intent_id.in_(run.brought_intents))))
                connection.execute(update(intents).where(intents.c.id.in_(used)).values(archived=None))
                set_about(connection, run.id, brought_intents=[id for id in run.brought_intents if id not in used])


def allow(dataset: Dataset, run: Run, origin: Origin, access: Access | None) -> None:
    """Lets this workspace call the run's model, which may have moved, or with no `access` forbids that."""
    assert run.about.outside
    with dataset.store.write() as connection:
        allowances.disallow(connection, run.about.outside)
        set_about(connection, run.id, outside=origin)
        if access:
            allowances.allow(connection, origin, access)


def access_of(dataset: Dataset, origin: Origin) -> Access | None:
    with dataset.store.read() as connection:
        return allowances.access_to(connection, origin)


def _store(
    dataset: Dataset,
    connection: Connection,
    run_id: int,
    names: Sequence[str],
    scored: Columns,
    edit_mark: int,
    mapping: Mapping[str, str],
    file: FileRead | None,
) -> None:
    _add_names(dataset, connection, run_id, list(dict.fromkeys([*names, *mapping])))
    _map(dataset, connection, run_id, mapping)
    row = run_row(connection, run_id)
    about, distinct = record_from(About, row.about), list(dict.fromkeys(row.intent_ids))
    outputs = {name: at for at, name in enumerate(about.outputs)}
    output = np.array([*(outputs[name] for name in names), -1])
    place = np.array([*(distinct.index(id) for id in row.intent_ids), -1])
    columns = {key: place[output[value]] if key.endswith("intent_id") else value for key, value in scored.items()}
    for key in {"intent_id", "alone_intent_id"} & scored.keys():
        columns[key.replace("intent_id", "output")] = output[scored[key]] + 1
    add_rows(dataset, connection, run_id, row.intent_ids, columns, edit_mark)
    if not np.isnan(scored["confidence"]).all():
        sure = replace(record_from(Capabilities, row.capabilities), confidence=True)
        connection.execute(update(runs).filter_by(id=run_id).values(capabilities=asdict(sure)))
    if file:
        set_about(connection, run_id, files=[*about.files, asdict(file)])


def _add_names(dataset: Dataset, connection: Connection, run_id: int, names: Sequence[str]) -> None:
    row = run_row(connection, run_id)
    outputs = record_from(About, row.about).outputs
    ids = _bring(dataset, connection, run_id, new := [name for name in names if name not in outputs])
    _set_intents(connection, run_id, [*row.intent_ids, *(ids[name] for name in new)])
    set_about(connection, run_id, outputs=[*outputs, *new])


def _bring(dataset: Dataset, connection: Connection, run_id: int, names: Sequence[str]) -> dict[str, int]:
    """Adds the names that the dataset lacks as archived intents, and gives all intents' ids by name.

    A dataset that has no intents yet takes the names as its own.
    """
    known = intent_ids_in(connection, dataset.id)
    brought = {run.id: run.brought_intents for run in runs_in(connection, dataset.id)}
    own = set(known.values()).difference(*brought.values())
    ids = ensure_intents(connection, dataset.id, names)
    if known:
        added = [ids[name] for name in names if name not in known]
        connection.execute(update(intents).where(intents.c.id.in_(added)).values(archived=True, digit=None))
    set_about(connection, run_id, brought_intents=sorted({*brought[run_id], *(ids[name] for name in names)} - own))
    return ids


def _map(dataset: Dataset, connection: Connection, run_id: int, mapping: Mapping[str, str]) -> None:
    if not mapping:
        return
    outputs = record_from(About, run_row(connection, run_id).about).outputs
    if strange := [name for name in mapping if name not in outputs]:
        raise InputError(
            "The model has given no answer {name!r}. Its names: {names}.", name=strange[0], names=listed(outputs)
        )
    _bring(dataset, connection, run_id, [name for name, intent in mapping.items() if not intent])
    known = ensure_intents(connection, dataset.id, kept := [name for name, intent in mapping.items() if name == intent])
    connection.execute(update(intents).where(intents.c.id.in_([known[name] for name in kept])).values(archived=None))
    row = run_row(connection, run_id)
    brought, ids = record_from(About, row.about).brought_intents or [], list(row.intent_ids)
    for name, intent in mapping.items():
        if intent and intent not in known:
            offered = (one for id, one in names_in(connection, dataset.id).items() if id not in brought)
            raise unknown_intent(dataset, intent, offered)
        ids[outputs.index(name)] = known[intent or name]
    if not (changed := {at + 1: id for at, id in enumerate(ids) if id != row.intent_ids[at]}):
        return
    own, answer = update(predictions).filter_by(run_id=run_id), case(changed, value=_p.output)
    fair = case((_p.fair_intent_id.is_not(None), answer))
    connection.execute(own.where(_p.output.in_(changed)).values(intent_id=answer, fair_intent_id=fair))
    alone = case(changed, value=_p.alone_output)
    connection.execute(own.where(_p.alone_output.in_(changed)).values(alone_intent_id=alone))
    former = [row.intent_ids[at - 1] for at in changed]
    connection.execute(own.where(_p.before_intent_id.in_(former)).values(before_intent_id=None))
    connection.execute(delete(failures).filter_by(run_id=run_id))
    _set_intents(connection, run_id, ids)
    withdraw(connection, dataset.id, set(brought) - set(ids))
    set_about(connection, run_id, brought_intents=[id for id in brought if id in ids], analysed=None, behaviour=None)


def _set_intents(connection: Connection, run_id: int, ids: list[int]) -> None:
    connection.execute(update(runs).filter_by(id=run_id).values(intent_ids=ids))
