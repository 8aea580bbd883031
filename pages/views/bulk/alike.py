"""Leads to the list of the samples that are most like some examples, and says what that list was made from."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from db.queries.samples import Sample
from drawing.language import _, ngettext
from drawing.templating import render
from gisnn.messages import shortened
from pages.views import address
from pages.views.explore import filters
from pages.views.markup import notice, picker
from pages.views.session import link
from workflows.labelling.alike import MAX_LISTED, Alike

_LIKE = "like"
_NAMED = 6


def examples_in_address() -> tuple[int, ...]:
    return address.numbers(_LIKE)


def alike_link(sample: Sample) -> None:
    link("explore", _("More like this"), icon=None, **_query([sample.turn_id]))


def go_to_alike(turn_ids: Iterable[int]) -> None:
    kept = {name: st.query_params[name] for name in ("dataset", "run") if name in st.query_params}
    st.switch_page("pages/explore.py", query_params=kept | _query(turn_ids))


def _query(turn_ids: Iterable[int]) -> dict[str, Any]:
    """Gives the list's address. The filter that found the examples goes, but one that narrows such a list stays."""
    return (filters.as_query() if examples_in_address() else {}) | {_LIKE: list(map(str, turn_ids))}


def example_chips(alike: Alike) -> None:
    """Names the examples. Each has a cross that takes it off, and the last cross takes off all that are not named."""

    def drop(picked: str) -> None:
        left = [id for id in alike.examples if str(id) not in picked.split(",")]
        filters.go_to(urlencode({_LIKE: left}, doseq=True), (), _LIKE)

    named, rest = list(alike.examples)[:_NAMED], list(alike.examples)[_NAMED:]
    parts = {str(id): _("Like “{text}”", text=shortened(alike.examples[id])) for id in named}
    if rest:
        parts[",".join(map(str, rest))] = ngettext("{count:,} more example", "{count:,} more examples", len(rest))
    if not parts:
        parts["none"] = _("Like a sample that has been deleted")
    picker(render("samples/filter", parts=parts, fixed=False), drop, key="examples")


def search_remark(alike: Alike) -> None:
    if not alike.examples:
        return
    said = [_("The most alike come first, by their words and the turn before.")]
    if alike.encoder:
        said = [
            _(
                "The most alike come first, by their words, their meaning to {encoder}, and the turn before.",
                encoder=alike.encoder,
            )
        ]
    if alike.unencoded:
        said.append(
            _("Samples that it has yet to read, which go by their words alone: {count:,}.", count=alike.unencoded)
        )
    if len(alike.likeness) == MAX_LISTED:
        said.append(_("The list ends after {count:,}.", count=MAX_LISTED))
    if alike.searched < alike.matching:
        counts = {"searched": alike.searched, "matching": alike.matching}
        said.append(
            _(
                "Only the newest {searched:,} of {matching:,} samples were searched. A filter can reach others.",
                **counts,
            )
        )
    notice(" ".join(said), "quiet")
