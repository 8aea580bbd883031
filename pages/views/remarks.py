"""Says on a page what is out of date, by the rule in db.queries.freshness, and warns of repeated dialogues."""

from collections.abc import Sequence

from db.models.runs import Run
from db.queries import samples
from db.queries.freshness import Lag, lag_of
from drawing.language import _, ngettext, translated
from drawing.terms import split_titles
from gisnn.dialogue import SPLITS, Split
from pages.views.markup import notice
from pages.views.session import Context
from workflows.models.repeats import repeats_of
from workflows.outside.remarks import coverage_remarks

_LARGE = 0.05  # From this share of the test samples, the remark on repeats is a warning.


def freshness(context: Context, splits: Sequence[str] = (), *, order: str = "file") -> None:
    """Draws one quiet line, or nothing if all is up to date. `splits` and `order` are those of what the page shows."""
    if not (run := context.run):
        return
    lag = lag_of(context.dataset, run)
    remarks = [*_about_answers(lag), *_about_analysis(run, lag)]
    if lag.unjudged and (not splits or "train" in splits):
        unjudged = ngettext(
            "{count:,} training sample counts as neither right nor wrong: the run learned it, and no analysis of "
            "it has judged it out of fold.",
            "{count:,} training samples count as neither right nor wrong: the run learned them, and no analysis "
            "of it has judged them out of fold.",
            lag.unjudged,
        )
        remarks.append(unjudged)
    if order == "unfamiliar" and (unranked := samples.unranked(context.dataset, run, order)):
        remarks.append(
            _("Samples not yet compared with training, which come last in file order: {count:,}.", count=unranked)
        )
    if remarks:
        notice(" ".join(remarks), "warning" if lag.merged else "quiet")


def _about_answers(lag: Lag) -> list[str]:
    if lag.merged:
        return [_("Intents have been merged, so the answers here are out of date until the run has scored again.")]
    if lag.unscored:
        return [_("New or changed samples that the run has yet to score: {count:,}.", count=lag.unscored)]
    return []


def _about_analysis(run: Run, lag: Lag) -> list[str]:
    own = run.about.analysed
    if lag.analysis == "inherited" and run.evidence.run and not run.about.outside:
        return [_("Kinds, doubts and weak slices come from the analysis of run {run}.", run=run.evidence.run)]
    if lag.analysis == "outdated" and own:
        return [_("The analysis is out of date: samples or intents have changed since.")]
    if lag.analysis == "current" and own and own.share < 1:
        return [_("The dataset is large, so {share:.0%} of it was analysed.", share=own.share)]
    return []


def coverage_remark(context: Context, splits: Sequence[Split] = ("test",)) -> None:
    """Says what an outside run's scores on these splits, or on all, leave out. It draws nothing if all is well."""
    if not (run := context.run):
        return
    by_split = {split: coverage_remarks(context.dataset, run, split) for split in splits or SPLITS}
    shared = [one for one in next(iter(by_split.values())) if all(one in said for said in by_split.values())]
    own = [
        _("{split}: {remark}", split=split_titles()[split], remark=one)
        for split, said in by_split.items()
        for one in said
        if one not in shared
    ]
    if remarks := [*own, *map(translated, shared)]:
        notice(" ".join(remarks), "warning")


def repeats_remark(context: Context) -> None:
    """Draws nothing if no test dialogue repeats a training one."""
    if context.run and (repeats := repeats_of(context.dataset, context.run)):
        notice(repeats.sentence(), "warning" if repeats.samples >= _LARGE * (repeats.samples + repeats.n) else "quiet")
