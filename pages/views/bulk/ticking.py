"""Lets people tick the rows of a list. The browser keeps the ticks, so a tick asks nothing of the server."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import streamlit as st

from drawing.templating import render
from pages.views import markup
from pages.views.session import Context
from workflows.labelling.exchange import outbox_name

_SPENT = "spent-ticks"


@dataclass(frozen=True)
class Ticks:
    everything: bool  # if so, `ids` are the rows that were unticked
    ids: frozenset[int] = frozenset()
    serial: str = ""  # the browser's name for this selection

    def among(self, listed: Iterable[int]) -> list[int]:
        """Gives those of the list's ids that are ticked, in their order."""
        return [id for id in listed if (id in self.ids) != self.everything]


@dataclass(frozen=True)
class Action:
    """An Action is a button of the bar, which acts on the ticked rows."""

    title: str
    act: Callable[[Ticks], None]
    most: int  # with more ticks than this it is disabled, and `too_many` says why
    too_many: str


@contextmanager
def ticking(
    name: str,
    total: int,
    *,
    key: str,
    members: Sequence[int] | None = None,
    sizes: Mapping[int, int] | None = None,
    actions: Sequence[Action] = (),
    everything: bool = False,
) -> Iterator[Ticks]:
    """Draws the bar of a list that is drawn within. Each row has the `tick` of bulk/parts.html.

    Ticks outlast paging and a reload, and belong to the list's `name`: under another name it starts afresh, with
    `everything` ticked or nothing. `total` counts the rows that can be ticked, on all pages. Given their ids in order
    as `members`, a range can span pages, and a row that leaves the list loses its tick. A row that stands for
    several samples has their number in `sizes`, and `total` then counts samples.

    With `actions`, the server hears of the ticks only when one is pressed. Without, each change is reported and runs
    the page or fragment again, and this gives the ticks as they stand.
    """
    widget = f"ticks-{key}"

    def acted() -> None:
        if ticks := _read(sent := st.session_state[widget].get("acted"), name):
            actions[int(sent["action"])].act(ticks)

    reported = current_ticks(name, key=key, everything=everything)
    data = {"key": key, "name": name, "total": total, "members": members, "everything": everything}
    data |= {"live": not actions, "reported": reported.serial, "spent": st.session_state.get(_SPENT)}
    data["sizes"] = {str(id): size for id, size in (sizes or {}).items()}
    data["html"] = str(render("bulk/bar", total=total, actions=actions))
    with st.container(key=f"ticking-{key}", gap="xsmall"):
        markup.component("ticks")(data=data, key=widget, on_acted_change=acted, on_ticks_change=lambda: None)
        yield reported


def current_ticks(name: str, *, key: str, everything: bool = False) -> Ticks:
    """Gives the ticks as the browser last reported them, for a callback or for what is drawn above the list."""
    return _read((st.session_state.get(f"ticks-{key}") or {}).get("ticks"), name) or Ticks(everything)


def list_name(context: Context, *parts: object) -> str:
    """Names the list that the parts describe. It differs by workspace, dataset and account, and after a restore."""
    visitor = context.dataset.store.visitor
    described = repr((outbox_name(context.dataset), visitor and visitor.edition, *parts))
    return blake2b(described.encode(), digest_size=8).hexdigest()


def clear(ticks: Ticks) -> None:
    """Has the browser drop these ticks, once they have been acted on."""
    st.session_state[_SPENT] = ticks.serial


def _read(sent: Any, name: str) -> Ticks | None:
    """Reads what the browser sent, unless that was about another list or has been cleared."""
    if not sent or sent["name"] != name or sent["serial"] == st.session_state.get(_SPENT):
        return None
    return Ticks(bool(sent["everything"]), frozenset(map(int, sent["ids"])), sent["serial"])
