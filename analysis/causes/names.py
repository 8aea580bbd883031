"""Finds new names, the known names that they may be mishearings of, and turns that only look like names."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from analysis.causes.words import Cues, Words, commonest
from analysis.diagnosis.neighbours import plain
from gisnn.data.corpus import NO_LABEL, TRAIN, Corpus
from gisnn.spans import Span
from gisnn.text.keys import Ints, distinct, find, spans
from gisnn.text.tokens import MAX_CHARACTERS

_IN_NAMES, _NAMES_COVER = 0.5, 0.5  # shares of a word's uses, and of a text's tokens
_LEAST_SCORE = 0.8  # of a listed name, which may be of another sort than the span
_SHORTEST_HOMOPHONE = 3  # a shorter name sounds like another by accident
_MOST_COST = 6.0  # for each character, in `gisnn.text.sound_distance`; a dearer value is another form of the name


def new_names(corpus: Corpus, rows: Ints, lexicons: Mapping[str, Sequence[str]]) -> dict[int, Span]:
    """Gives, by place in `rows`, each sample's longest span that no list and no other training dialogue has.

    A number, such as one to dial, is no name.
    """
    texts, dialogues = corpus.texts_at(np.arange(len(corpus.text))), corpus.dialogue.tolist()
    said = {row: [plain(texts[row][one.start : one.end]) for one in own] for row, own in corpus.spans.items() if own}
    taught = defaultdict(set)
    for row, names in said.items():
        for name in names if corpus.split[row] == TRAIN else ():
            taught[name].add(dialogues[row])
    listed = {name.lower() for names in lexicons.values() for name in names}
    found = {}
    for place, row in enumerate(rows.tolist()):
        new = [
            one
            for one, name in zip(corpus.spans.get(row, ()), said.get(row, ()), strict=True)
            if not name.isdigit()
            and taught[name] <= {dialogues[row]}
            and listed.isdisjoint((name, texts[row][one.start : one.end].lower()))
        ]
        if new:
            found[place] = max(new, key=lambda one: one.end - one.start)
    return found


def cued_intents(corpus: Corpus, rows: Ints, names: Mapping[int, Span], cues: Cues, topics: Ints) -> Ints:
    """Gives each sample's label if a word outside its new name points to that label's topic, and otherwise -1."""
    start, end = np.zeros((2, len(rows)), np.int64)
    for place, one in names.items():
        start[place], end[place] = one.start, one.end
    order, text, label = np.argsort(cues.text, kind="stable"), corpus.text[rows], corpus.label[rows]
    first, last = (np.searchsorted(cues.text[order], text, side) for side in ("left", "right"))
    sample, cue = np.repeat(np.arange(len(rows)), last - first), order[spans(first, last - first)]
    outside = (cues.end[cue] <= start[sample]) | (cues.start[cue] >= end[sample])
    agrees = outside & (cues.points_to[cue] == np.append(topics, -1)[label[sample]])
    return np.where(np.bincount(sample[agrees], minlength=len(rows)) > 0, label, -1)


def name_parts(corpus: Corpus, words: Words) -> tuple[Cues, Ints]:
    """Finds the texts that are mostly made of words which other training texts have chiefly inside names.

    Gives the longest such word of each, which points to the intent of those names, and another text with it in a name.
    """
    tokens = words.tokens
    span_at = np.zeros(len(tokens.codes), np.int64)
    for row, own in corpus.spans.items():
        origin = tokens.origins[corpus.text[row]]
        for number, one in enumerate(own if corpus.split[row] == TRAIN else (), 1):
            span_at[origin + one.start : origin + min(one.end, MAX_CHARACTERS)] = number
    first, last = (span_at[tokens.starts[token]] for token in (words.first, words.first + words.size - 1))
    inside = np.flatnonzero((first > 0) & (first == last) & (words.label[words.text] != NO_LABEL))
    cell = words.word * len(words.label) + words.text
    named = distinct(cell[inside])
    word, text = np.divmod(named, len(words.label))
    intent = commonest(word, words.label[text], words.word.max(initial=0) + 1)
    named, word, text = (part[words.label[text] == intent[word]] for part in (named, word, text))

    agreeing = np.bincount(word, minlength=len(intent))[words.word] - (find(named, cell) >= 0)
    at = np.flatnonzero((agreeing >= np.maximum(_IN_NAMES * words.others, 1)) & ~words.is_character)
    covered = np.bincount(tokens.owner[distinct(spans(words.first[at], words.size[at]))], minlength=len(words.label))
    at = at[covered[words.text[at]] >= _NAMES_COVER * words.lengths[words.text[at]]]
    found = words.as_cues(at, intent[words.word[at]], agreeing[at], words.size[at] + agreeing[at] / len(words.label))
    example = np.searchsorted(word, found.word)
    return found, text[example + (text[example] == found.text)]


def meant_names(
    corpus: Corpus, rows: Ints, names: Mapping[int, Span], lexicons: Mapping[str, Sequence[str]]
) -> dict[int, str]:
    """Gives the name that was meant, for those of the `new_names` that were misheard.

    That is the span's own value if it sounds near, or else a listed name that does, or else a name of the same slot in
    training that sounds just the same.
    """
    from gisnn.text.known_names import sound_keys  # pypinyin is slow to import
    from gisnn.text.name_matching import NameMatcher
    from gisnn.text.sound_distance import Strings, distances, spoken

    texts = corpus.texts_at(rows)
    heard = {place: texts[place][one.start : one.end] for place, one in names.items()}
    heard = {place: name for place, name in heard.items() if name.strip()}
    taught = sorted(
        {
            (one.label, corpus.texts[corpus.text[row]][one.start : one.end])
            for row, own in corpus.spans.items()
            for one in own
            if corpus.split[row] == TRAIN and one.end - one.start >= _SHORTEST_HOMOPHONE
        }
    )
    if not heard:
        return {}
    by_sound = defaultdict(list)
    for (slot, name), key in zip(taught, sound_keys([name for _, name in taught]).tolist(), strict=True):
        by_sound[slot, key].append(name)
    meant = {
        place: other
        for (place, name), key in zip(heard.items(), sound_keys(list(heard.values())).tolist(), strict=True)
        for other in by_sound[names[place].label, key]
        if plain(other) != plain(name)
    }
    if lexicons:
        matcher = NameMatcher.build({"": [name for listed in lexicons.values() for name in listed]})
        matches = matcher.match_many("", [(name, 0, len(name)) for name in heard.values()], threshold=_LEAST_SCORE)
        meant |= {place: match.name for place, match in zip(heard, matches, strict=True) if match and match.score < 1}
    values = {place: value for place in heard if (value := names[place].value) and value.strip()}
    if values := {place: value for place, value in values.items() if spoken(value) != spoken(heard[place])}:
        ours, theirs = (Strings.of([spoken(side[place]) for place in values]) for side in (heard, values))
        each = np.arange(len(values))
        near = distances(ours, each, theirs, each) <= _MOST_COST * ours.lengths(each)
        meant |= {place: value for (place, value), kept in zip(values.items(), near, strict=True) if kept}
    return meant
