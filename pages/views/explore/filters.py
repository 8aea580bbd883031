"""Reads and writes the sample filter in the address, and draws its controls."""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from math import ceil, isfinite
from typing import Any
from urllib.parse import parse_qs, urlencode

import streamlit as st

from db.data.datasets import intent_ids
from db.queries.filtering import OF_METADATA, Filter
from db.queries.kinds import HISTORY, TWINS
from db.queries.slot_errors import SLOT_ERRORS
from db.queries.spans import slot_names
from db.search.survey import Texts, texts_of
from drawing.filters import OF_KEY, annotated_titles, describe, shift_titles, topic_shift_titles
from drawing.language import _, pgettext
from drawing.templating import render
from drawing.terms import kind_choices, slot_error_titles, split_titles, test_titles
from gisnn.data.metadata import in_groups, is_range
from gisnn.dialogue import SPLITS
from gisnn.text.searching import MAX_SOUNDED, has_pinyin
from pages.views import address
from pages.views.explore.metadata import metadata_menu
from pages.views.markup import picker
from pages.views.session import Context

PLACE = ("page", "dialogue", "turn")
"""These parts of the address say where the user is among the results. A new filter starts from the top."""

_BY_NAME = {"label": "label_id", "predicted": "predicted_id", "before": "before_id"}
_RENAMED = _BY_NAME | {"labels": "label_id", "splits": "split", "kinds": "kind", "topics": "topic"}
_RENAMED |= {"ids": "id", "imports": "import", "slots": "slot", "slot_errors": "slot_error"}
_RENAMED["labelled"] = "labelled_only"  # on the Label page, `labelled` is the box "Labelled too"
NAMES = {field: _RENAMED.get(field, field) for field in asdict(Filter())}
"""This gives each field's name in the address."""

ALL = (*NAMES.values(), *PLACE)
"""These are all the parts of the address that a list of samples uses."""

_OUTCOMES = ("wrong", "right", "unlabelled")
_SWITCHES = [field for field in NAMES if getattr(Filter, field) is False]
_OF_TEXT = ("regex", "pinyin", "current_turn")
_IN_VIEW = ("outcome", "text", *_OF_TEXT, "labels", "predicted")
_MAX_CORNERS = 40
_NO_INTENT = 0  # no intent has this id


def in_address(context: Context) -> Filter:
    """Reads the filter. A malformed part is left out, but one that names something deleted matches nothing."""
    _names_to_ids(context)
    given = st.query_params
    area, meta, ranges = _numbers("area", float), given.get_all("meta"), given.get_all("meta_range")
    are_ranges = not len(ranges) % 3 and all(is_range(*ends) for _key, *ends in in_groups(ranges, 3))
    switches: dict[str, Any] = {field: given.get(NAMES[field]) == "True" for field in _SWITCHES}
    switches["pinyin"] &= not switches["regex"]
    return Filter(
        slice=address.number("slice"),
        outcome=address.one("outcome", _OUTCOMES),
        labels=address.numbers("label_id"),
        topics=tuple(dict.fromkeys(filter(None, given.get_all("topic")))),
        predicted=address.numbers("predicted_id"),
        splits=tuple(address.many("split", SPLITS)),
        imports=address.numbers("import"),
        ids=address.numbers("id"),
        kinds=tuple(address.many("kind", kind_choices())),
        history=address.one("history", HISTORY),
        confidence=address.span("confidence"),
        gate=address.span("gate"),
        text=given.get("text", "").strip(),
        phrase=given.get("phrase", ""),
        length=_range("length"),
        depth=_range("depth"),
        before=address.numbers("before_id"),
        shift=address.one("shift", ("yes", "no")),
        topic_shift=address.one("topic_shift", ("yes", "no")),
        predicted_shift=address.one("predicted_shift", ("yes", "no")),
        meta=() if len(meta) % 2 else tuple(meta),
        meta_range=tuple(ranges) if are_ranges else (),
        meta_missing=tuple(dict.fromkeys(given.get_all("meta_missing"))),
        twins=address.one("twins", TWINS),
        failed=address.one("failed", test_titles()),
        area=area if len(area) in range(6, 2 * _MAX_CORNERS + 1, 2) else (),
        fixed_since=address.number("fixed_since"),
        broken_since=address.number("broken_since"),
        fix=address.number("fix"),
        fix_work=address.number("fix_work"),
        group=address.number("group"),
        annotated=address.one("annotated", ("yes", "no")),
        slots=tuple(dict.fromkeys(filter(None, given.get_all("slot")))),
        slot_errors=tuple(address.many("slot_error", SLOT_ERRORS)),
        frame=address.one("frame", ("right", "wrong")),
        **switches,
    )


def _names_to_ids(context: Context) -> None:
    """Rewrites an address that gives intents by name, as in `label=music`, to give their ids."""
    for by_name, by_id in _BY_NAME.items():
        if names := [name for name in st.query_params.get_all(by_name) if name]:
            ids = intent_ids(context.dataset)
            named = [str(ids.get(name, _NO_INTENT)) for name in names]
            _replace([by_name], {by_id: [*st.query_params.get_all(by_id), *named]})


def _replace(names: Collection[str], values: Mapping[str, list[str]]) -> None:
    """Drops some parts of the address and sets others, as one step of the browser's history."""
    kept = {name: st.query_params.get_all(name) for name in st.query_params if name not in names}
    st.query_params.from_dict(kept | dict(values))


def _numbers(name: str, kind: type) -> tuple:
    try:
        values = tuple(map(kind, st.query_params.get_all(name)))
    except ValueError:
        return ()
    return values if all(abs(value) < 10**9 and isfinite(value) for value in values) else ()


def _range(name: str) -> tuple[int, ...]:
    values = _numbers(name, int)
    return values if len(values) == 2 else ()


def as_query() -> dict[str, Any]:
    """Gives the filter in the address, for a link to another page."""
    return {name: values for name in NAMES.values() if (values := st.query_params.get_all(name))}


def in_words(context: Context, filter: Filter) -> str:
    return " · ".join(describe(filter.narrowing, context.names).values())


def query_of(filter: Filter) -> dict[str, Any]:
    """Gives any filter as it would stand in the address."""
    return {
        NAMES[field]: list(map(str, value if isinstance(value, tuple) else [value]))
        for field, value in filter.narrowing.items()
    }


def encoded(filter: Filter) -> str:
    return urlencode(query_of(filter), doseq=True)


def go_to(query: str, fields: Collection[str] = NAMES, *dropped: str) -> None:
    """Puts an `encoded` filter in the address, in place of these fields of the one there and of the `dropped` parts."""
    _replace([*(NAMES[field] for field in fields), *PLACE, *dropped], parse_qs(query, keep_blank_values=True))


def set_metadata(filter: Filter) -> None:
    """Puts in the address what this filter says of metadata, and keeps the rest."""
    go_to(encoded(Filter(**{field: getattr(filter, field) for field in OF_METADATA})), OF_METADATA)


def chips(
    context: Context, filter: Filter, *, besides: Collection[str] = (), fixed: bool = False, key: str = "narrowing"
) -> None:
    """Shows what narrows the samples. Unless `fixed`, each part has a cross that takes it off."""

    def drop(field: str) -> None:
        if field.startswith(OF_KEY):
            set_metadata(filter.with_meta(field.removeprefix(OF_KEY)))
        else:
            go_to("", NAMES.keys() & {field, *(_OF_TEXT if field == "text" else ())})

    if shown := {field: value for field, value in filter.narrowing.items() if field not in besides}:
        picker(render("samples/filter", parts=describe(shown, context.names), fixed=fixed), drop, key=key)


def controls(context: Context) -> Filter:
    now, texts = in_address(context), texts_of(context.dataset)
    with st.container(horizontal=True, vertical_alignment="center"):
        outcomes = {"all": _("All"), "wrong": _("Wrong"), "right": _("Right"), "unlabelled": _("Unlabelled")}
        address.switch("outcome", _("Outcome"), outcomes, clears=PLACE)
        _search_box(now, texts)
        st.toggle(_("Regex"), **_bound("regex", now.regex))
        _intent_choices(context, "labels", _("Label"), now.labels)
        _intent_choices(context, "predicted", _("Prediction"), now.predicted)
        with st.popover(_("More"), icon=":material/tune:", key="more"):
            _more_controls(context, now)
        metadata_menu(context.dataset, now, set_metadata)
    # It is always there, so that what follows keeps its place.
    with st.container(horizontal=True, vertical_alignment="center"):
        _search_switches(now, texts)
        chips(context, now, besides=_IN_VIEW)
    return now


def _search_box(now: Filter, texts: Texts) -> None:
    """Draws the box. Pinyin is switched on for a search that is typed in pinyin, and off again for the next."""
    sounded, bound = texts.chinese and not now.regex, _bound("text", now.text)

    @address.changing()
    def changed() -> None:
        bound["on_change"]()
        if sounded:
            typed = st.session_state[bound["key"]].strip()
            stays = now.pinyin and not has_pinyin(now.text) and 0 < len(typed) <= MAX_SOUNDED
            address.put("pinyin", stays or has_pinyin(typed), False)

    usual = _("Text or pinyin") if sounded else _("Search the text")
    st.text_input(
        _("Text"),
        placeholder=_("Search by regular expression") if now.regex else usual,
        icon=":material/search:",
        label_visibility="collapsed",
        key=bound["key"],
        on_change=changed,
    )


def _search_switches(now: Filter, texts: Texts) -> None:
    """Draws the ways to narrow or widen a search, once there is one."""
    if now.current_turn or (now.text and texts.history):
        st.toggle(_("Current turn only"), **_bound("current_turn", now.current_turn))
    if now.pinyin or (now.text and texts.chinese and not now.regex and len(now.text) <= MAX_SOUNDED):
        meaning = _("Also finds Chinese with the same syllables, in any tones: zhoujielun or 周杰伦 finds 周杰轮.")
        st.toggle(_("By pinyin"), help=meaning, **_bound("pinyin", now.pinyin))


def _more_controls(context: Context, now: Filter) -> None:
    _choices("splits", _("Split"), now.splits, split_titles())
    _choices("kinds", _("Kind"), now.kinds, kind_choices())
    if len(context.names.imports) > 1:
        brought = [*reversed(list(context.names.imports)), *now.imports]  # the newest first
        _choices("imports", pgettext("noun", "Import"), now.imports, {id: context.names.brought(id) for id in brought})
    if (styles := context.colours).has_topics:
        topics = {topic: styles.topic_title(topic) for topic in sorted({*styles.members, *now.topics})}
        _choices("topics", _("Topic"), now.topics, topics)
        _choice("topic_shift", _("Follow-up or topic shift"), now.topic_shift, topic_shift_titles())
    _choice("shift", _("Same intent or a shift"), now.shift, shift_titles())
    if slots := slot_names(context.dataset):
        _choices("slots", _("Slot"), now.slots, {name: name for name in sorted({*slots, *now.slots})})
        if context.run and context.run.capabilities.slots:
            _choices("slot_errors", _("Slot error"), now.slot_errors, slot_error_titles())
        _choice("annotated", _("Spans annotated or not"), now.annotated, annotated_titles())
    if context.run and context.run.capabilities.confidence:
        st.slider(_("Confidence"), 0.0, 1.0, width=300, **_bound("confidence", now.confidence))
    if context.run and context.run.capabilities.gate:
        st.slider(_("Gate value"), 0.0, 1.0, width=300, **_bound("gate", now.gate))


def _bound(field: str, value: Any) -> dict[str, Any]:
    return address.bound(NAMES[field], value, getattr(Filter, field), clears=PLACE)


def _choice(field: str, label: str, chosen: Any, titles: Mapping[Any, str]) -> None:
    shown = {"format_func": titles.__getitem__, "placeholder": label, "label_visibility": "collapsed"}
    st.selectbox(label, titles, index=None, **shown, **_bound(field, chosen))  # type: ignore[call-overload]


def _choices(field: str, label: str, chosen: Collection[Any], titles: Mapping[Any, str]) -> None:
    shown = {"format_func": titles.__getitem__, "placeholder": label, "label_visibility": "collapsed"}
    st.multiselect(label, titles, **shown, **_bound(field, list(chosen)))  # type: ignore[call-overload]


def _intent_choices(context: Context, field: str, label: str, chosen: Collection[int]) -> None:
    """Shows an intent that was merged away as the one that it became, and one that is gone as such."""
    ids, names = context.intent_ids, context.names
    today = dict.fromkeys(ids.get(names.intents.get(id, ""), _NO_INTENT) for id in chosen)
    titles = {id: context.colours.full_title(name) for name, id in sorted(ids.items())}
    _choices(field, label, today, titles | {id: names.intent(id) for id in today if id not in titles})


def page_offset(total: int, size: int) -> int:
    return (min(max(address.number("page", 1), 1), max(ceil(total / size), 1)) - 1) * size


def pager(total: int, size: int) -> None:
    if total > size:
        page = page_offset(total, size) // size + 1
        st.pagination(ceil(total / size), max_visible_pages=5, **address.bound("page", page, 1, clears=PLACE[1:]))
