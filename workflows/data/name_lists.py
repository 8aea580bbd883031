"""Shows, searches and edits a dataset's name lists, and shows the names that its labelled spans give."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from db.data import lexicons
from db.data.datasets import Dataset, checked_name
from db.data.lexicons import Change, lexicon_sizes
from db.models.runs import Run
from db.queries.scans import remembered
from db.queries.spans import slot_names
from db.workspace.migrating import backup_path
from gisnn.errors import InputError
from gisnn.formats.limits import NAME_CHARACTERS
from gisnn.messages import Message
from gisnn.recipes import RECIPES
from gisnn.text.searching import has_pinyin, sound_pattern, written_pattern
from workflows.data.transfer import read_lexicon

_NOT_IN_A_NAME = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


@dataclass(frozen=True)
class Name:
    """A Name is one entry of a list. One from labelled spans counts them, by what their text has in its place."""

    text: str
    heard: dict[str, int]  # the commonest first

    @property
    def spans(self) -> int:
        return sum(self.heard.values())


@dataclass(frozen=True)
class Found:
    """A Found is one page of the names that match a search."""

    names: list[Name]
    total: int  # on all pages
    page: int  # from 1


@dataclass(frozen=True)
class Replacement:
    """A Replacement is an uploaded list that lacks some of the names in the stored list of its title."""

    title: str
    names: list[str]
    lacking: list[str]


@remembered
def slot_sizes(dataset: Dataset) -> dict[str, int]:
    """Counts, for each slot, the different names that its spans in the training split give."""
    slots = slot_names(dataset)
    sizes = lexicons.span_name_sizes(dataset) if slots else {}
    return {slot: sizes.get(slot, 0) for slot in slots}


def find_listed(dataset: Dataset, title: str, search: str = "", *, page: int = 1, size: int | None = None) -> Found:
    """Gives a page of a list's names: those added last come first or, in a search, the shortest."""
    names = _matching(lexicons.listed_names(dataset, title), search)
    shown, page = _paged(sorted(names, key=len) if search.strip() else names, page, size)
    return Found([Name(name, {}) for name in shown], len(names), page)


def find_labelled(dataset: Dataset, slot: str, search: str = "", *, page: int = 1, size: int | None = None) -> Found:
    """Gives a page of the names in a slot's spans, the commonest first. Only the training split counts."""
    rows = sorted(lexicons.span_names(dataset, slot), key=lambda row: (-row[2], row[1]))
    counts: Counter[str] = Counter()
    for name, _, count in rows:
        counts[name] += count
    names = _matching([name for name, _ in counts.most_common()], search)
    shown, page = _paged(names, page, size)
    heard: dict[str, dict[str, int]] = {name: {} for name in shown}
    for name, text, count in rows:
        if name in heard:
            heard[name][text] = count
    return Found([Name(*one) for one in heard.items()], len(names), page)


def change_list(dataset: Dataset, title: str, *, add: Iterable[str] = (), remove: Collection[str] = ()) -> Change:
    """Adds and removes names, all or nothing. Adding to a title that the dataset lacks starts a list."""
    names = [_checked(name) for name in map(str.strip, add) if name]
    if not names and not remove:
        raise InputError("Give at least one name.")
    return lexicons.change_lexicon(dataset, checked_name(title, Message("A name list")), add=names, remove=remove)


def undo(dataset: Dataset, change: Change) -> Change:
    """Takes back one change, and leaves what anybody has changed since."""
    return lexicons.change_lexicon(dataset, change.title, add=change.removed, remove=change.added)


def upload(dataset: Dataset, data: bytes, file_name: str) -> Change | Replacement:
    """Takes a file as the list of its name. If that would remove names, nothing changes until `accept` is called."""
    title, names = read_lexicon(data, file_name)
    given = set(map(_checked, names))
    if lacking := [name for name in lexicons.listed_names(dataset, title) if name not in given]:
        return Replacement(title, names, lacking)
    return lexicons.change_lexicon(dataset, title, add=names)


def accept(dataset: Dataset, uploaded: Replacement, *, replace: bool) -> Change:
    """Adds the file's names. To `replace` also removes the `lacking` ones, but none that were added since."""
    remove = uploaded.lacking if replace else []
    return lexicons.change_lexicon(dataset, uploaded.title, add=uploaded.names, remove=remove)


def remove_list(dataset: Dataset, title: str) -> None:
    require_list(dataset, title)
    lexicons.save_lexicons(dataset, {title: []})


def require_list(dataset: Dataset, title: str) -> None:
    if title not in lexicon_sizes(dataset):
        raise InputError("The dataset {name!r} has no name list {title!r}.", name=dataset.name, title=title)


def list_file(dataset: Dataset, title: str) -> bytes:
    """Gives a list as UTF-8 text with a name a line, which can be uploaded again."""
    dataset.store.require("admin")
    require_list(dataset, title)
    return "\n".join([*lexicons.listed_names(dataset, title), ""]).encode()


def back_up_replaced(dataset: Dataset, lists: dict[str, list[str]]) -> dict[str, Path]:
    """Writes each stored list that would lose names to these into the backups, and gives the files by title."""
    files = {}
    for title, names in lists.items():
        if set(lexicons.listed_names(dataset, title)) - set(names):
            files[title] = backup_path(dataset.store.backend, "name-list").with_suffix(".txt")
            files[title].touch(0o600)  # it may hold people's contacts
            files[title].write_bytes(list_file(dataset, title))
    return files


@remembered
def lists_changed_since(dataset: Dataset, run: Run) -> bool:
    """Says whether the lists are known to have changed since a run that uses lists was trained here."""
    if run.about.imported or run.model not in RECIPES or "names" not in RECIPES[run.model].grams:
        return False
    if run.about.lexicon_digest is None:  # An older run recorded only the titles.
        return set(run.about.lexicons) != set(lexicon_sizes(dataset))
    return run.about.lexicon_digest != lexicons.digest_of(lexicons.read_lexicons(dataset))


def _checked(name: str) -> str:
    if len(name) > NAME_CHARACTERS or _NOT_IN_A_NAME.search(name):
        raise InputError(
            "A name is one line of at most {most} characters, without control characters, and {name!r} is not. "
            "Nothing was changed.",
            most=NAME_CHARACTERS,
            name=name[:40],
        )
    return name


def _paged(names: list[str], page: int, size: int | None) -> tuple[list[str], int]:
    """Gives that page of the names or the nearest one, and its number. Without a `size` there is one page."""
    size = size or len(names) or 1
    page = max(min(page, -(-len(names) // size)), 1)
    return names[(page - 1) * size : page * size], page


def _matching(names: list[str], search: str) -> list[str]:
    """Keeps the names that have the search in them, in any case, or as toneless pinyin."""
    if not (search := search.strip()):
        return names
    if len(search) > NAME_CHARACTERS:
        raise InputError(
            "A search may have {most:,} characters, not {count:,}.", most=NAME_CHARACTERS, count=len(search)
        )
    pattern = sound_pattern(search) if has_pinyin(search) else written_pattern(search)
    return list(filter(re.compile(pattern).search, names))
