"""Stores a discovery in place of the last one, and keeps what people have dismissed out of it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, exists, insert, select, update

from db.data.datasets import Dataset
from db.discovery.records import Kind, Source, is_accepted, is_dismissed, is_open
from db.models.edits import unchanged
from db.schema.discovery import discoveries, group_samples, groups

_LEAST = 3  # samples that a group must keep once the dismissed ones are taken out
_COLUMNS = ("group_id", "turn_id", "place", "typical", "edge", "by_history", "joined")


@dataclass(frozen=True)
class Found:
    """A Found is a group that has yet to be stored. Its samples are given by turn id."""

    phrases: tuple[str, ...]
    kind: Kind
    nearest: int | None
    labelled_alike: int
    expected_alike: float
    samples: list[int]  # the most typical first
    tests: list[int]
    typical: set[int]
    edge: set[int]
    by_history: set[int]

    def without(self, turn_ids: Any) -> "Found":
        samples, tests = ([id for id in ids if id not in turn_ids] for ids in (self.samples, self.tests))
        return replace(self, samples=samples, tests=tests)


def save_discovery(dataset: Dataset, found: Sequence[Found], source: Source, *, limit: int) -> None:
    """Replaces the open groups by at most `limit` of those found, which come the likeliest first.

    A group that is mostly an earlier open one keeps its id, so a page that shows it goes on working. One that is a
    dismissed group again joins that instead. Samples that were mended or deleted during the discovery are left out.
    """
    with dataset.store.write("annotator") as connection:
        ids = [id for one in found for id in (*one.samples, *one.tests)]
        kept = unchanged(connection, dataset.id, ids, source.edit_mark)
        changed = {id for id, is_kept in zip(ids, kept, strict=True) if not is_kept}
        fresh = _without_dismissed(connection, dataset, [one.without(changed) for one in found])[:limit]
        earlier = _owners(connection, dataset, is_open)
        sizes, own = Counter(earlier.values()), groups.c.dataset_id == dataset.id
        replaced = set(connection.scalars(select(groups.c.id).where(own, is_open)))
        connection.execute(delete(group_samples).where(group_samples.c.group_id.in_(replaced)))
        for place, one in enumerate(fresh):
            row = {name: getattr(one, name) for name in ("kind", "nearest", "labelled_alike", "expected_alike")}
            row |= {"phrases": list(one.phrases), "place": place, "label_mark": source.label_mark}
            same, shared = _most_shared(one, earlier)
            if same in replaced and 2 * shared >= max(sizes[same], len(one.samples) + len(one.tests)):
                replaced.remove(same)
                connection.execute(update(groups).filter_by(id=same).values(row))
            else:
                added = insert(groups).values(dataset_id=dataset.id, **row).returning(groups.c.id)
                same = connection.execute(added).scalar_one()
            _add_samples(connection, dataset, same, one)
        emptied = is_accepted & ~exists().where(group_samples.c.group_id == groups.c.id)
        connection.execute(delete(groups).where(own, groups.c.id.in_(replaced) | emptied))
        connection.execute(delete(discoveries).filter_by(dataset_id=dataset.id))
        connection.execute(insert(discoveries).values(dataset_id=dataset.id, made_from=asdict(source)))


def _without_dismissed(connection: Connection, dataset: Dataset, found: Sequence[Found]) -> list[Found]:
    """Gives the groups that nobody has dismissed, and adds the samples of the others to the dismissed ones.

    Only the samples that a person saw dismissed decide that, so a dismissed group does not spread week by week.
    """
    query = select(groups.c.id, groups.c.phrases).where(groups.c.dataset_id == dataset.id, is_dismissed)
    phrases = dict(connection.execute(query.order_by(groups.c.id)).all())
    connection.execute(delete(group_samples).where(group_samples.c.group_id.in_(phrases), group_samples.c.joined))
    dismissed = _owners(connection, dataset, is_dismissed)
    sizes, fresh, joining = Counter(dismissed.values()), [], defaultdict(list)
    for one in found:
        rest, (same, shared) = one.without(dismissed), _most_shared(one, dismissed)
        if shared and (3 * len(rest.samples) <= 2 * len(one.samples) or 2 * shared >= sizes[same]):
            joining[same].append(rest)
        elif namesake := next((id for id, theirs in phrases.items() if _named_alike(one.phrases, theirs)), None):
            joining[namesake].append(rest)
        elif len(rest.samples) >= _LEAST:
            fresh.append(rest)
    for id, parts in joining.items():
        for at, part in enumerate(parts):
            first = 10**6 * (at + 1)  # so that they are listed after the group's own
            _add_samples(connection, dataset, id, replace(part, typical=set() if sizes[id] else part.typical), first)
    return fresh


def _named_alike(own: Sequence[str], other: Sequence[str]) -> bool:
    """Says whether a person would take two groups for one by their names."""
    return bool(own) and (own[0] in other[:1] or len(set(own) & set(other)) > 1)


def _owners(connection: Connection, dataset: Dataset, state: ColumnElement[bool]) -> dict[int, int]:
    """Gives the group of each sample, by turn id, among the groups in that state."""
    query = select(group_samples.c.turn_id, groups.c.id).join_from(groups, group_samples)
    return dict(connection.execute(query.where(groups.c.dataset_id == dataset.id, state)).all())


def _most_shared(found: Found, owners: Mapping[int, int]) -> tuple[int, int]:
    """Gives the stored group that has the most of these samples and how many it has, or two zeros."""
    shared = Counter(owners[id] for id in (*found.samples, *found.tests) if id in owners)
    return next(iter(shared.most_common(1)), (0, 0))


def _add_samples(connection: Connection, dataset: Dataset, group_id: int, found: Found, first: int = 0) -> None:
    """Stores the samples from the place `first` on. Any that do not begin at 0 have joined a dismissed group."""
    rows = [
        (group_id, id, place, id in found.typical, id in found.edge, id in found.by_history, first > 0)
        for place, id in enumerate([*found.samples, *found.tests], first)
    ]
    dataset.store.backend.insert_rows(connection, group_samples, _COLUMNS, rows)
