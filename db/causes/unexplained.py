"""Groups the errors that have no kind by pattern, so that a reader can look for what they share."""

from collections import Counter, defaultdict
from dataclasses import replace

from sqlalchemy import func

from db.data.datasets import Dataset
from db.models.runs import Run
from db.queries import kinds
from db.queries.expressions import inlined
from db.queries.filtering import Filter, conditions
from db.queries.scans import columns, joined, remembered
from db.schema.data import turns
from gisnn.text.tokens import tokenize

_SHORT, _LONG = 6, 13  # characters; a group is divided where its turns are short, middling and long
_DIVIDED_FROM, _LEAST_SHARED = 10, 3  # errors
_SHARED_BY = 0.15  # of a group
_MOST_READ = 2000  # errors of a group, whose phrases are counted
_PHRASE_TOKENS = (2, 3, 4)


@remembered
def patterns(dataset: Dataset, run: Run, scope: Filter, most: int = 8) -> list[tuple[Filter, int]]:
    """Gives the largest groups among the unexplained errors within `scope`: a filter that lists each, and its size.

    A group has one label and one answer. A large one is divided by length, and a phrase that many of its errors share
    makes a further group, which overlaps those.
    """
    own = Filter(outcome="wrong", kinds=(kinds.UNEXPLAINED,))
    values = [turns.c.id, turns.c.intent_id, kinds.judged, func.length(turns.c.text)]
    where = conditions(dataset, replace(scope, **own.narrowing))
    pairs: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    for id, label, answer, length in zip(*(one.tolist() for one in columns(dataset, run, values, *where)), strict=True):
        pairs[label, answer][id] = length
    found: list[tuple[Filter, int]] = []
    for (label, answer), lengths in sorted(pairs.items(), key=lambda pair: (-len(pair[1]), pair[0]))[:most]:
        pair = replace(own, labels=(label,), predicted=(answer,))
        bands = ((0, _SHORT), (_SHORT + 1, _LONG - 1), (_LONG, max(lengths.values())))
        sizes = {band: sum(band[0] <= length <= band[1] for length in lengths.values()) for band in bands}
        if len(lengths) < _DIVIDED_FROM or len(lengths) in sizes.values() or scope.length:
            found.append((pair, len(lengths)))
        else:
            found += [(replace(pair, length=band), size) for band, size in sizes.items() if size]
        if _LEAST_SHARED <= len(lengths) <= _MOST_READ and not scope.phrase:
            query = joined(dataset, None, turns.c.text).where(turns.c.id.in_(inlined(sorted(lengths))))
            phrase, size = _shared_phrase([text for (text,) in dataset.store.rows(query)])
            if size == len(lengths) and found[-1][0] == pair:
                found.pop()
            if size >= max(_LEAST_SHARED, _SHARED_BY * len(lengths)):
                found.append((replace(pair, phrase=phrase), size))
    return sorted(found, key=lambda group: -group[1])[:most]


def _shared_phrase(texts: list[str]) -> tuple[str, int]:
    """Gives the phrase that most of these texts have, the longest of several, and how many texts have it."""
    tokens, uses = tokenize(texts), Counter[str]()
    for pieces in map(tokens.pieces, range(len(texts))):
        runs = (pieces[at : at + size] for size in _PHRASE_TOKENS for at in range(len(pieces) - size + 1))
        uses.update({"".join(run).strip() for run in runs if all(piece.strip().isalnum() for piece in run)})
    phrase = max(uses, key=lambda phrase: (uses[phrase], len(phrase), phrase), default="")
    return phrase, sum(phrase in text for text in texts) if phrase else 0
