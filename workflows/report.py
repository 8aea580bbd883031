"""The report: one offline page on a run's scores, its errors, what changed, and the stories."""

from dataclasses import dataclass
from datetime import datetime

from markupsafe import Markup

from analysis.confusion import intent_scores, share
from analysis.intervals import Difference, paired_test
from db import tallies
from db.datasets import SAMPLE, Dataset
from db.filtering import Filter
from db.kinds import FROM_SCORING
from db.runs import Run, all_runs, changed_since
from db.tallies import Changes, counts
from drawing.dialogue import dialogue_html
from drawing.flows import diagram
from drawing.gate import gate_meaning
from drawing.language import TAGS, speaking
from drawing.templating import stylesheet
from drawing.terms import cause_titles, kind_meanings
from gisnn.dialogue import Turn
from gisnn.recipes import TABLE_4
from workflows import stories
from workflows.errors import has_evidence
from workflows.examples import on_offer
from workflows.picture import big_picture
from workflows.repeats import repeats_of
from workflows.scenes import Stage
from workflows.scoring import is_measured, score_missing, scores_of

_TEST = Filter(splits=("test",))
_STORY_STEPS = 4


@dataclass(frozen=True)
class Since:
    """What changed since the previous run, on the test samples and today's labels."""

    run: Run
    labels: int  # changed since it was trained
    whole: Changes
    by_intent: dict[str, Changes]  # those with a change, the most changed first
    difference: Difference


def previous_run(dataset: Dataset, run: Run) -> Run | None:
    """The run that it continued, or the last of its model, or the last that was not trained only for Table 4."""
    earlier = [other for other in all_runs(dataset) if other.id < run.id]

    def distance(other: Run) -> tuple[bool, ...]:
        return other.id != run.about.get("continued_from"), other.model != run.model, other.model in TABLE_4

    return min(earlier, key=distance, default=None)


def report(stage: Stage, language: str, *, against: Run | None = None) -> bytes:
    """Gives a page in that language, which needs no network and holds no script."""
    dataset = stage.dataset
    stage = Stage(dataset, run := score_missing(dataset, stage.run))
    told = stories.pinned(dataset) or on_offer(stage)
    tested, causes = tallies.by_cause(dataset, run, _TEST)
    analysed = has_evidence(run)
    counted = causes if analysed else FROM_SCORING if stage.model.recipe.history else ()
    picture = big_picture(stage)
    with speaking(language):
        page = stage.draw(
            "report",
            tag=TAGS[language],
            styles=Markup(stylesheet()),
            dataset=dataset,
            is_sample=dataset.name == SAMPLE,
            run=run,
            made=datetime.now().astimezone(),
            size=counts(dataset),
            scores=scores_of(dataset, run),
            imported=scores_of(dataset, run, imported=True),
            accuracy=share(tested.samples - tested.wrong, tested.samples),
            by_intent=intent_scores(tallies.pairs(dataset, run, _TEST), stage.intents),
            gate_meaning=gate_meaning(stage.colours, run.about),
            gate_outdated="measured_on" in run.about and not is_measured(dataset, run),
            repeats=repeats_of(dataset, run),
            tested=tested,
            analysed=analysed,
            kinds=[
                (title, kind_meanings()[name], causes[name] if name in counted else None)
                for name, title in cause_titles().items()
            ],
            since=_since(dataset, run, against or previous_run(dataset, run)),
            picture=picture,
            diagram=picture and diagram(picture.flows.pairs, stage.colours),
            stories=[
                (story, stage.scene(story.dialogues, _STORY_STEPS), [_view(stage, one) for one in story.dialogues])
                for story in told
            ],
        )
    return page.encode()


def _since(dataset: Dataset, run: Run, earlier: Run | None) -> Since | None:
    if earlier is None:
        return None
    by_intent, _by_kind, gains = tallies.changes(dataset, run, score_missing(dataset, earlier), _TEST)
    whole = sum(by_intent.values(), Changes())
    moved = sorted(by_intent.items(), key=lambda one: -one[1].fixed - one[1].broken)
    changed = {name: change for name, change in moved if change.fixed or change.broken}
    return Since(earlier, len(changed_since(dataset, earlier)), whole, changed, paired_test(gains, whole.samples))


def _view(stage: Stage, turns: list[Turn]) -> Markup:
    return dialogue_html(
        turns,
        stage.model.explain(turns),
        colours=stage.colours,
        gate_spread=stage.run.about.get("gate_spread", ()),
        shifts_inferred=stage.run.about.get("shifts_inferred", False),
    )
