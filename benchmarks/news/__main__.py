"""Measures how often What is new speaks of a batch from the training distribution, and of one with a planted change.

python -m benchmarks.news [CORPUS ...] [--pasts 2] [--draws 25] [--sentences]

Each past is a random 60% of a corpus's dialogues, split as an import splits it, with the default model trained on it.
Batches are drawn from the other 40%. Each is compared twice: with its labels, and as a raw log.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from analysis.news.differences import Difference, compare
from analysis.news.samples import Samples
from benchmarks.news.worlds import World, unlabelled
from commands.printing import print_table, remark

CORPORA = ("NLPCC 2018", "CCKS2018", "BANKING77")
SIZES = (100, 300, 1000, 3000)
_HIDDEN = {"NLPCC 2018": "phone_call.make_a_phone_call", "BANKING77": "exchange_rate"}
_HIDDEN_TURNS = {"NLPCC 2018": (62, 124), "BANKING77": (31, 62)}
_SINGER = "陆星澜"  # made up
_WEEK = 3000

Check = Callable[[Difference], bool]


def anything(_difference: Difference) -> bool:
    return True


def unchanged(world: World) -> Iterator[tuple[str, Samples, Check]]:
    for size in SIZES:
        yield f"{size:,} samples", world.batch(world.draw(size)), anything
        yield f"{size:,} samples, a new past and no model", world.dealt_again(size), anything
    week = world.draw(_WEEK)
    yield "3,000, and 200 copies of one dialogue", world.batch([*week, *week[:1] * 200]), anything
    odd = world.draw(300, world.having(world.by_size[1]))
    yield "3,000, and one caller's 300 of one intent", world.batch([*week, *odd], one_caller=len(odd)), anything


def planted(world: World) -> Iterator[tuple[str, Samples, Check]]:
    intent = world.by_size[1]
    having, others = world.having(intent), ~world.having(intent)
    share, inside, outside = (world.share_of(intent, among) for among in (world.past, having, others))
    raised = ((share + 0.1 if share > 0.1 else 2.5 * share) - outside) / (inside - outside)  # the share of `having`
    for size in (size for size in SIZES[1:] if size * raised <= world.sizes[world.pool & having].sum()):
        batch = world.batch(
            [*world.draw(round(size * raised), having), *world.draw(round(size - size * raised), others)]
        )
        change = f"{'10 points more' if share > 0.1 else '2.5 times as much'} of one intent in {size:,}"
        yield change, batch, lambda found: found.intent == intent and found.grew
    for turns in (10, 20, 40) if world.singer_slot else ():
        batch = world.with_singer(world.batch(world.draw(_WEEK)), _SINGER, turns)
        yield (
            f"a new singer in {turns} of 3,000",
            batch,
            lambda found: bool(found.phrase and _SINGER in found.phrase.text),
        )


def hidden(world: World, turns: int) -> Iterator[tuple[str, Samples, Check]]:
    """Yields a week with the hidden intent's dialogues.

    Its label finds it, and so does a phrase of whose new samples a third or more are in those dialogues.
    """
    extra = world.draw_hidden(turns)
    batch = world.batch([*world.draw(_WEEK - turns), *extra])
    inside = batch.dialogue > batch.dialogue.max() - len(extra)

    def points_at_it(found: Difference) -> bool:
        if not found.phrase:
            return found.measure == "label" and world.corpus.intents[found.intent or 0] == world.hidden
        said = np.array([found.phrase.text.lower() in text.lower() for text in batch.texts])
        return bool(3 * (said & inside).sum() >= (said & batch.new).sum())

    yield f"{turns} turns of a hidden intent in 3,000", batch, points_at_it


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    parser.add_argument("--pasts", type=int, default=2)
    parser.add_argument("--draws", type=int, default=25, help="for each past")
    parser.add_argument("--sentences", action="store_true", help="also print what was said")
    given = parser.parse_args()
    tallies: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for name in given.corpora:
        for seed in range(given.pasts):
            remark(f"{name}: past {seed}")
            world = World(name, seed, _HIDDEN.get(name))
            kinds: list[Callable[[World], Iterator[tuple[str, Samples, Check]]]] = [unchanged, planted]
            kinds += [partial(hidden, turns=turns) for turns in _HIDDEN_TURNS.get(name, ())]
            for kind in kinds:
                for case, batch, check in (one for _ in range(given.draws) for one in kind(world)):
                    tally = tallies[name, "false alarm" if kind is unchanged else "found", case]
                    tally["draws"] += 1
                    for side, samples in (("labelled", batch), ("unlabelled", unlabelled(batch))):
                        found = compare(samples).differences
                        tally[side] += any(map(check, found))
                        if given.sentences and found:
                            said = [one.phrase or (one.measure, one.intent, one.grew) for one in found]
                            remark(f"  {case}, {side}: {said}")
    rows = [(*case, *(tally[key] for key in ("draws", "labelled", "unlabelled"))) for case, tally in tallies.items()]
    print_table(["corpus", "counts", "batch", "draws", "labelled", "unlabelled"], rows)


if __name__ == "__main__":
    main()
