"""Draws the Intents section: the table of a dataset's intents and topics, and the forms that change them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from db.data.datasets import DIGITS, MAX_NAME, Dataset, display_names
from db.queries.counts import label_counts
from drawing.intents import IntentStyles
from drawing.language import LANGUAGES, _, ngettext, pgettext
from drawing.templating import render
from gisnn.data.topics import default_topic
from gisnn.errors import InputError
from pages.views import address
from pages.views.label.slots import slots_part
from pages.views.markup import choice_key, confirm_button, notice, notice_next, once_button, picker, reported
from pages.views.session import Context
from workflows.data import intents
from workflows.data.intents import MAX_DESCRIPTION, ChangedMeanwhile, Intent


def intents_tab(context: Context) -> None:
    dataset, colours = context.dataset, context.colours
    known, counts = intents.all_intents(dataset), label_counts(dataset)
    known.sort(key=lambda intent: (intent.archived, intent.name.casefold()))
    shared = {name: [one for one in known if one.topic == name] for name in _shared_topics(colours)}
    alone = [intent for intent in known if intent.topic not in shared]
    listed = [intent for members in (*shared.values(), alone) for intent in members]
    chosen = next((intent for intent in listed if intent.id == address.number("intent")), next(iter(listed), None))
    topic = address.one("of-topic", shared)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        _adding(dataset)
        if not chosen:
            notice(_("There are no intents yet. Add them here, or as you label."))
            slots_part(context)
            return
        opened = f"topic:{topic}" if topic else f"intent:{chosen.id}"
        table = render("labelling/intents", shared=shared, alone=alone, counts=counts, open=opened, colours=colours)
        picker(table, lambda picked: _open(*picked.split(":", 1)), key="intents")
        slots_part(context)
    with right, st.container(border=True):
        if not context.may("admin"):
            notice(_("An admin renames, merges and archives intents."), "quiet")
        elif topic:
            _editing_topic(dataset, topic, colours)
        else:
            _editing(dataset, chosen, colours)
            _merging(dataset, chosen, [other for other in known if other != chosen], counts.get(chosen.id, 0), colours)
            _archiving(dataset, chosen)


def _shared_topics(colours: IntentStyles) -> list[str]:
    return sorted((topic for topic, members in colours.members.items() if len(members) > 1), key=str.casefold)


def _open(kind: str, value: str | int) -> None:
    address.put("intent", value if kind == "intent" else None)
    address.put("of-topic", value if kind == "topic" else None)
    address.put("into", None)


class _Form:
    """A _Form holds the fields about one thing. It saves those that were edited, and says what it showed in them.

    A field starts again when its stored value changes. What was typed stays if saving is refused.
    """

    def __init__(self, subject: str, shown: Mapping[str, Any]) -> None:
        self.shown, self._draft = shown, f"draft-{subject}"
        self.keys = {field: f"{subject}-{field}-{value!r}" for field, value in shown.items()}
        self.initial = {**shown, **st.session_state.pop(self._draft, {})}

    def text(self, field: str) -> dict[str, Any]:
        """Gives the arguments that tie a text box to a field."""
        return {"key": self.keys[field], "value": self.initial[field]}

    def choice(self, field: str, options: list[Any]) -> dict[str, Any]:
        """Gives the arguments that tie a select box to a field."""
        options = list(dict.fromkeys([*options, self.initial[field]]))
        return {"key": self.keys[field], "options": options, "index": options.index(self.initial[field])}

    def save_button(self, save: Callable[[dict[str, Any]], None], stored: Callable[[], Mapping[str, Any]]) -> None:
        """Draws the button. `save` is given the edited fields, and `stored` gives every field's present value."""

        def clicked() -> None:
            typed = {field: st.session_state.get(key, self.shown[field]) for field, key in self.keys.items()}
            edited = {field: value for field, value in typed.items() if value != self.shown[field]}
            try:
                save(edited)
            except ChangedMeanwhile as error:
                st.session_state[self._draft] = edited
                theirs = [str(value or "–") for field, value in stored().items() if field in edited]
                notice_next(error, "error")
                notice_next(_("They saved: {values}", values=" · ".join(theirs)), "quiet")
            except InputError as error:
                notice_next(error, "error")
            else:
                st.toast(pgettext("label", "Saved"), icon=":material/check:")

        st.form_submit_button(_("Save changes"), type="primary", on_click=clicked)

    def display_names(self, name: str) -> None:
        with st.container(horizontal=True, wrap=False):
            for language, title in LANGUAGES.items():
                label = _("Shown in {language}", language=title)
                st.text_input(label, max_chars=MAX_NAME, placeholder=name, **self.text(language))


def _by_language(names: Mapping[str, str]) -> dict[str, str]:
    return {language: names.get(language, "") for language in LANGUAGES}


def _adding(dataset: Dataset) -> None:
    def add() -> None:
        if name := st.session_state["new-intent"]:  # a second click finds the field emptied by the first
            _open("intent", intents.add(dataset, name, st.session_state["new-description"]))
            st.session_state.update({"new-intent": "", "new-description": ""})

    with st.form("add-intent", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(_("New intent"), key="new-intent", width=200)
        st.text_input(_("What it covers"), key="new-description")
        st.form_submit_button(_("Add"), icon=":material/add:", on_click=reported(add))


def _editing(dataset: Dataset, intent: Intent, colours: IntentStyles) -> None:
    def fields(one: Intent) -> dict[str, Any]:
        own = {field: getattr(one, field) for field in ("name", "digit", "topic", "description")}
        return own | _by_language(one.display_names)

    def stored() -> dict[str, Any]:
        return fields(next(one for one in intents.all_intents(dataset) if one.id == intent.id))

    def save(edited: dict[str, Any]) -> None:
        changes = {field: value for field, value in edited.items() if field not in LANGUAGES}
        changes["display_names"] = {field: value for field, value in edited.items() if field in LANGUAGES}
        _open("intent", intent.id)  # it stays open, though its new name may put it elsewhere in the table
        intents.edit(dataset, intent.id, changes, seen=vars(intent))

    form = _Form(f"intent-{intent.id}", fields(intent))
    with st.form("edit-intent", border=False):
        with st.container(horizontal=True, wrap=False):
            st.text_input(pgettext("intent", "Name"), max_chars=MAX_NAME, **form.text("name"))
            st.selectbox(
                _("Key"),
                format_func=lambda digit: "–" if digit is None else str(digit),
                placeholder="–",
                disabled=intent.archived,
                width=90,
                **form.choice("digit", [*DIGITS, None]),
            )
        form.display_names(intent.name)
        st.selectbox(
            _("Topic"),
            accept_new_options=True,
            help=_(
                "A turn that stays in the topic of the turn before is a follow-up. Choose a topic, or type a new one. "
                "The model learns it when it is next trained."
            ),
            **form.choice("topic", sorted({*colours.members, default_topic(intent.name)}, key=str.casefold)),
        )
        st.text_area(_("Description"), max_chars=MAX_DESCRIPTION, height=68, **form.text("description"))
        form.save_button(save, stored)


def _editing_topic(dataset: Dataset, topic: str, colours: IntentStyles) -> None:
    def stored() -> dict[str, str]:
        return display_names(dataset)[1].get(topic, {})

    seen = stored()
    form = _Form(f"topic-{topic}", _by_language(seen))
    with st.form("edit-intent", border=False):
        members = ", ".join(map(colours.title, colours.members[topic]))
        notice(_("The topic “{topic}” holds {intents}.", topic=topic, intents=members), "quiet")
        form.display_names(topic)
        form.save_button(partial(intents.name_topic, dataset, topic, seen=seen), lambda: _by_language(stored()))


def _merging(dataset: Dataset, intent: Intent, others: list[Intent], count: int, colours: IntentStyles) -> None:
    def choice(id: int) -> str:
        title = colours.full_title(by_id[id].name)
        return _("{intent} (archived)", intent=title) if by_id[id].archived else title

    def join(into: Intent) -> None:
        moved = intents.merge(dataset, intent.id, into.id)
        _open("intent", into.id)
        notice_next(_("Merged “{name}” into “{into}”. Labels moved: {count:,}.", name=name, into=target, count=moved))

    by_id, name = {other.id: other for other in others}, colours.title(intent.name)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        asked = next((at for at, id in enumerate(by_id) if id == address.number("into")), None)
        chosen = st.selectbox(
            _("Merge into"), by_id, asked, choice, placeholder=_("Another intent"), key=choice_key(f"merge-{intent.id}")
        )
        if chosen in by_id:
            target = colours.title(by_id[chosen].name)
            question = ngettext(
                "The {count:,} label of “{name}” becomes “{into}”, and so do the runs' predictions. "
                "This cannot be undone.",
                "The {count:,} labels of “{name}” become “{into}”, and so do the runs' predictions. "
                "This cannot be undone.",
                count,
                name=name,
                into=target,
            )
            act, key = partial(join, by_id[chosen]), f"merge-{intent.id}-{chosen}"
            confirm_button(_("Merge"), question, act, key=key, confirm=_("Merge for good"), icon=":material/merge:")


def _archiving(dataset: Dataset, intent: Intent) -> None:
    def archive() -> None:
        _open("intent", intent.id)
        intents.archive(dataset, intent.id, not intent.archived)

    once_button(
        _("Restore") if intent.archived else _("Archive"),
        archive,
        key=f"archive-{intent.id}-{intent.archived}",
        help=_("An archived intent keeps its labels, but is neither offered nor suggested."),
    )
