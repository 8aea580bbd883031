"""Shows the labelling view, which runs in the browser, and answers it from a fragment."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

import streamlit as st

from db.data.datasets import MAX_NAME
from db.labelling import items
from db.labelling.queues import SPANS, Queue, Serving
from drawing.intents import IntentStyles
from drawing.language import _, translated
from drawing.templating import render
from drawing.terms import split_titles
from gisnn.errors import InputError
from gisnn.formats.limits import TURN_CHARACTERS
from pages.views import session
from pages.views.markup import component
from pages.views.metadata import linked
from pages.views.session import browser_zone
from workflows.data.intents import all_intents, spellings
from workflows.labelling import annotation, exchange
from workflows.labelling.alternatives import BackgroundAnswers
from workflows.labelling.annotation import MAX_NOTE
from workflows.labelling.retraining import retrain_if_due

_KEY = "labelling"
_LIMITS = {"flag": MAX_NOTE, "mend": TURN_CHARACTERS, "search": MAX_NAME}


def labelling(queue: Queue) -> None:
    _answering(queue)
    with st.container(key="waker"):
        component("waker")(key="labelling-waker", on_woken_change=lambda: None)


@st.fragment
def _answering(queue: Queue) -> None:
    context = session.current()
    serving = exchange.serving_for(context.dataset, context.run, context.annotator, queue)
    sent = (st.session_state.get(_KEY) or {}).get("request") or {}
    data = _frame(serving)
    request = _request(sent, data["labelling"], data["outboxes"][0])
    try:
        serving = _following_on(serving, data["labelling"])
        data |= _answer(serving, request)
        data["answered"] = _alternatives_answered(serving, sent, data["labelling"])
    except InputError as error:  # the workspace is busy or full; the browser keeps its actions and tries again
        data["trouble"] = translated(error)
    if sent.get("labelling") == data["labelling"] and (turn_id := sent.get("history")):
        data["history"] = {"turn": turn_id, "html": _history(serving, turn_id, context.colours)}
    data |= {"serial": sent.get("serial"), "run": serving.run and serving.run.id}
    data["answering"] = bool(serving.run and serving.run.capabilities.callable)
    data["intents"] = _intents(context)  # They are read only now, since a label may have added one.
    component("labelling", "player", "speech_keys")(data=data, key=_KEY, on_request_change=lambda: None)
    taught = any(action.kind == "label" or action.spans is not None for action in request.actions)
    if (
        taught
        and queue.retrains
        and "trouble" not in data
        and retrain_if_due(context.dataset, context.run, serving.settings)
    ):
        st.rerun()  # The sidebar then follows the job.


def _frame(serving: Serving) -> dict[str, Any]:
    queue, outboxes = serving.queue, exchange.outbox_names(serving.dataset)
    endings = {
        "shifts": _("This queue needs a model with a gate, and unlabelled samples that follow a user's turn."),
        "flagged": _("A flagged sample waits here until somebody labels it."),
        "disagreements": _("A sample comes here when its annotators have given it different intents."),
        SPANS: _("A sample waits here while it has an intent and nobody has given its spans."),
    }
    ending = _("Every sample has a label. Add dialogues, or tick “Labelled too” to review.") if queue.is_open else ""
    if ending and queue.filter.imports:
        ending = _("No sample of this import needs a label. Choose another, or tick “Labelled too” to review.")
    return {
        "labelling": f"{outboxes[0]} {queue.reservation} {serving.annotator}",
        "outboxes": outboxes,
        "stamp": {
            "annotator": serving.annotator,
            "queue": queue.key,
            "reservation": queue.reservation,
            "basis": queue.basis,
        },
        "html": str(render("labelling/page", splits=split_titles(), limits=_LIMITS, slots=bool(serving.slots))),
        "slots": [{"name": name, "colour": colour} for name, colour in slot_colours(serving.slots).items()],
        "ending": endings.get(queue.name, "" if queue.name == "test" else ending),
        "repeats": queue.is_review,
    }


def slot_colours(slots: Iterable[str]) -> IntentStyles:
    return IntentStyles({slot: slot for slot in slots})


def _intents(context: session.Context) -> list[dict[str, Any]]:
    shown = []
    for intent in all_intents(context.dataset):
        title = context.colours.title(intent.name)
        shown.append(
            {name: getattr(intent, name) for name in ("name", "description", "digit", "archived", "former_names")}
            | {"title": title, "colour": context.colours[intent.name]}
            | {"spellings": [*spellings(title), *spellings(intent.name)]}
        )
    return sorted(shown, key=lambda intent: intent["name"].casefold())


def _following_on(serving: Serving, identity: str) -> Serving:
    """Carries on from the last request. After a change of name or queue, it frees the samples reserved before."""
    earlier_identity, earlier = st.session_state.get("labelling-serving", (identity, serving))
    if earlier_identity == identity:
        serving = replace(serving, run=exchange.run_to_serve(serving, earlier.run))
    else:
        annotation.release(replace(earlier, dataset=replace(earlier.dataset, store=serving.dataset.store)))
    st.session_state["labelling-serving"] = (identity, serving)
    return serving


def _request(sent: dict[str, Any], identity: str, outbox: str) -> exchange.Request:
    """Reads the browser's last request, which may be from before a change of queue, annotator or dataset."""
    sender = sent.get("labelling", "")
    actions = [exchange.action_from(action) for action in sent["actions"]] if sender.startswith(outbox) else []
    if sender != identity:
        return exchange.Request(actions)
    return exchange.Request(
        actions, sent["fresh"], sent["have"], sent["run"], sent["exhausted"], sent.get("outdated", ())
    )


def _answer(serving: Serving, request: exchange.Request) -> dict[str, Any]:
    answer = asdict(exchange.exchange(serving, request))
    for turn in [*answer["changed"], *(turn for item in answer["items"] for turn in item["turns"])]:
        turn["metadata"] = linked(serving.dataset, turn["metadata"])
    return answer | {"outcomes": {event: why and translated(why) for event, why in answer["outcomes"].items()}}


def _alternatives_answered(serving: Serving, sent: dict[str, Any], identity: str) -> list[dict[str, Any]]:
    """Gives the model's answers to alternatives, as far as they are ready. Those for another queue are dropped."""
    if st.session_state.get("labelling-answers", (None,))[0] != identity:
        st.session_state["labelling-answers"] = (identity, BackgroundAnswers())
    wanted = dict(sent.get("unanswered", ())) if sent.get("labelling") == identity else {}
    answered = st.session_state["labelling-answers"][1].exchange(serving, wanted, hurried=bool(sent.get("actions")))
    return [asdict(one) for one in answered]


def _history(serving: Serving, turn_id: int, colours: IntentStyles) -> str:
    happenings = items.history(serving.dataset, turn_id, only=serving.annotator if serving.queue.is_open else None)
    zone = browser_zone()
    return str(render("labelling/turn_history", happenings=happenings, colours=colours, zone=zone))
