"""Draws the choice of a pretrained encoder. Drawing it makes no request; only a typed name is looked up, once."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from drawing.language import _
from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.pretrained import Pin, Recommended, recommend, require_extra
from gisnn.pretrained.recommended import Language
from pages.views.markup import Tone, choice_key
from pages.views.session import Context
from workflows.encoders import choosing
from workflows.encoders.choosing import NO_ENCODER
from workflows.encoders.keeping import pin_of_run

_TYPED = "typed:"  # Neither a digest nor a name on the hub looks like this.


@dataclass
class Chosen:
    """This is the choice as it is on screen."""

    option: str = NO_ENCODER  # for `train_run`
    fine_tune: bool | None = None
    ready: bool = True
    downloads: bool = False
    remarks: list[tuple[str | InputError, Tone]] = field(default_factory=list)
    drawn: dict[str, Any] = field(default_factory=dict)  # the value of each control, by its key


def options_now(chosen: Chosen | None) -> dict[str, Any]:
    """Gives the options of a training. No download begins that the page has not spoken of."""
    if not chosen or any(st.session_state.get(key) != value for key, value in chosen.drawn.items()):
        raise InputError("The choice had only just changed. Check it, and press the button again.")
    return {"encoder": chosen.option, "fine_tune": chosen.fine_tune}


def controls(context: Context) -> Chosen:
    """Draws the controls into a row, set to the active run's encoder. The caller shows the remarks."""
    dataset, run, pin = context.dataset, context.run, pin_of_run(context.run)
    language, on_gpu = choosing.language_in(dataset), choosing.fine_tunes_by_default()
    stored = {choosing.option_for(one): one for one in choosing.stored_encoders(dataset.store)}
    suited = {one.name: one for use in (on_gpu, not on_gpu) for one in recommend(language, fine_tune=use)}
    titles = _titles(stored, suited)
    kept = choosing.option_for(pin) if pin and choosing.option_for(pin) in stored else NO_ENCODER
    key = f"encoder-{dataset.id}-{kept}"
    picked = st.selectbox(
        _("Encoder"),
        titles,
        list(titles).index(kept),
        titles.__getitem__,
        key=choice_key(key),
        help=_("A pretrained transformer under the network. It helps most while labels are few."),
        width=290,
    )
    chosen = Chosen(picked, drawn={key: picked})
    if picked == NO_ENCODER:
        if pin:
            chosen.remarks.append((Message("The next run will have no encoder."), "quiet"))
        elif not stored:
            chosen.remarks.append((_recommendation(language, next(iter(suited.values()))), "quiet"))
        return chosen
    if picked == _TYPED:
        _typed(context, chosen)
    usual = run.about.fine_tuned if run and picked == kept else on_gpu
    uses, key = {False: _("Frozen"), True: _("Fine-tuned")}, f"encoder-use-{dataset.id}-{picked}-{usual}"
    chosen.fine_tune = chosen.drawn[key] = st.selectbox(
        _("Its weights"), uses, int(usual), uses.__getitem__, key=choice_key(key), width=130
    )
    try:
        require_extra()
    except InputError as error:
        return Chosen(ready=False, remarks=[(error, "warning")])
    if picked in suited and not choosing.is_at_hand(picked):
        _will_download(chosen, picked, suited[picked].megabytes * 1e6)
    if chosen.ready:
        chosen.remarks.append(_about_use(chosen.fine_tune, on_gpu))
    return chosen


def _titles(stored: dict[str, Pin], suited: dict[str, Recommended]) -> dict[str, str]:
    """Gives each option a title of its own, since the browser holds a choice by its title."""
    names = {option: pin.name for option, pin in stored.items()}
    names |= {name: name for name in suited if name not in names.values()}
    titles = {option: name.rpartition("/")[2] for option, name in names.items()}
    others = {NO_ENCODER: _("No encoder"), _TYPED: _("Another…")}
    uses = Counter([*titles.values(), *others.values()])
    for option, pin in stored.items():
        if uses[titles[option]] > 1:
            titles[option] += f" ({pin.digest[:7]})"
    return {NO_ENCODER: others[NO_ENCODER]} | titles | others


def _typed(context: Context, chosen: Chosen) -> None:
    store, key = context.dataset.store, "encoder-typed"

    def look_up() -> None:
        typed = st.session_state[key]
        found: object
        try:
            option = choosing.typed_source(store, typed.strip()) if typed.strip() else None
            found = (option, choosing.bytes_to_download(option)) if option else None
        except InputError as error:
            found = error
        st.session_state["encoder-found"] = typed, found

    label = _("Name on the hub, or folder") if choosing.may_name_folders(store) else _("Name on the hub")
    typed = chosen.drawn[key] = st.text_input(label, key=key, on_change=look_up, width=250)
    asked, found = st.session_state.get("encoder-found", (None, None))
    chosen.ready = asked == typed and isinstance(found, tuple)
    if chosen.ready:
        chosen.option, size = found
        if size:
            _will_download(chosen, typed.strip(), size)
    elif asked == typed and found:
        chosen.remarks.append((found, "error"))
    else:
        chosen.remarks.append((Message("Type the encoder's name, and press Enter to look it up."), "quiet"))


def _will_download(chosen: Chosen, name: str, size: float) -> None:
    chosen.downloads = True
    chosen.remarks.append((choosing.download_notice(name, size), "info"))


def _about_use(fine_tune: bool, on_gpu: bool) -> tuple[str, Tone]:
    if not fine_tune:
        return Message("A frozen encoder reads each text once, so only the first training waits for it."), "quiet"
    if on_gpu:
        return Message("Fine-tuning trains the encoder too, afresh in each training."), "quiet"
    slow = Message(
        "Without a GPU, fine-tuning takes many minutes each time, and does not start by itself while you label."
    )
    return slow, "warning"


def _recommendation(language: Language, first: Recommended) -> str:
    values: dict[str, Any] = {"name": first.name.rpartition("/")[2], "megabytes": first.megabytes}
    return {
        "zh": Message("For Chinese, the recommended encoder is {name} ({megabytes:,} MB).", **values),
        "en": Message("For English, the recommended encoder is {name} ({megabytes:,} MB).", **values),
        "other": Message(
            "For this dataset's language, the recommended encoder is {name} ({megabytes:,} MB).", **values
        ),
    }[language]
