"""Proposes fixes for the errors that hold unknown names: adding those very names, and uploading a whole list."""

from collections.abc import Iterator

import numpy as np

from analysis.fixes.candidates import LEAST, Candidate, Findings, commonest
from analysis.fixes.trials import ALL, Answers
from gisnn.formats.limits import NAME_CHARACTERS

_MOST = 200


def unknown_names(found: Findings) -> Iterator[Candidate]:
    """A name is of its slot or, in a dataset without slots, of its sample's intent.

    The trial adds only names from outside the fold that judges it, so it gains only where users say a name again.
    """
    trials, evidence, errors = found.trials, found.evidence, found.errors("unknown_name")
    rows = np.flatnonzero(errors)
    sorts = [evidence.slot[row] or trials.corpus.intents[found.label[row]] for row in rows.tolist()]
    if not (titles := commonest(sorts, 1)):
        return
    title, own = titles[0], rows[np.array(sorts) == titles[0]]
    listed = list(trials.lexicons.get(title, ()))

    def names(fold: int) -> list[str]:
        said = evidence.name[own[trials.outside(fold)[own]]]
        return commonest([name for name in said if name.isprintable() and len(name) <= NAME_CHARACTERS], _MOST, 1)

    def trial(fold: int) -> Answers:
        return trials.with_lists(fold, {**trials.lexicons, title: [*listed, *names(fold)]})

    if evidence.slot[own[0]]:
        yield Candidate("add_list", 1, np.isin(np.arange(len(errors)), own), about={"list_title": title})
    else:
        yield Candidate("add_list", 1, errors)
    if len(new := names(ALL)) >= LEAST:
        aimed = np.isin(np.arange(len(errors)), own[np.isin(evidence.name[own], new)])
        about = {"trial": "applied", "names": new, "list_title": title, "applies": True}
        yield Candidate("add_names", len(new), aimed, about=about, trial=trial)
