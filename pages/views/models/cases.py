"""Draws the buttons that mark a dialogue as must-pass, and the list of those cases with their results."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from db.models.runs import Run
from db.queries.samples import Sample
from drawing.language import _
from drawing.templating import render
from gisnn.dialogue import Turn
from gisnn.errors import InputError
from gisnn.messages import sentences, shortened
from pages.views import address
from pages.views.markup import confirm_button, download_button, notice, once_button, picker
from pages.views.session import Context, link
from workflows.serving import cases
from workflows.serving.cases import Case
from workflows.serving.checking import Result


def sample_button(context: Context, sample: Sample) -> None:
    """Offers to make a case of the sample, with its label or else the answer on screen. It goes in a row."""
    case, intent = next(iter(cases.all_cases(context.dataset, sample.turn_id)), None), sample.label or sample.predicted
    if sample.text.strip() and (case or intent):
        add = partial(cases.add_sample_case, context.dataset, sample.turn_id, intent)
        _toggle(context, case, add, f"sample-{sample.turn_id}")


def dialogue_button(context: Context, turns: Sequence[Turn]) -> None:
    """Offers to make a case of any dialogue, with its last turn's label or else the run's answer. It goes in a row."""
    if not turns or turns[-1].speaker != "user" or not turns[-1].text.strip() or not (context.run or turns[-1].intent):
        return

    def add() -> None:
        intent = turns[-1].intent or (context.model and cases.answer_of(context.model, turns))
        cases.add_typed_case(context.dataset, turns, intent or "")

    case = next((one for one in cases.all_cases(context.dataset) if one.says(turns)), None)
    if case and not case.turn_id and turns[-1].intent not in (None, case.intent):
        case = None  # What it meant has been said differently since, and marking it again replaces the case.
    _toggle(context, case, add, f"typed-{hash(tuple((turn.speaker, turn.text, turn.intent) for turn in turns))}")


def _toggle(context: Context, case: Case | None, add: Callable[[], object], key: str) -> None:
    if case:
        said = _("Must pass as “{intent}”.", intent=context.colours.title(case.intent))
        if case.from_test:
            said = sentences([said, _("From the test split, so it holds no run back.")])
        with st.container(width="content"):
            notice(said, "quiet")
    if not context.may("admin"):
        return
    if case:
        remove = partial(cases.remove_case, context.dataset, case.id)
        once_button(_("Unmark"), remove, key=f"unmark-{case.id}", type="tertiary", icon=":material/remove_moderator:")
    else:
        meaning = _("A new run that gets this wrong is not served. Models lists these cases.")
        once_button(_("Must pass"), add, key=f"mark-{key}", type="tertiary", icon=":material/shield:", help=meaning)


def cases_card(context: Context, runs: Sequence[Run]) -> None:
    """Lists the cases with the answers of these runs, failures first. Without a case it draws nothing."""
    dataset = context.dataset
    if not (known := cases.all_cases(dataset)):
        return
    with st.container(border=True):
        st.subheader(_("Must-pass cases"), anchor=False)
        results = {run.id: found for run in runs if (found := _results(context, run))}
        failing = {id for found in results.values() for id, result in found.items() if not result.passed}
        known.sort(key=lambda case: (case.id not in failing, -case.id))
        chosen = next((case for case in known if case.id == address.number("case")), known[0])
        served = next((run.id for run in runs if run.served), None)
        values = {"cases": known, "results": results, "served": served, "failing": failing, "open": chosen.id}
        picker(render("models/cases", colours=context.colours, **values), partial(address.put, "case"), key="cases")
        with st.container(horizontal=True, vertical_alignment="center"):
            if context.may("admin"):
                download_button(_("Download the cases"), lambda: cases.export_cases(dataset).data, "must-pass.jsonl")
                confirm_button(
                    _("Remove case {case}", case=chosen.id),
                    _("Remove the must-pass case “{text}”?", text=shortened(chosen.turns[-1].text)),
                    partial(cases.remove_case, dataset, chosen.id),
                    key=f"remove-case-{chosen.id}",
                    confirm=_("Remove it"),
                )
            if chosen.dialogue:
                link("explore", _("Open its sample"), dialogue=chosen.dialogue, turn=str(len(chosen.turns) - 1))


def _results(context: Context, run: Run) -> dict[int, Result] | None:
    """Gives None, and says why, for a run that is not asked. Merely opening this page calls no outside model."""
    if run.about.outside:
        if run.capabilities.callable:
            notice(_("Run {run} is an outside model. Check it with: gisnn check --run {run}", run=run.id), "quiet")
        return None
    try:
        return cases.case_results(context.dataset, run)
    except InputError as error:
        notice(error, "error")
        return None
