"""Works out the evidence behind the kinds of error, in each stage of an analysis."""

from typing import TYPE_CHECKING

import numpy as np

from analysis.diagnosis.kinds import decisive_corrections
from db.models.predictions import Columns
from gisnn.data.corpus import TRAIN
from gisnn.text.corrections import Corrector
from workflows.diagnosis.cross_validation import Answers

if TYPE_CHECKING:
    from workflows.diagnosis.evidence import Analysis


def cause_columns(analysis: "Analysis", answers: Answers) -> Columns:
    """Gives columns of `evidence`, with an item for each of `analysis.rows`."""
    return _mended(analysis) if answers.refined else {}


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
