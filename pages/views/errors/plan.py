"""Draws the plan of fixes, with the one click that opens or applies each."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from drawing.language import _, pgettext, translated
from drawing.terms import split_titles
from pages.views import address, session
from pages.views.errors.selection import Selection
from pages.views.markup import notice, notice_next, once_button
from pages.views.session import Context
from workflows import jobs
from workflows.diagnosis.summary import own_plan
from workflows.fixes.plans import Fix, Plan, apply_fix, plan_of, start_plan, undo_fix
from workflows.jobs import open_jobs

_FIRST = 3
_ACTION_WIDTH, _FOLD_HEIGHT = 84, 300


def plan(selection: Selection) -> None:
    found, earlier = own_plan(selection.dataset, selection.run, selection.context.colours.title)
    tasks = {job.task for job in open_jobs(selection.dataset)}
    if found:
        _fixes(selection, found, tasks)
    else:
        _no_plan(selection, tasks)
    if earlier:
        recent = any(not fix.outcome or fix.outcome.after == selection.run.id for fix in earlier)
        title = _("Done before: {count:,}", count=len(earlier))
        _folded(selection, title, earlier, key=f"earlier-fixes-{recent}", expanded=recent)
    if found and found.fixes:
        notice(_("{basis} The errors aimed at are validation and out-of-fold ones.", basis=found.basis), "quiet")


def reminder(context: Context) -> None:
    """Names the fix whose work a page was opened for, with the way back to the plan."""
    if not (context.run and (id := address.number("doing"))):
        return
    found = plan_of(context.dataset, context.run, context.colours.title)
    if fix := next((one for one in (found.fixes if found else ()) if one.id == id), None):
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(_("Fix {id}: {title}. {why}", id=fix.id, title=fix.title, why=fix.why))
            session.link("errors", _("Back to the plan"), fix=str(fix.id))


def _fixes(selection: Selection, found: Plan, tasks: set[str]) -> None:
    first = _in_view(found.fixes)
    _rows(selection, first)
    if not first:
        notice(_("Every fix that was tried buys nothing.") if found.fixes else _("No fix was found for these errors."))
    _next_step(selection, found, tasks)
    if others := [fix for fix in found.fixes if fix not in first]:
        idle = sum(fix.verdict == "nothing" for fix in others)
        title = _("Other fixes: {count:,}", count=len(others))
        title += " · " + _("Buying nothing: {count:,}", count=idle) if idle else ""
        _folded(selection, title, others, key="other-fixes", expanded=False)


def _in_view(fixes: Sequence[Fix]) -> list[Fix]:
    """Gives the best few, those that were taken up, and the untried one that could buy most if that beats them all."""
    best = [fix for fix in fixes if fix.verdict != "nothing"][:_FIRST]
    untried = max((fix for fix in fixes if fix.gain is None), key=lambda fix: fix.ceiling, default=None)
    if untried and all(untried.ceiling > (fix.gain or 0) for fix in best):
        best.append(untried)
    return [fix for fix in fixes if fix in best or fix.state != "open"]


def _no_plan(selection: Selection, tasks: set[str]) -> None:
    if "plan" in tasks:
        notice(_("The fixes are being tried. The plan appears here when the trials end."))
    elif "analyse" in tasks or not selection.analysed:
        notice(_("The plan follows the analysis. It tries each fix, and measures what that buys."))
    elif selection.context.may("admin"):
        notice(_("There is no plan for this run yet. A plan tries each fix, and measures what that buys."))
        make = partial(start_plan, selection.dataset, selection.run)
        once_button(_("Make the plan"), make, key=f"plan-{selection.run.id}", type="primary")
    else:
        notice(_("There is no plan for this run yet. An admin can make one."))


def _next_step(selection: Selection, found: Plan, tasks: set[str]) -> None:
    """Offers a retraining after work on a fix, or else a new plan in place of one that is out of date."""
    dataset, run, admin = selection.dataset, selection.run, selection.context.may("admin")
    worked = any(fix.state != "open" and not fix.outcome for fix in found.fixes)
    with st.container(horizontal=True, vertical_alignment="center"):
        if "plan" in tasks:
            notice(_("A new plan is being made."), "quiet")
        elif worked and "train" in tasks:
            notice(_("The real gain appears here when the training ends."), "quiet")
        elif worked:
            notice(_("Retrain to see the real gain beside the forecast."))
            if admin and (run.about.imported or run.about.encoder):  # Models has the settings that these take.
                session.link("models", _("Models"))
            elif admin:
                retrain = partial(jobs.start, dataset, "train", model=run.model)
                once_button(_("Retrain"), retrain, key=f"retrain-{run.id}", type="primary")
        elif found.outdated:
            notice(translated(found.outdated), "quiet")
        if admin and found.outdated and not tasks & {"plan", "train", "analyse"}:
            again = partial(start_plan, dataset, run)
            once_button(_("Plan again"), again, key=f"plan-{run.id}", type="tertiary", icon=":material/refresh:")


def _folded(selection: Selection, title: str, fixes: Sequence[Fix], *, key: str, expanded: bool) -> None:
    """Draws fixes under a heading that opens. They are drawn only while it is open."""
    linked = key not in st.session_state and any(_is_picked(selection, fix) for fix in fixes)
    fold = st.expander(title, expanded or linked, key=key, on_change="rerun", type="compact")
    if fold.open:
        with fold, st.container(height=_FOLD_HEIGHT if len(fixes) > _FIRST + 1 else "content", border=False):
            _rows(selection, fixes)


def _is_picked(selection: Selection, fix: Fix) -> bool:
    return fix.id in (selection.picked.fix, selection.picked.fix_work)


def _rows(selection: Selection, fixes: Sequence[Fix]) -> None:
    with st.container(gap="xsmall"):
        for fix in fixes:
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key=f"fix-row-{fix.id}"):
                shown = {"fix": fix, "in_full": _is_picked(selection, fix), "splits": split_titles()}
                selection.draw("fix", selection.picked, key=f"fix-{fix.id}", **shown)
                if selection.context.may("annotator"):
                    with st.container(width=_ACTION_WIDTH):
                        _action(selection.context, fix)


def _action(context: Context, fix: Fix) -> None:
    """Draws the fix's one click, if the visitor's role allows it."""
    dataset, admin = context.dataset, context.may("admin")

    def apply() -> None:
        apply_fix(dataset, fix.id, annotator=context.annotator)

    def undo() -> None:
        undo_fix(dataset, fix.id)
        notice_next(_("Fix {id} has been undone.", id=fix.id))

    if admin and fix.state == "applied":
        once_button(_("Undo"), undo, key=f"undo-fix-{fix.id}", width="stretch")
    elif fix.state in ("applied", "done") and fix.outcome:
        runs = {"run": str(fix.outcome.after), "against": str(fix.outcome.before)}
        session.link("models", _("Compare"), icon=None, tab="compare", **runs)
    elif fix.state in ("applied", "done") or not (admin or fix.place in ("label", "add")):
        st.space()  # which keeps the rows equally wide
    elif admin and fix.applies and fix.state == "open":
        kind = "primary" if fix.verdict == "helps" else "secondary"
        once_button(_("Apply"), apply, key=f"apply-fix-{fix.id}", type=kind, width="stretch")
    else:
        page, query = {
            "label": ("label", {"queue": "filter", "fix_work": str(fix.id)}),
            "add": ("label", {"tab": "add"}),
            "merge": ("label", {"tab": "intents", "intent": str(next(iter(fix.intent_ids), ""))}),
            "import": ("data", {}),
            "names": ("models", {}),
        }[fix.place]
        session.link(page, pgettext("fix", "Open"), doing=str(fix.id), **query)
