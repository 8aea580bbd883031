"""Writes the report: one offline page on a run's scores, what to fix first, what changed, and the stories."""

from datetime import datetime
from typing import Any

from markupsafe import Markup

from analysis.scores.confusion import intent_scores, share
from db.data.datasets import SAMPLE, Dataset
from db.models.pruning import keep
from db.models.runs import Run, changed_since, previous_run
from db.queries import counts
from db.queries.counts import dataset_size
from db.queries.filtering import Filter, names_today
from drawing.dialogue import dialogue_html
from drawing.filters import Names
from drawing.flows import diagram
from drawing.language import TAGS, speaking
from drawing.templating import stylesheet
from drawing.terms import gate_meaning, slot_score_meanings, split_titles
from gisnn.outside.model import ModelError
from workflows.demo import stories
from workflows.demo.demo_run import DemoRun
from workflows.demo.examples import on_offer
from workflows.demo.flow_summary import summarise_flows
from workflows.diagnosis.summary import cause_terms, causes_of, own_plan, unexplained_patterns
from workflows.models.comparison import compare
from workflows.models.repeats import repeats_of
from workflows.models.scoring import is_measured, score_if_answered, scores_of
from workflows.models.slot_scores import slot_scores_of
from workflows.outside.calling import why_not_callable
from workflows.outside.remarks import coverage_remarks

_TEST = Filter(splits=("test",))
_STORY_STEPS = 4


def report(demo_run: DemoRun, language: str, *, against: Run | None = None) -> bytes:
    """Gives a page in that language, which needs no network and holds no script."""
    dataset = demo_run.dataset
    demo_run = DemoRun(dataset, run := _scored(dataset, demo_run.run))
    keep(dataset, run)
    causes, earlier = causes_of(dataset, run, _TEST), against or previous_run(dataset, run)
    tested, names = causes.whole, Names(names_today(dataset), {}, {}, demo_run.colours)
    with speaking(language):
        plan, done_before = own_plan(dataset, run, demo_run.colours.title)
        page = demo_run.draw(
            "demo/report",
            tag=TAGS[language],
            styles=Markup(stylesheet()),
            dataset=dataset,
            is_sample=dataset.name == SAMPLE,
            made=datetime.now().astimezone(),
            size=dataset_size(dataset),
            scores=scores_of(dataset, run),
            imported=scores_of(dataset, run, imported=True),
            accuracy=share(tested.samples - tested.wrong, tested.samples),
            by_intent=intent_scores(counts.pairs(dataset, run, _TEST), demo_run.intents),
            slots=slot_scores_of(dataset, run),
            slot_meanings=slot_score_meanings(),
            gate_meaning=gate_meaning(demo_run.colours, by_topic=run.about.measured_on is not None),
            gate_outdated=run.about.measured_on is not None and not is_measured(dataset, run),
            repeats=repeats_of(dataset, run),
            coverage=coverage_remarks(dataset, run),
            causes=causes,
            patterns=unexplained_patterns(dataset, run, _TEST, names) if causes.explained is not None else [],
            plan=plan,
            done_before=done_before,
            splits=split_titles(),
            pick=lambda *_filter, **_fields: "",  # The report has no lists to lead to.
            **cause_terms(),
            since=earlier and compare(dataset, run, _scored(dataset, earlier), _TEST),
            relabelled=len(changed_since(dataset, earlier)) if earlier and not earlier.about.imported else None,
            **_flows_and_stories(demo_run),
        )
    return page.encode()


def _scored(dataset: Dataset, run: Run) -> Run:
    """An outside model that fails keeps the answers that it has, and the report says what those cover."""
    return score_if_answered(dataset, run, lambda _said: None)


def _flows_and_stories(demo_run: DemoRun) -> dict[str, Any]:
    """Gives the parts that ask the model, or else the reason why it cannot be asked."""
    without: dict[str, Any] = {"flow_summary": None, "stories": []}
    if not demo_run.run.capabilities.callable:
        return without | {"unasked": why_not_callable(demo_run.run)}
    try:
        summary, shown = summarise_flows(demo_run), stories.pinned(demo_run.dataset) or on_offer(demo_run)
        told = [(story, demo_run.scene(story.dialogues, _STORY_STEPS), _views(demo_run, story)) for story in shown]
    except ModelError as error:
        return without | {"unasked": error}
    drawn = summary and diagram(summary.flows.pairs, demo_run.colours)
    return {"flow_summary": summary, "diagram": drawn, "stories": told, "unasked": None}


def _views(demo_run: DemoRun, story: stories.Story) -> list[Markup]:
    run = demo_run.run
    return [
        dialogue_html(
            turns,
            demo_run.model.explain(turns),
            colours=demo_run.colours,
            gate_spread=run.about.gate_spread,
            shifts_inferred=bool(run.about.shifts_inferred),
            confidence=run.capabilities.confidence,
        )
        for turns in story.dialogues
    ]
