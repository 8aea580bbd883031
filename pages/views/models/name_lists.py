"""Draws the name lists: the given ones, which admins edit, and the names that labelled spans give each slot."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from math import ceil
from urllib.parse import urlencode

import streamlit as st

from db.data.datasets import Dataset
from db.queries.scans import remembered
from drawing.language import _, ngettext
from drawing.templating import render
from gisnn.errors import InputError
from gisnn.formats.limits import NAME_CHARACTERS
from pages.views import address
from pages.views.markup import Tone, confirm_button, download_button, notice, once_button, picker
from pages.views.models.uploads import file_drop
from pages.views.session import Context
from workflows.data import name_lists
from workflows.data.name_lists import Change, Found, Name, Replacement, lexicon_sizes, slot_sizes

_PAGE = 48
_EXAMPLES = 5
_find_listed, _find_labelled = remembered(name_lists.find_listed), remembered(name_lists.find_labelled)


@dataclass
class _Editing:
    """An _Editing holds what one visitor has done to one dataset's lists. It lasts until the page is reloaded."""

    dataset: Dataset
    changes: list[Change] = field(default_factory=list)  # that can be undone, the latest last
    uploads: dict[str, Replacement] = field(default_factory=dict)  # that wait for an answer, by title
    notices: list[tuple[str | InputError, Tone]] = field(default_factory=list)
    forms: int = 0  # rises when a form has been taken, so that it closes and starts empty

    def apply(self, work: Callable[..., Change | Replacement], *arguments: object, **options: object) -> None:
        """Changes a list. Bad input is reported beside the lists, since the top of the page is out of view."""
        try:
            self.record(work(self.dataset, *arguments, **options))
        except InputError as error:
            self.notices.append((error, "error"))

    def record(self, done: Change | Replacement) -> None:
        """Keeps a change so that it can be undone, or an upload so that it is asked about, and opens its list."""
        self.forms += 1
        if isinstance(done, Replacement):
            self.uploads[done.title] = done
        elif done.added or done.removed:
            self.changes.append(done)
        else:
            self.notices.append((_("The list “{title}” was like that already.", title=done.title), "info"))
        if isinstance(done, Replacement) or done.added:
            _open(f"list:{done.title}")

    def undo(self) -> None:
        name_lists.undo(self.dataset, self.changes[-1])
        if (title := self.changes.pop().title) != st.query_params.get("list"):
            _open(f"list:{title}")

    def answer(self, uploaded: Replacement, replace: bool | None) -> None:
        self.uploads.pop(uploaded.title, None)
        if replace is not None:
            self.apply(name_lists.accept, uploaded, replace=replace)

    def remove_list(self, title: str) -> None:
        name_lists.remove_list(self.dataset, title)
        self.changes = [change for change in self.changes if change.title != title]
        _open("")


def has_names(context: Context) -> bool:
    return bool(lexicon_sizes(context.dataset) or slot_sizes(context.dataset))


def empty_card(context: Context) -> None:
    """Offers an admin the ways to start the dataset's first list."""
    editing = _editing(context)
    _heading(context, editing)
    _uploader(editing)
    _questions(editing)
    _outcome(editing)


def card(context: Context) -> None:
    editing, lists, slots = _editing(context), lexicon_sizes(context.dataset), slot_sizes(context.dataset)
    slot = address.one("slot", slots, None if lists else next(iter(slots), None))
    title = None if slot else address.one("list", lists, next(iter(lists), None))
    _heading(context, editing)
    left, right = st.columns([1, 3], gap="medium")
    with left:
        picker(render("models/name_lists", lists=lists, slots=slots, title=title, slot=slot), _open, key="name-lists")
        if context.may("admin"):
            _uploader(editing)
    with right:
        with st.container():  # It is always there, so that what follows keeps its place.
            _questions(editing)
        if title:
            _given_list(context, editing, title, lists[title])
        elif slot:
            _slot_list(context, slot, slots[slot])
        _outcome(editing)


def _editing(context: Context) -> _Editing:
    editing = st.session_state.setdefault(f"name-editing-{context.dataset.id}", _Editing(context.dataset))
    editing.dataset = context.dataset  # Its store is bound to the visitor as they are now.
    return editing


def _open(picked: str) -> None:
    """Opens `list:TITLE` or `slot:NAME` at its first page, without a search."""
    kind, _colon, name = picked.partition(":")
    for part in ("list", "slot", "name", "name_page"):
        address.put(part, name if part == kind else None)


def _key(title: str) -> str:
    """Gives a part of a widget's key, so that a click meant for one list never reaches another."""
    return sha256(title.encode()).hexdigest()[:16]


def _heading(context: Context, editing: _Editing) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(_("Name lists"), anchor=False)
        if context.may("admin"):
            _names_form(editing, None)
    notice(_("Songs, contacts or places, a name a line. The default model uses them from its next training."), "quiet")


def _uploader(editing: _Editing) -> None:
    file_drop(_("Add name lists"), partial(editing.apply, name_lists.upload), name="lexicon-files", several=True)


def _names_form(editing: _Editing, title: str | None) -> None:
    """Shows a button with a form for names to add to the list or, without a `title`, to start one with."""
    key = f"names-form-{_key(title or '')}-{editing.forms}"

    def add() -> None:
        typed = st.session_state[f"{key}-names"].splitlines()
        try:
            change = name_lists.change_list(editing.dataset, title or st.session_state[f"{key}-title"], add=typed)
        except InputError as error:  # The form stays open, with what was typed.
            st.session_state[f"{key}-error"] = error
        else:
            editing.record(change)

    label = _("Add names") if title else _("New list")
    with st.popover(label, icon=":material/add:", key=key), st.form(f"{key}-form", border=False, width=320):
        if not title:
            st.text_input(_("Title"), max_chars=NAME_CHARACTERS, key=f"{key}-title")
        st.text_area(_("Names, one a line"), height=170, key=f"{key}-names")
        with st.container():
            if error := st.session_state.pop(f"{key}-error", None):
                notice(error, "error")
        st.form_submit_button(_("Add") if title else _("Start the list"), type="primary", on_click=add)


def _given_list(context: Context, editing: _Editing, title: str, size: int) -> None:
    dataset, admin = context.dataset, context.may("admin")
    with st.container(horizontal=True, vertical_alignment="center"):
        heading = ngettext("{title}: {count:,} name", "{title}: {count:,} names", size, title=title)
        st.html(render("models/list_heading", heading=heading))
        if admin:
            file = partial(name_lists.list_file, dataset, title)
            download_button(_("Download"), file, f"{title}.txt", type="tertiary", key=f"download-{_key(title)}")
            confirm_button(
                _("Remove"),
                _("Remove the name list “{title}”? Runs that were trained with it keep it.", title=title),
                partial(editing.remove_list, title),
                key=f"remove-{_key(title)}",
                confirm=_("Remove the list"),
                type="tertiary",
            )
    with st.container(horizontal=True, vertical_alignment="center"):
        search = _search_box()
        if admin:
            _names_form(editing, title)
    found = _find_listed(dataset, title, search, page=address.number("name_page", 1), size=_PAGE)
    names = render("models/names", found=found, search=search, editable=admin, link=None)
    picker(names, lambda name: editing.apply(name_lists.change_list, title, remove=[name]), key=f"names-{_key(title)}")
    _pager(found, search)


def _slot_list(context: Context, slot: str, size: int) -> None:
    def link(name: Name) -> str:
        text = name.text if name.text in name.heard else next(iter(name.heard))
        return "explore?" + urlencode({"dataset": context.dataset.name, "split": "train", "text": text})

    heading = ngettext("{title}: {count:,} name", "{title}: {count:,} names", size, title=slot)
    st.html(render("models/list_heading", heading=heading))
    notice(_("These come from the training split's spans. To change one, open its samples and label them."), "quiet")
    search = _search_box()
    found = _find_labelled(context.dataset, slot, search, page=address.number("name_page", 1), size=_PAGE)
    st.html(render("models/names", found=found, search=search, editable=False, link=link))
    _pager(found, search)


def _search_box() -> str:
    search, label = st.query_params.get("name", "").strip()[:NAME_CHARACTERS], _("Search by text or pinyin")
    bound = address.bound("name", search, "", clears=["name_page"])
    st.text_input(label, placeholder=label, icon=":material/search:", label_visibility="collapsed", **bound)
    return search


def _pager(found: Found, search: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if search and found.total:
            notice(ngettext("{count:,} name matches.", "{count:,} names match.", found.total), "quiet")
        if found.total > _PAGE:
            st.pagination(ceil(found.total / _PAGE), max_visible_pages=5, **address.bound("name_page", found.page, 1))


def _questions(editing: _Editing) -> None:
    """Asks what to do with each upload that would remove names from a list."""
    for title, uploaded in editing.uploads.items():
        question = ngettext(
            "The file lacks {count:,} name that the list “{title}” has: {names}",
            "The file lacks {count:,} names that the list “{title}” has: {names}",
            len(uploaded.lacking),
            title=title,
            names=_some(uploaded.lacking),
        )
        notice(question, "warning")
        answer, key = partial(partial, editing.answer, uploaded), _key(title)
        with st.container(horizontal=True):
            once_button(_("Add the file's names to the list"), answer(False), key=f"merge-{key}", type="primary")
            once_button(_("Replace the list"), answer(True), key=f"replace-{key}")
            once_button(_("Cancel"), answer(None), key=f"cancel-{key}", type="tertiary")


def _outcome(editing: _Editing) -> None:
    """Says what went wrong and what was last changed, and offers to undo that."""
    if not (editing.notices or editing.changes):
        return
    with st.container(key="name-list-outcome"):  # name_lists.css keeps it in view.
        while editing.notices:
            notice(*editing.notices.pop(0))
        if editing.changes:
            with st.container(horizontal=True, vertical_alignment="center"):
                notice(_described(editing.changes[-1]), "success")
                once_button(_("Undo"), editing.undo, key=f"undo-names-{editing.forms}", icon=":material/undo:")


def _described(change: Change) -> str:
    title, added, removed = change.title, change.added, change.removed
    if added and removed:
        return _(
            "“{title}”: {added:,} added and {removed:,} removed.", title=title, added=len(added), removed=len(removed)
        )
    values = {"title": title, "names": _some(added or removed)}
    if added:
        return ngettext(
            "Added {count:,} name to “{title}”: {names}",
            "Added {count:,} names to “{title}”: {names}",
            len(added),
            **values,
        )
    return ngettext(
        "Removed {count:,} name from “{title}”: {names}",
        "Removed {count:,} names from “{title}”: {names}",
        len(removed),
        **values,
    )


def _some(names: list[str]) -> str:
    return " · ".join([name[:40] for name in names[:_EXAMPLES]] + ["…"] * (len(names) > _EXAMPLES))
