"""Measures the figures of docs/benchmarks.md: `python -m benchmarks.scale [commands] [start] [pages] [team]`."""

import shutil
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.common import command
from benchmarks.scale.commands import SIZES, time_commands
from benchmarks.scale.pages import time_pages
from benchmarks.scale.start import time_start
from benchmarks.scale.team import time_team
from commands.printing import print_table
from tests import postgresql
from tests.browser.driving import launch

_PARTS = ("commands", "start", "pages", "team")
_ON_POSTGRESQL = ("CCKS2018", "1,000,000")
_TEAMS = [("CCKS2018", "SQLite"), ("1,000,000", "SQLite"), ("CCKS2018", "PostgreSQL")]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=_PARTS, help="The others use the workspaces that `commands` makes.")
    parser.add_argument("--folder", type=Path, help="Keeps those workspaces for another run.")
    parser.add_argument("--size", action="append", choices=SIZES)
    parser.add_argument("--database", action="append", choices=["SQLite", "PostgreSQL"])
    parser.add_argument("--seed", type=int, default=0, help="Of the made-up datasets.")
    given = parser.parse_args()
    sizes = given.size or SIZES
    cases = [
        (size, database)
        for database in given.database or ["SQLite", "PostgreSQL"]
        for size in sizes
        if database == "SQLite" or size in _ON_POSTGRESQL
    ]
    with TemporaryDirectory() as temporary, sync_playwright() as playwright:
        (folder := given.folder or Path(temporary)).mkdir(exist_ok=True)
        browser = launch(playwright)

        def each(measure: Callable[..., dict[str, str]], cases: list[tuple[str, str]]) -> dict[str, dict[str, str]]:
            found = {}
            for size, database in cases:
                with _copy_of(folder / f"{size}.db", database) as (workspace, scratch):
                    title = size if database == "SQLite" else f"{size}, {database}"
                    found[title] = measure(browser, workspace, scratch)
            return found

        measures = {
            "commands": lambda: {size: time_commands(size, folder, given.seed) for size in sizes},
            "start": lambda: each(time_start, [case for case in cases if case[1] == "SQLite"]),
            "pages": lambda: each(time_pages, cases),
            "team": lambda: each(time_team, [case for case in cases if case in _TEAMS]),
        }
        for part in given.parts:
            columns = measures[part]()
            titles = dict.fromkeys(title for column in columns.values() for title in column)
            print_table(["", *columns], [[title, *(one.get(title) for one in columns.values())] for title in titles])
            print(flush=True)


@contextmanager
def _copy_of(workspace: Path, database: str) -> Iterator[tuple[str, Path]]:
    with TemporaryDirectory() as folder:
        if database == "SQLite":
            yield shutil.copy(workspace, folder), Path(folder)
            return
        with postgresql.running() as server, server.database() as url:
            command("copy", url, "--db", workspace)
            yield url, Path(folder)


if __name__ == "__main__":
    main()
