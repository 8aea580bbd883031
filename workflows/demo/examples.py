"""Finds the dialogues that the demo offers: the clearest in the user's own data, and the paper's."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from threading import Lock

from cachetools import LRUCache, cached

from analysis.demo.steps import Step
from analysis.demo.wording import Wording, is_unfit
from db.queries import stories
from db.queries.freshness import stage_of
from db.queries.stories import Place
from gisnn.dialogue import Turn
from gisnn.paper import TABLE_4_DIALOGUES
from workflows.demo.demo_run import DemoRun
from workflows.demo.stories import Story, address_of

_CANDIDATES, _OUTSIDE_CANDIDATES = 200, 32  # each of an outside model's answers is a call
_OF_A_KIND, _STEPS_JUDGED, _TURNS_READ = 3, 6, 15_000
_SURE, _LONG = 0.6, 20
_NEARLY_AS_GOOD = 1.25  # the faults that a further story of a kind may have beyond the best one's
_SEARCH_AGAIN = 1.01  # when the label log has grown by this factor

_CATCH_ALL = re.compile(
    r"^(others?|chat|chitchat|none|unknown|oos|(no|not|non)[\W_].*|非.*|闲聊|其[他它])$", re.IGNORECASE
)
_NAMES = {  # how datasets name the two intents of the paper's examples
    "music": re.compile(r"^(?!(no|not|non)[\W_]|非).*(music|song|音乐|歌)", re.IGNORECASE),
    "call": re.compile(r"(?<![a-z])(call|phone)|通话|电话", re.IGNORECASE),
}
_STARTING = re.compile(r"play|make|播放|点歌|拨打", re.IGNORECASE)
_SONG, _CONTACT = (("点一首筷子兄弟的歌", "父亲"), "music"), (("选取联系人", "父亲"), "call")
_PAPER: dict[str, list[tuple[tuple[str, ...], str]]] = {
    "paper-same-words": [_SONG, _CONTACT],
    "paper-slip": [(("你这机器人会干点啥", "张首歌"), "music")],
    "paper-shift": [(("打开桌面文件", "算了放歌吧"), "music")],
    **{f"paper-table-4-{at}": [(texts, "music")] for at, texts in enumerate(TABLE_4_DIALOGUES, 1)},
}


@dataclass(frozen=True)
class _Candidate:
    """A _Candidate is a stored sample after its history, with the run's answers."""

    place: Place
    turns: list[Turn]
    steps: list[Step]
    oddness: float  # `_oddness` says how its wording is rated.

    @property
    def last(self) -> Step:
        return self.steps[-1]

    @property
    def faults(self) -> float:
        """Adds up what would distract from its point. An earlier turn that is answered wrongly weighs most."""
        return (
            3 * any(step.right is False for step in self.steps[:-1])
            + self.oddness
            + any(_CATCH_ALL.match(step.intent) for step in self.steps[:-1])  # what is said there is often noise
            + bool(_CATCH_ALL.match(self.last.intent))
            + 2 * (1 - min(step.confidence for step in self.steps))
            + 0.5 * any(step.shut and step.move == "follow_up" for step in self.steps)
            + 0.5 * any(len(turn.text) > _LONG for turn in self.turns)
            + 0.5 * (len({step.turn.text for step in self.steps}) < len(self.steps))
            + 0.1 * len(self.turns)
        )


@dataclass
class _Search:
    """A _Search holds the stories that were last found for a run, and the label log's last entry at that time."""

    found: Sequence[Story] = ()
    entries: int = 0


def on_offer(demo_run: DemoRun) -> list[Story]:
    """Gives the dataset's successes, then the paper's stories, those answered rightly first, then a failure."""
    own = from_the_data(demo_run)
    paper = from_the_paper(demo_run.intents)
    right = [all(step.right for step in steps) for steps in last_steps(demo_run, paper)]
    paper = [story for _right, story in sorted(zip(right, paper, strict=True), key=lambda pair: not pair[0])]
    return sorted([*own, *paper], key=lambda story: story.kind == "misled")


def from_the_paper(intents: Sequence[str]) -> list[Story]:
    """Gives the paper's stories whose intents the dataset has. If it has only music and one other, a call is that."""
    fitting = {
        meaning: min(named, key=lambda name: (not _STARTING.search(name), len(name)))
        for meaning, pattern in _NAMES.items()
        if (named := list(filter(pattern.search, intents)))
    }
    if "music" in fitting and len(intents) == 2:
        fitting["call"] = next(name for name in intents if name != fitting["music"])
    return [
        Story(
            key, [[*map(Turn, texts[:-1]), Turn(texts[-1], intent=fitting[meaning])] for texts, meaning in cases], key
        )
        for key, cases in _PAPER.items()
        if all(meaning in fitting for _texts, meaning in cases)
    ]


def from_the_data(demo_run: DemoRun) -> list[Story]:
    """Gives in turn a follow-up that needed its history, a topic shift, and the same words with two meanings.

    One that the run was misled by comes last. The search is kept while a few labels change, so the stories stay in
    their places meanwhile. A story whose own labels have changed is left out until the next search.
    """
    dataset, last = demo_run.dataset, _last_search(demo_run)
    entries = stories.last_log_entry(dataset)
    if not (last.found and last.entries <= entries <= last.entries * _SEARCH_AGAIN):
        last.found, last.entries = _search(demo_run), entries
    found = last.found  # Another visitor's search may replace it.
    places = [[turns[-1].meta["place"] for turns in story.dialogues] for story in found]
    today = stories.turns_at(dataset, [place for own in places for place in own])
    return [story for story, own in zip(found, places, strict=True) if story.dialogues == [*map(today.get, own)]]


def _searched_with(demo_run: DemoRun) -> tuple:
    dataset, run = demo_run.dataset, demo_run.run
    return dataset.store.backend.title, run.id, run.created_at, repr(run.marks), stage_of(run), *demo_run.topics.items()


@cached(LRUCache(8), _searched_with, Lock())
def _last_search(demo_run: DemoRun) -> _Search:
    return _Search()


def _search(demo_run: DemoRun) -> list[Story]:
    """Stored predictions name the candidates, and the run is then asked about each."""
    dataset, run = demo_run.dataset, demo_run.run
    wording = Wording(stories.thinned(dataset, _TURNS_READ)[0].texts)
    most = _OUTSIDE_CANDIDATES if run.about.outside else _CANDIDATES

    def asked(places: list[Place]) -> list[_Candidate]:
        return _candidates(demo_run, places, wording)

    rescued = [one for one in asked(stories.rescues(dataset, run, most)) if one.last.happening == "settled"]
    shifted = [one for one in asked(stories.shifts(dataset, run, most)) if one.last.move == "shift"]
    misled = [one for one in asked(stories.misreadings(dataset, run, most // 4)) if one.last.happening == "misled"]
    follow_ups = _clearest([one for one in rescued if one.last.move == "follow_up"], "settled", _gain)
    successes = [
        follow_ups,
        _clearest([one for one in shifted if one.last.happening in ("set_aside", "unaided")], "set_aside", _drop),
        _two_meanings([asked(places) for places in stories.ambiguous(dataset, run, most // 16)], follow_ups),
    ]
    in_turn = [story for row in zip_longest(*successes) for story in row if story]
    return [*in_turn, *_clearest(misled, "misled", lambda one: one.last.loss)[:1]]


def _candidates(demo_run: DemoRun, places: list[Place], wording: Wording) -> list[_Candidate]:
    """Asks the run about these samples, except those that are cut off or unfit to be shown."""
    said = stories.turns_at(demo_run.dataset, places)
    fit = {
        place: turns
        for place, turns in said.items()
        if not wording.is_cut_off(turns[-1].text) and not any(is_unfit(turn.text) for turn in turns)
    }
    answered = zip(fit.items(), demo_run.steps_of_each(list(fit.values()), _STEPS_JUDGED), strict=True)
    return [_Candidate(place, turns, steps, _oddness(turns, wording)) for (place, turns), steps in answered]


def _oddness(turns: list[Turn], wording: Wording) -> float:
    """Rates a dialogue by its oddest turn, and by whether other users have said its last, which matters most."""
    oddest = max(2 * wording.oddness(turn.text) + wording.is_cut_off(turn.text) for turn in turns)
    return oddest + (not wording.is_common(turns[-1].text)) / 2


def _clearest(candidates: list[_Candidate], kind: str, clarity: Callable[[_Candidate], float]) -> list[Story]:
    """Gives the best few, each with other words and other intents."""
    chosen: list[Story] = []
    seen: set[object] = set()
    ranked = sorted(candidates, key=lambda one: one.faults - clarity(one))
    for one in ranked:
        marks = {one.last.turn.text, (one.last.before, one.last.intent)}
        if seen.isdisjoint(marks) and one.faults <= ranked[0].faults + _NEARLY_AS_GOOD:
            seen |= marks
            chosen.append(Story(address_of([one.place]), [one.turns], kind))
    return chosen[:_OF_A_KIND]


def _gain(candidate: _Candidate) -> float:
    return candidate.last.gain


def _drop(shift: _Candidate) -> float:
    """Rates how clear a shift is. It is clearest where the gate is shut, after a turn at which it was open."""
    return (shift.last.happening == "set_aside") + (shift.steps[-2].gate or 0) - (shift.last.gate or 0)


def _two_meanings(by_text: list[list[_Candidate]], shown: list[Story]) -> list[Story]:
    """Gives the best few pairs of samples that have the same words, different intents and sure, right answers.

    A sample that is `shown` already is used only for want of another.
    """

    def rank(one: _Candidate) -> float:
        return one.faults - _gain(one) + any(one.turns in story.dialogues for story in shown) / 2

    pairs = []
    for candidates in by_text:
        right = sorted((one for one in candidates if one.last.right and one.last.confidence >= _SURE), key=rank)
        if other := next((one for one in right if one.last.intent != right[0].last.intent), None):
            pairs.append((right[0], other))
    pairs.sort(key=lambda pair: sum(one.faults - one.last.confidence for one in pair))
    return [
        Story(address_of([one.place for one in pair]), [one.turns for one in pair], "same_words")
        for pair in pairs[: _OF_A_KIND - 1]
    ]


def last_steps(demo_run: DemoRun, told: Sequence[Story]) -> list[list[Step]]:
    """Gives, for each story, the last step of each of its dialogues. All are scored together."""
    steps = iter(demo_run.steps_of_each([turns for story in told for turns in story.dialogues], 1))
    return [[next(steps)[0] for _turns in story.dialogues] for story in told]
