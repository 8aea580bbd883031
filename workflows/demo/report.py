"""Writes the report: one offline page on a run's scores, its errors, what changed, and the stories."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from markupsafe import Markup

from analysis.scores.confusion import intent_scores, share
from analysis.scores.intervals import Difference, paired_test
from db.data.datasets import SAMPLE, Dataset
from db.models.runs import Run, changed_since, previous_run
from db.queries import counts
from db.queries.counts import Changes, dataset_size
from db.queries.filtering import Filter
from db.queries.kinds import FROM_SCORING
from drawing.dialogue import dialogue_html
from drawing.flows import diagram
from drawing.language import TAGS, speaking
from drawing.templating import stylesheet
from drawing.terms import cause_titles, gate_meaning, kind_meanings, slot_score_meanings
from workflows.demo import stories
from workflows.demo.demo_run import DemoRun
from workflows.demo.examples import on_offer
from workflows.demo.flow_summary import summarise_flows
from workflows.models.repeats import repeats_of
from workflows.models.scoring import is_measured, score_missing, scores_of
from workflows.models.slot_scores import slot_scores_of

_TEST = Filter(splits=("test",))
_STORY_STEPS = 4


@dataclass(frozen=True)
class Since:
    """A Since holds what changed since the previous run, on the test samples and today's labels."""

    run: Run
    labels: int  # changed since it was trained
    whole: Changes
    by_intent: dict[str, Changes]  # those with a change, the most changed first
    difference: Difference


def report(demo_run: DemoRun, language: str, *, against: Run | None = None) -> bytes:
    """Gives a page in that language, which needs no network and holds no script."""
    dataset = demo_run.dataset
    demo_run = DemoRun(dataset, run := score_missing(dataset, demo_run.run))
    shown = stories.pinned(dataset) or on_offer(demo_run)
    tested, causes = counts.by_cause(dataset, run, _TEST)
    analysed = run.is_analysed
    counted = causes if analysed else FROM_SCORING if run.capabilities.history else ()
    summary = summarise_flows(demo_run)
    with speaking(language):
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
            tested=tested,
            analysed=analysed,
            kinds=[
                (title, kind_meanings()[name], causes[name] if name in counted else None)
                for name, title in cause_titles().items()
            ],
            since=_since(dataset, run, against or previous_run(dataset, run)),
            flow_summary=summary,
            diagram=summary and diagram(summary.flows.pairs, demo_run.colours),
            stories=[
                (story, demo_run.scene(story.dialogues, _STORY_STEPS), _views(demo_run, story)) for story in shown
            ],
        )
    return page.encode()


def _since(dataset: Dataset, run: Run, earlier: Run | None) -> Since | None:
    if earlier is None:
        return None
    by_intent, _by_kind, gains = counts.changes(dataset, run, score_missing(dataset, earlier), _TEST)
    whole = sum(by_intent.values(), Changes())
    moved = sorted(by_intent.items(), key=lambda one: -one[1].fixed - one[1].broken)
    changed = {name: change for name, change in moved if change.fixed or change.broken}
    return Since(earlier, len(changed_since(dataset, earlier)), whole, changed, paired_test(gains, whole.samples))


def _views(demo_run: DemoRun, story: stories.Story) -> list[Markup]:
    about = demo_run.run.about
    draw = partial(dialogue_html, gate_spread=about.gate_spread, shifts_inferred=bool(about.shifts_inferred))
    return [draw(turns, demo_run.model.explain(turns), colours=demo_run.colours) for turns in story.dialogues]
