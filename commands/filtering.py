"""Defines the options that narrow a command's samples by their text and their metadata."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

from typer import Option

from db.data.datasets import Dataset
from db.queries.filtering import Filter
from db.search.groups import offer_of
from db.search.survey import keys_of
from gisnn.data.metadata import is_range
from gisnn.errors import InputError

Regex = Annotated[bool, Option("--regex", help="--text is a regular expression.")]
Pinyin = Annotated[bool, Option("--pinyin", help="--text also finds Chinese that sounds the same.")]
CurrentTurn = Annotated[bool, Option("--current-turn", help="--text must be in the sample itself.")]
Meta = Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Only samples with this metadata.")]
MetaRange = Annotated[
    list[str] | None,
    Option(metavar="KEY=LOW..HIGH", help="Only samples within these days or numbers. One end may be left out."),
]
MetaMissing = Annotated[list[str] | None, Option(metavar="KEY", help="Only samples without a value for this key.")]


def by_text(filter: Filter, *, regex: bool, pinyin: bool, current_turn: bool) -> Filter:
    """Gives the filter with these ways of searching for its text."""
    if (regex or pinyin or current_turn) and not filter.text:
        raise InputError("--regex, --pinyin and --current-turn say how to search for --text. Give that too.")
    if regex and pinyin:
        raise InputError("A search is by --regex or by --pinyin, not both.")
    return replace(filter, regex=regex, pinyin=pinyin, current_turn=current_turn)


def by_metadata(dataset: Dataset, filter: Filter, values: Meta, ranges: MetaRange, missing: MetaMissing) -> Filter:
    """Gives the filter narrowed by those three options. A key that the dataset lacks is refused."""
    return replace(
        filter,
        meta=tuple(part for given in values or () for part in _pair(dataset, given, "--meta takes KEY=VALUE")),
        meta_range=tuple(part for given in ranges or () for part in _range(dataset, given)),
        meta_missing=tuple(known_key(dataset, key) for key in missing or ()),
    )


def known_key(dataset: Dataset, key: str) -> str:
    if offer_of(dataset, key).distinct:
        return key
    keys = keys_of(dataset)
    if key in keys.nested:
        raise InputError(f"The metadata key {key!r} holds lists or nested values, which cannot be filtered.")
    advice = f"Choose from: {', '.join(map(repr, keys.plain))}." if keys.plain else "The dataset has none."
    raise InputError(f"There is no metadata key {key!r}. {advice}")


def _pair(dataset: Dataset, given: str, usage: str) -> tuple[str, str]:
    """Cuts at the first = that ends a key, since a key and a value may have one too."""
    if not (cuts := [(given[:at], given[at + 1 :]) for at, mark in enumerate(given) if mark == "="]):
        raise InputError(f"{usage}, not {given!r}.")
    key, value = next((cut for cut in cuts if offer_of(dataset, cut[0]).distinct), cuts[0])
    return known_key(dataset, key), value


def _range(dataset: Dataset, given: str) -> Iterator[str]:
    usage = "--meta-range takes days or numbers, as in time=2026-03-01..2026-03-07 or score=..0.5"
    key, ends = _pair(dataset, given, usage)
    low, dots, high = ends.partition("..")
    if not dots or not is_range(low, high):
        raise InputError(f"{usage}, not {given!r}.")
    yield from (key, low, high)
