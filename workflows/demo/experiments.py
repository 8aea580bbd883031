"""Tries one dialogue with its gate held at each setting, another history, and a misheard character."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from analysis.demo.steps import Step
from db.queries import stories
from gisnn.dialogue import Turn
from gisnn.text.pinyin import readings, spelling, usual_reading
from gisnn.text.recognition_errors import SoundAlikes
from workflows.demo.demo_run import DemoRun
from workflows.models.what_if import Change, words

GATE_SETTINGS = [at / 20 for at in range(21)]
_TURNS_READ, _PLACES, _ALIKES, _CONTROLS = 5000, 3, 5, 9
_CARRIED = 0.1


@dataclass(frozen=True)
class Hearing:
    """A Hearing is one way of recognising the last turn. Its shares are of the intent that the true text gets."""

    text: str
    pinyin: list[str]
    intent: str
    share: float
    share_alone: float  # without the history


@dataclass(frozen=True)
class RecognitionError:
    """A RecognitionError holds the character at `place` as said, as a sound-alike, and as one of another sound.

    Both changes lose the character, and only the second loses its sound. The gap between them is the pinyin's doing.
    """

    place: int
    said: Hearing
    alike: Hearing
    unlike: Hearing

    @property
    def held(self) -> bool:
        return self.alike.intent == self.said.intent

    @property
    def gaps(self) -> tuple[float, float]:
        """Gives the gap with the history and without. Any gain on what was said comes from meaning, and is left out."""
        said, alike, unlike = self.said, self.alike, self.unlike
        kept, kept_alone = min(alike.share, said.share), min(alike.share_alone, said.share_alone)
        return kept - unlike.share, kept_alone - unlike.share_alone

    @property
    def carried(self) -> bool:
        return self.gaps[0] >= _CARRIED

    @property
    def carried_alone(self) -> bool:
        return self.gaps[1] >= _CARRIED


@dataclass(frozen=True)
class Characters:
    """A Characters holds the characters that a dataset's speakers use."""

    alikes: SoundAlikes
    characters: list[str]


def ear_of(demo_run: DemoRun) -> Characters:
    texts = stories.thinned(demo_run.dataset, _TURNS_READ)[0].texts
    return Characters(SoundAlikes(texts), [one for one in sorted(set("".join(texts))) if usual_reading(ord(one))])


def gate_sweep(demo_run: DemoRun, turns: Sequence[Turn]) -> list[Step]:
    """Gives the last turn's step with the gate held at each of GATE_SETTINGS."""
    return demo_run.answers(turns, [Change(gate=setting) for setting in GATE_SETTINGS])


def other_histories(demo_run: DemoRun, turns: Sequence[Turn], examples: Sequence[Sequence[Turn]]) -> list[list[Turn]]:
    """Gives dialogues that end in the same words as `turns`, after the histories of the `examples` or after none.

    Those that change the answer come first. Among them, an example that really ends in these words leads, and keeps
    its label. The rest go by how much the history adds to the new answer.
    """
    last = Turn(turns[-1].text)
    moved = [list(one) if one[-1].text == last.text else [*one[:-1], last] for one in [*examples, [last]]]
    moved.sort(key=lambda one: one[-1].intent is not None)  # of two with the same words, the later one is kept
    distinct = {tuple(words(one)): one for one in moved if words(one) != words(turns)}
    own, *steps = (step for (step,) in demo_run.steps_of_each([turns, *distinct.values()], 1))
    ranked = zip(steps, distinct.values(), strict=True)
    return [one for _step, one in sorted(ranked, key=lambda pair: _contrast(pair[0], own), reverse=True)]


def recognition_errors_of(demo_run: DemoRun, turns: Sequence[Turn], used: Characters) -> list[RecognitionError]:
    """Mishears the last turn's most decisive characters. The errors in which the sound matters most come first.

    The character of another sound is the median of several, so that it is no lucky pick.
    """
    text, random = turns[-1].text, Random(0)
    heard, sounds = [used.alikes.mishear_share(text, 1, random) for _ in range(_ALIKES)], readings(text)
    last = demo_run.model.explain(turns).turns[-1]
    weights = [weight for token, weight in zip(last.tokens, last.attribution or [], strict=False) for _ in token]
    alikes = {at: sorted({one[at] for one in heard} - {text[at]}) for at in range(len(weights))}
    found = []
    for place in sorted(filter(alikes.get, alikes), key=lambda at: -weights[at])[:_PLACES]:
        if others := [one for one in used.characters if _final(one) != spelling(sounds[place])[1]]:
            characters = [text[place], *random.choices(others, k=_CONTROLS), *alikes[place]]
            said, *rest = _variants(demo_run, turns, [text[:place] + one + text[place + 1 :] for one in characters])
            unlike = sorted(rest[:_CONTROLS], key=lambda one: one.share + one.share_alone)[_CONTROLS // 2]
            found += [RecognitionError(place, said, alike, unlike) for alike in rest[_CONTROLS:]]
    return sorted(found, key=lambda error: (not error.held, -max(error.gaps)))


def _variants(demo_run: DemoRun, turns: Sequence[Turn], texts: list[str]) -> list[Hearing]:
    """Asks the run about each text as the last turn. The first of the `texts` is what was said."""
    steps = demo_run.answers(turns, [Change(reworded={len(turns) - 1: Turn(text)}) for text in texts])
    meant = steps[0].intent
    return [
        Hearing(text, readings(text), step.intent, step.probabilities[meant], (step.alone or step.probabilities)[meant])
        for text, step in zip(texts, steps, strict=True)
    ]


def _contrast(other: Step, own: Step) -> tuple[bool, bool, float]:
    return other.intent != own.intent, bool(other.right), other.gain + other.confidence


def _final(character: str) -> str:
    return spelling(usual_reading(ord(character)))[1]
