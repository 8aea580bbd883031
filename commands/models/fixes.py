"""Defines the command that lists the plan of fixes, and applies or undoes one."""

from dataclasses import asdict
from typing import Annotated, Any

from typer import Option

from commands.models.errors import analysed_run
from commands.options import Commands, Device, Json, RunId
from commands.printing import print_json, print_table, remark, showing_progress
from db.data.datasets import Dataset
from db.fixes.records import places_of
from db.models.runs import Run, all_runs, chosen_run
from gisnn.errors import InputError
from workflows import jobs
from workflows.fixes.plans import Fix, Plan, apply_fix, plan_of, undo_fix
from workflows.workspace import default_annotator

app = Commands()

_VERDICTS = {"helps": "helps", "unclear": "may help", "untried": "no trial", "nothing": "buys nothing"}
_SPLITS = {"val": "validation", "test": "test"}


@app.command()
def fixes(
    dataset: Dataset,
    json: Json = False,
    again: Annotated[bool, Option("--again", help="Make the plan afresh, from today's labels.")] = False,
    apply: Annotated[int | None, Option(metavar="ID", help="Give the fix's labels, or add its names.")] = None,
    undo: Annotated[int | None, Option(metavar="ID", help="Take back a fix that was applied.")] = None,
    done: Annotated[bool, Option("--done", help="List the fixes that were taken up, and their real gains.")] = False,
    run: RunId = None,
    device: Device = None,
) -> None:
    """List what to fix, the best first, each with its gain in a trial. Trains the models that this lacks."""
    if sum([again, done, apply is not None, undo is not None]) > 1:
        raise InputError("Give only one of --again, --apply, --undo and --done.")
    if apply is not None:
        count = apply_fix(dataset, apply, annotator=default_annotator())
        next_step = f"`gisnn train` learns from it, and `gisnn fixes --undo {apply}` takes it back."
        remark(f"Applied fix {apply}. Changes: {count:,}. {next_step}" if count else f"Fix {apply} changed nothing.")
    elif undo is not None:
        count = undo_fix(dataset, undo)
        remark(f"Undid fix {undo}. Changes: {count:,}." if count else f"Fix {undo} had nothing to take back.")
    elif done:
        plan = plan_of(dataset, chosen_run(dataset, run))
        _print_done(dataset, [fix for fix in (*plan.fixes, *plan.earlier) if fix.state != "open"] if plan else [], json)
    else:
        _print_plan(dataset, _planned(dataset, run, device, again=again), json)


def _planned(dataset: Dataset, run_id: int | None, device: str | None, *, again: bool) -> Plan:
    """Keeps a run's plan, even one that is out of date, since somebody may be working through it by its ids."""

    def kept(run: Run) -> Plan | None:
        plan = plan_of(dataset, run)
        return plan if plan and plan.run_id == run.id and not again else None

    if all_runs(dataset) and (plan := kept(chosen_run(dataset, run_id))):
        return plan
    run = analysed_run(dataset, run_id, device)
    with showing_progress() as shown, jobs.in_this_process(dataset, "plan", shown, run=run.id) as progress:
        if not kept(run):  # an earlier job may have done the work meanwhile
            from workflows.fixes.planning import make_plan

            make_plan(dataset, run, progress=progress)
    plan = plan_of(dataset, run)
    assert plan is not None
    return plan


def _print_plan(dataset: Dataset, plan: Plan, json: bool) -> None:
    if json:
        print_json(_fields(dataset, fix) for fix in plan.fixes)
    elif plan.fixes:
        print_table(
            ["id", "fix", "points", "verdict", "effort", "errors", "state"],
            [
                [fix.id, fix.title, _forecast(fix), _VERDICTS[fix.verdict], fix.effort_text, fix.errors, fix.state]
                for fix in plan.fixes
            ],
        )
        remark(plan.basis)
    if not plan.fixes:
        remark("No fix was found for this run's errors outside the test split.")
    if plan.outdated:
        remark(f"{plan.outdated} `gisnn fixes --again` makes it afresh.")
    if any(fix.outcome for fix in (*plan.fixes, *plan.earlier)):
        remark("`gisnn fixes --done` gives the real gains of the fixes that were taken up.")


def _print_done(dataset: Dataset, taken: list[Fix], json: bool) -> None:
    if json:
        print_json(_fields(dataset, fix) for fix in taken)
        return
    rows = []
    for fix in taken:
        real, note = "", "No run has learned from it yet."
        if one := fix.outcome:
            gains = (f"{100 * own.gain:+.2f} ±{100 * own.half_width:.2f} on {_SPLITS[own.split]}" for own in one.gains)
            real, note = ", ".join(gains), f"Run {one.before} to run {one.after}. {one.caveat}".strip()
        rows.append([fix.id, fix.title, f"{fix.done:,} of {fix.effort:,}", _forecast(fix), real, note])
    print_table(["id", "fix", "done", "forecast", "real", "note"], rows)


def _forecast(fix: Fix) -> str:
    if fix.gain is None or fix.interval is None:
        return f"at most {100 * fix.ceiling:+.2f}"
    return f"{100 * fix.gain:+.2f} ({100 * fix.interval[0]:+.2f} to {100 * fix.interval[1]:+.2f})"


def _fields(dataset: Dataset, fix: Fix) -> dict[str, Any]:
    def listed(*, work: bool) -> list[dict[str, Any]]:
        return [{"id": name, "turn": turn} for name, turn in places_of(dataset, fix.id, work=work)]

    line = {name: getattr(fix, name) for name in ("id", "action", "title", "gain", "interval", "effort")}
    line |= {"errors": listed(work=False), "samples": listed(work=True)}
    line |= {name: getattr(fix, name) for name in ("ceiling", "verdict", "why", "trial", "names", "applies", "state")}
    real = None
    if outcome := fix.outcome:
        real = {name: getattr(outcome, name) for name in ("before", "after", "together", "caveat")}
        real["gains"] = [asdict(one) for one in outcome.gains]
    return line | {"done": fix.done, "real": real}
