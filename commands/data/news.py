"""Prints how an import differs from what came before it, for `gisnn imports --new`."""

from typing import Any

from commands.printing import print_json, print_table, remark, showing_progress
from db.data.datasets import Dataset, intent_names
from db.models.runs import active_run
from db.news.records import Figure
from workflows.models.scoring import score_if_answered
from workflows.news.showing import batch_with, current_news
from workflows.news.wording import footnote, intent_of, sentence


def print_news(dataset: Dataset, import_id: int | None, *, json: bool) -> None:
    batch, run = batch_with(dataset, import_id), active_run(dataset)
    if run:
        score_if_answered(dataset, run, remark)
    with showing_progress() as progress:
        news = current_news(dataset, batch, progress)
    names = intent_names(dataset)
    rows: list[dict[str, Any]] = [
        {
            "measure": one.measure,
            "intent": names.get(intent_of(one) or 0),
            "phrase": one.now.filter.text or None,
            "slot": one.slot,
            "name_list": one.name_list,
            "now": _as_json(one.now),
            "before": _as_json(one.before),
            "sentence": sentence(one, names.__getitem__),
        }
        for one in news.statements
    ]
    files = ", ".join(f"{one.id} ({one.file})" for one in batch.imports)
    remark(f"Import {files}, against what came before:")
    if json:
        print_json(rows)
    elif rows:
        counts = [[f"{row[side]['samples']:,} of {row[side]['of']:,}" for side in ("before", "now")] for row in rows]
        lines = [[*own, row["sentence"]] for own, row in zip(counts, rows, strict=True)]
        print_table(["before", "now", "difference"], lines, ragged=True)
    if said := footnote(news.statements, news.compared, has_run=run is not None):
        remark(said)


def _as_json(figure: Figure) -> dict[str, Any]:
    scope = {"imports": figure.filter.imports, "splits": figure.filter.splits or None}
    return {"share": figure.share, "samples": figure.count, "of": figure.of} | scope
