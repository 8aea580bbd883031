"""Works out the evidence behind the kinds of error, in each stage of an analysis."""

from typing import TYPE_CHECKING

import numpy as np

from analysis.causes.gathering import gather
from analysis.diagnosis.kinds import decisive_corrections, misleading_intents
from db.data.datasets import intent_topics
from db.models.predictions import Columns
from gisnn.data.corpus import NO_LABEL, TRAIN
from gisnn.data.topics import topic_groups
from gisnn.linear.features import sources
from gisnn.text.corrections import Corrector
from gisnn.text.keys import Ints
from workflows.diagnosis.cross_validation import Answers

if TYPE_CHECKING:
    from workflows.diagnosis.evidence import Analysis

_SURE = 0.6  # a turn without a label is taken for an intent that its words give this probability


def cause_columns(analysis: "Analysis", answers: Answers) -> Columns:
    """Gives columns of `evidence`, with an item for each of `analysis.rows`. What goes by sound waits to be refined."""
    corpus, linear = analysis.corpus, analysis.linear
    columns = gather(
        corpus,
        analysis.turn_ids,
        read=_readings(analysis),
        topics=np.array(topic_groups(corpus.intents, intent_topics(analysis.dataset))),
        voters=analysis.near.voters,
        lexicons=analysis.lexicons,
        by_sound=answers.refined,
    )
    columns["misleading_intent_id"] = misleading_intents(linear.with_history, linear.alone, corpus.label[analysis.rows])
    return columns | _mended(analysis) if answers.refined else columns


def _readings(analysis: "Analysis") -> Ints:
    """Gives each row's label. An earlier user turn that has none gets what its words alone clearly read as."""
    corpus, linear, read = analysis.corpus, analysis.linear, analysis.corpus.label.copy()
    earlier = np.unique(corpus.previous[corpus.previous >= 0])
    if len(rows := earlier[read[earlier] == NO_LABEL]):
        alone = linear.probabilities(linear.paths_of(linear.features.bags, sources(corpus, rows, 0), linear.fold[rows]))
        read[rows] = np.where(alone.max(1) >= _SURE, alone.argmax(1), NO_LABEL)
    return read


def _mended(analysis: "Analysis") -> Columns:
    corpus, rows, linear = analysis.corpus, analysis.rows, analysis.linear
    corrector = Corrector(corpus.texts[text] for text in np.unique(corpus.text[corpus.split == TRAIN]))
    mends = {text: corrector.corrections(corpus.texts[text]) for text in np.unique(corpus.text[rows]).tolist()}
    listed = [mends[text] for text in corpus.text[rows].tolist()]
    owner, proposed = np.repeat(np.arange(len(rows)), [len(own) for own in listed]), [t for own in listed for t in own]
    corrected = linear.reworded(rows[owner], proposed)
    misheard, mend = decisive_corrections(linear.with_history, owner, corrected)
    texts, mended = np.full(len(rows), None), np.full(len(rows), -1)
    texts[misheard], mended[misheard] = [proposed[at] for at in mend], corrected[mend].argmax(1)
    return {"mended_text": texts, "mended_intent_id": mended}
