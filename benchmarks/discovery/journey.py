"""Follows a week of logs from its import to a retrained model in headless Chromium, and times `gisnn discover`.

    python -m benchmarks.discovery.journey [--draws 3] [--turns 62] [--encoder NAME]
    python -m benchmarks.discovery.journey --speed

The labelled data is NLPCC 2018 without its phone dialogues. The week has about 3,000 unlabelled turns, with enough
phone dialogues for `--turns` requests to make a call. The other phone dialogues never enter the workspace, and give
the recall. The script stands in for a person who knows the corpus's labels: it unticks each row on the first page
that is mostly of another intent, as far as the limit on clicks allows.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
from playwright.sync_api import Locator, Page, expect, sync_playwright

from benchmarks.common import command, corpus_file
from benchmarks.discovery.weeks import PHONE
from commands.printing import print_table
from db.data.datasets import Dataset, dataset_named
from db.models.runs import Run, all_runs, chosen_run
from db.workspace.store import Store
from gisnn.data.corpus import Corpus
from gisnn.dialogue import Dialogue
from gisnn.formats import read_file
from tests.browser.driving import Server, chromium_path, launch, settle
from workflows.discovery import groups
from workflows.discovery.rows import rows_of
from workflows.models.runs import own_model_of

CALL = f"{PHONE}.make_a_phone_call"
_WEEK_DIALOGUES, _HELD_OUT_DIALOGUES = 650, 500  # those without the hidden intent
_MOST_CLICKS, _CLICKS_AFTER_TICKING = 19, 4


@dataclass(frozen=True)
class Draw:
    labelled: list[Dialogue]
    week: list[Dialogue]
    held_out: list[Dialogue]


def drawn(seed: int, turns: int) -> Draw:
    dialogues = read_file(corpus_file("NLPCC 2018")).dialogues
    shuffled = [replace(one, id=f"d{at}") for at, one in enumerate(dialogues)]
    Random(seed).shuffle(shuffled)
    phone, others = ([one for one in shuffled if _has_phone(one) == wanted] for wanted in (True, False))
    taken = (
        int(np.searchsorted(np.cumsum([sum(turn.intent == CALL for turn in one.turns) for one in phone]), turns)) + 1
    )
    week, rest = [*phone[:taken], *others[:_WEEK_DIALOGUES]], others[_WEEK_DIALOGUES:]
    Random(seed).shuffle(week)
    return Draw(rest[_HELD_OUT_DIALOGUES:], week, [*phone[taken:], *rest[:_HELD_OUT_DIALOGUES]])


def _has_phone(dialogue: Dialogue) -> bool:
    return any((turn.intent or "").startswith(PHONE) for turn in dialogue.turns)


def written(path: Path, dialogues: Sequence[Dialogue], *, labels: bool) -> Path:
    lines = (
        {
            "id": one.id,
            "turns": [{"text": turn.text} | ({"intent": turn.intent} if labels else {}) for turn in one.turns],
        }
        for one in dialogues
    )
    path.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), "utf-8")
    return path


@dataclass
class Person:
    """A Person uses the page, and counts each click and key."""

    page: Page
    clicks: int = 0

    def click(self, target: Locator) -> None:
        target.wait_for()
        settle(self.page)
        target.click()
        self.clicks += 1

    def press(self, key: str) -> None:
        self.page.keyboard.press(key)
        self.clicks += 1

    def choose_file(self, button: Locator, path: Path) -> None:
        """Counts two more clicks for the system's dialog: one on the file, and one on Open."""
        with self.page.expect_file_chooser() as dialog:
            self.click(button)
        dialog.value.set_files(path)
        self.clicks += 2


def journey(person: Person, dataset: Dataset, draw: Draw, week: Path) -> list[object]:
    """Goes from Overview to the new run, and gives what the table says of the group."""
    page, truth = person.page, {(one.id, at): turn.intent for one in draw.week for at, turn in enumerate(one.turns)}
    menu = page.get_by_test_id("stSidebarNav")
    person.click(menu.get_by_role("link", name="Data"))
    person.choose_file(page.get_by_test_id("stFileUploaderDropzone").locator("button"), week)
    person.click(page.locator(".st-key-import button:enabled"))
    expect(page.get_by_text("Imported.")).to_be_visible()
    person.click(menu.get_by_role("link", name="Label"))
    person.click(page.get_by_role("radio", name="Discover"))
    page.locator(".g-groups").wait_for()

    listed = groups.waiting_groups(dataset)
    members = [[one for one in groups.members_of(dataset, group.id) if not one.is_test] for group in listed]
    right = [{one.turn_id for one in some if truth.get((one.dialogue, one.turn)) == CALL} for some in members]
    place = int(np.argmax([len(ids) for ids in right]))
    if place:
        person.click(page.locator(f".g-groups [data-pick='{listed[place].id}']"))
    expect(page.locator(".g-group-heading h3")).to_have_text(listed[place].name)
    settle(page)
    strays = [row for row in rows_of(members[place]) if 2 * len(right[place] & set(row.turn_ids)) < len(row.turn_ids)]
    boxes = (page.locator(f"input[data-tick='{row.key}']") for row in strays)
    for box in [box for box in boxes if box.count()][: _MOST_CLICKS - _CLICKS_AFTER_TICKING - person.clicks]:
        person.click(box)
    person.click(page.get_by_role("combobox", name="Intent", exact=True))
    page.keyboard.type(CALL)
    page.get_by_role("option").filter(has_text=CALL).wait_for()
    person.press("Enter")
    person.click(page.get_by_role("button", name="Add the intent and label"))
    retrain = page.get_by_role("button", name="Retrain")
    retrain.or_(page.get_by_text("A model is training")).wait_for()
    if retrain.count():  # Enough labels start a training by themselves.
        person.click(retrain)
    expect(page.get_by_text("has learned these labels")).to_be_visible()
    [accepted] = groups.stored_groups(dataset, "accepted")
    return [place + 1, len(members[place]), len(right[place]), len(strays), accepted.labelled]


def scores(dataset: Dataset, run: Run, draw: Draw) -> list[float]:
    """Gives recall and precision of the new intent, and accuracy, on held-out dialogues weighted to the week's mix."""
    corpus, model = Corpus.from_dialogues(draw.held_out), own_model_of(dataset, run)
    answers = np.array(model.intents)[model.score(corpus, np.arange(len(corpus.text))).probabilities.argmax(1)]
    truth = np.array(corpus.intents)[corpus.label]
    phone = np.array([_has_phone(one) for one in draw.held_out])[corpus.dialogue]
    share = np.mean([_has_phone(one) for one in draw.week for _turn in one.turns])
    weight = np.where(phone, share / phone.sum(), (1 - share) / (~phone).sum())
    found, said = weight @ ((answers == CALL) & (truth == CALL)), weight @ (answers == CALL)
    return [found / (weight @ (truth == CALL)), found / said if said else 0.0, weight @ (answers == truth)]


def one_journey(page: Page, folder: Path, draw: Draw, encoder: str) -> list[object]:
    path = folder / "workspace.db"
    command("import", written(folder / "labelled.jsonl", draw.labelled, labels=True), "--db", path)
    command("train", "--encoder", encoder, "--db", path)
    dataset, server, person = dataset_named(Store(path), "default"), Server(path), Person(page)
    try:
        page.goto(server.url)
        group = journey(person, dataset, draw, written(folder / "week.jsonl", draw.week, labels=False))
        while groups.is_training(dataset):  # The guard judges the run after it has been stored.
            time.sleep(0.5)
    finally:
        server.kill()
    before, after = all_runs(dataset)[-1], chosen_run(dataset)
    figures = [*scores(dataset, after, draw), scores(dataset, before, draw)[-1]]
    return [*group, person.clicks, "yes" if after.served else "no", *map(float, figures)]


def speed(folder: Path, turns: int) -> list[object]:
    """Times the whole command. When the corpora run out, their turns come again with a character added."""
    draw, random, path = drawn(0, 62), Random(0), folder / f"{turns}.db"
    pool = [*draw.week, *draw.held_out[-_HELD_OUT_DIALOGUES:], *read_file(corpus_file("CCKS2018")).dialogues]
    characters, week, count = "".join(turn.text for one in draw.labelled for turn in one.turns), list[Dialogue](), 0
    while count < turns:
        one = pool[len(week) % len(pool)]
        again = len(week) >= len(pool)
        said = [replace(turn, text=turn.text + random.choice(characters) * again) for turn in one.turns]
        week.append(Dialogue(said, f"w{len(week)}"))
        count += len(said)
    command("import", written(folder / "labelled.jsonl", draw.labelled, labels=True), "--db", path)
    command("import", written(folder / f"week-{turns}.jsonl", week, labels=False), "--db", path)
    first, second = (command("discover", "--json", "--db", path) for _ in range(2))
    return [count, len(first.output.splitlines()), first.seconds, round(first.megabytes), second.seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--turns", type=int, default=62, help="how many turns of the new intent the week has")
    parser.add_argument("--encoder", default="none", help="for the first run, and so for all that follows")
    parser.add_argument("--speed", action="store_true", help="time the command instead")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.speed:
            rows = [speed(Path(folder), turns) for turns in (5000, 100_000)]
            print_table(["new turns", "groups", "seconds", "MB", "seconds, asked again"], rows)
            return
        expect.set_options(timeout=300_000)
        with sync_playwright() as playwright:
            browser, rows = launch(playwright, chromium_path("chromium-headless-shell"), ["--disable-gpu"]), []
            for seed in range(options.draws):
                page = browser.new_page(viewport={"width": 1440, "height": 900}, locale="en-US")
                page.set_default_timeout(300_000)
                (own := Path(folder) / str(seed)).mkdir()
                rows.append([seed, *one_journey(page, own, drawn(seed, options.turns), options.encoder)])
                page.close()
    of_group = ["group's place", "samples", "of the intent", "stray rows", "labelled"]
    print_table(["draw", *of_group, "clicks and keys", "served", "recall", "precision", "accuracy", "before"], rows)


if __name__ == "__main__":
    main()
