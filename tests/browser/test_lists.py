"""Counts lead to lists of their length, and an address keeps meaning the same samples."""

import re
from html import escape

import pytest
from playwright.sync_api import expect

from db.data import intents, slices
from db.importing import import_dialogues
from db.labelling import labels
from db.models import predictions, runs
from db.queries import samples
from db.queries.filtering import Filter, intents_named
from gisnn.dialogue import Dialogue, Turn
from tests.browser.driving import choose, settle, visit
from tests.browser.test_errors import PLACES, expect_found, view
from tests.browser.test_sharing import sign_in
from tests.headless import HeadlessPage
from tests.sharing.conftest import add_team
from tests.toy import OPENERS
from workflows.diagnosis.analysis import analyse
from workflows.models.scoring import score_missing
from workflows.models.training import train_run

# By what it picks, the words in which each part of a summary gives its figures.
PARTS = """parts => parts.map(part => {
  const tip = part.closest("[data-tip]")?.dataset.tip;
  return [part.dataset.pick, [part.innerText, part.title, tip].join(" ")];
})"""


def counts_in(text):
    """Gives the whole numbers in a text, but not its decimals or percentages."""
    return {int(number.replace(",", "")) for number in re.findall(r"(?<![\d.])\d[\d,]*(?![\d,]|\.\d|%)", text)}


def found(page):
    settle(page)
    return counts_in(page.get_by_text(re.compile(r"^[\d,]+ found$")).inner_text()).pop()


def click_every_count(page, store, monkeypatch):
    """Clicks one part after another, so that anything a click leaves behind would narrow the next list.

    The browser reads every count and clicks the last. All are clicked without it, at a quarter of the cost.
    """
    expect(page.locator(".g-summary [data-pick]").first).to_be_attached()
    shown = {}
    for picked, words in page.locator(".g-summary [data-pick]").evaluate_all(PARTS):
        if counts := counts_in(words):
            shown[picked] = shown.get(picked, counts) & counts
    headless = HeadlessPage(store, page.url, monkeypatch)
    for picked, counts in shown.items():
        headless.pick(picked)
        assert f'data-pick="{escape(picked)}" tabindex="0" aria-current="true"' in headless.html
        assert headless.found in counts, (page.url, picked)
    part = page.locator(f'.g-summary [data-pick="{picked}"]').first
    part.dispatch_event("click")
    expect(part).to_have_attribute("aria-current", "true")
    assert found(page) in counts, page.url
    return len(shown)


@pytest.mark.long
def test_every_count_on_overview_and_errors_lists_that_many(analysed, serve, page, monkeypatch):
    texts = [text for openers in OPENERS.values() for text in openers]
    unlabelled = [
        Dialogue([Turn(text), Turn(f"{split}父亲{at}")], split=split)
        for at, text in enumerate(texts)
        for split in ("train", "test")
    ]
    import_dialogues(analysed.store, "default", [("log", unlabelled)])
    for run in runs.all_runs(analysed):
        score_missing(analysed, run)
    labels.record(analysed, 1, "call", annotator="ann")
    intents.rename(analysed, "music", "voice.music")
    intents.rename(analysed, "weather", "voice.weather")
    analyse(analysed, runs.active_run(analysed))  # or the page would, and its counts would change meanwhile
    slices.save_slice(analysed, "held out", Filter(splits=("val", "test"), text="父亲"))
    slices.save_slice(analysed, "right", Filter(outcome="right", depth=(0, 0)))
    url = serve().url

    page.goto(f"{url}/explore")
    page.get_by_role("button", name="More").click()
    choose(page, "Import", "log")
    expect_found(page, 2 * len(unlabelled))

    page.keyboard.press("Escape")
    visit(page, url)
    expect(page.get_by_text("repeat ones that the model was trained on")).to_be_visible()
    expect(page.get_by_text("Where the history mattered most")).to_be_visible()
    settle(page)
    links = page.locator("[data-testid=stMain] a[data-testid=stPageLink-NavLink]").evaluate_all(
        """links => links.map(link => {
          const beside = link.closest("[data-testid=stVerticalBlock], [data-testid=stHorizontalBlock]");
          return [link.getAttribute("href"), link.innerText, beside.innerText];
        })"""
    )
    counted = [(href, counts_in(own) or counts_in(beside)) for href, own, beside in links if "dialogue=" not in href]
    counted = [(href, counts) for href, counts in counted if re.search("outcome|scored|labelled|corrected", href)]
    assert len(counted) >= 6
    for href, counts in counted:
        page.locator(f'[data-testid=stMain] a[href="{href}"]').click()
        assert {found(page)} == counts, href
        page.get_by_role("link", name="Overview").click()
        expect(page.get_by_text("Where the history mattered most")).to_be_visible()
        settle(page)

    visit(page, f"{url}/errors")
    found(page)
    clicked = {"causes": click_every_count(page, analysed.store, monkeypatch)}
    for name in (name for name in PLACES if name != "map"):
        view(page, name)
        clicked[name] = click_every_count(page, analysed.store, monkeypatch)
    assert min(clicked.values()) >= 2, clicked


def test_a_slice_limits_every_view_and_only_the_chosen_one_is_deleted(analysed, serve, page):
    run = runs.active_run(analysed)
    first, second = (slices.save_slice(analysed, one, Filter(splits=(one,), text="父亲")) for one in ("test", "val"))
    size = samples.count(analysed, run, Filter(slice=second))
    url = serve().url
    page.goto(f"{url}/errors?view=slices")
    page.locator(".g-summary b", has_text="val").click()
    expect_found(page, size)
    page.get_by_role("link", name="Compare runs on this slice").click()
    expect(page.get_by_text(f"Compared on {size} samples")).to_be_visible()
    visit(page, f"{url}/errors?slice={second}")
    view(page, "confusions")
    assert sum(map(int, page.locator(".g-matrix td[data-pick]").all_inner_texts())) == size
    visit(page, f"{url}/errors?view=compare&split=val&text=父亲")
    expect(page.get_by_text(f"Compared on {size} samples")).to_be_visible()
    expect(page).to_have_url(re.compile(r"/models\?.*tab=compare"))

    visit(page, f"{url}/errors?view=slices&slice={second}")
    page.get_by_role("button", name="Delete this slice").click()
    expect(page.get_by_text("Delete the slice “val”?")).to_be_visible()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_text("The slice “val” has been deleted.")).to_be_visible()
    assert [one.id for one in slices.saved_slices(analysed)] == [first]
    visit(page, f"{url}/explore?slice={second}")
    expect(page.get_by_text("A slice that has been deleted")).to_be_visible()
    expect_found(page, 0)


def test_an_address_outlasts_a_rename_a_merge_and_a_retraining(analysed, serve, page):
    old, url = runs.active_run(analysed), serve().url
    calls = Filter(labels=intents_named(analysed, ["call"]), splits=("test",))
    intents.rename(analysed, "call", "phone")
    page.goto(f"{url}/explore?label=call&split=test")
    expect_found(page, samples.count(analysed, old, calls))
    expect(page).to_have_url(re.compile(f"label_id={calls.labels[0]}"))
    settle(page)
    intents.merge(analysed, "phone", "weather")
    page.reload()
    expect_found(page, samples.count(analysed, runs.active_run(analysed), calls))
    expect(page.get_by_test_id("stMultiSelect").first).to_contain_text("weather")
    visit(page, f"{url}/explore?label=nosuch")
    expect_found(page, 0)

    visit(page, f"{url}/errors?view=confidence&confidence=0.9&confidence=1")
    sure = found(page)
    page.locator(".g-row").nth(3).click()
    expect(page).to_have_url(re.compile(f"run={old.id}.*dialogue="))
    shared, opened = page.url, page.locator(".g-row").nth(3).get_attribute("data-pick")
    new = train_run(analysed, "cnn-lstm", epochs=1)
    page.goto(shared)
    expect(page.get_by_text(f"This page shows run {old.id}. The active run is {new.id}.")).to_be_visible()
    expect_found(page, sure)
    expect(page.get_by_role("button", name="Label these")).to_be_disabled()
    page.get_by_role("link", name="Open in Explore").click()
    expect(page.get_by_role("heading", name="Explore")).to_be_visible()
    expect(page.locator(".g-row[aria-current]")).to_have_attribute("data-pick", opened)
    expect_found(page, sure)
    page.get_by_role("button", name=f"Show run {new.id}").click()
    now = samples.count(analysed, new, Filter(splits=("test",), scored=True, confidence=(0.9, 1)))
    assert now != sure
    expect_found(page, now)
    settle(page)
    predictions.delete_run(analysed, old.id)
    page.goto(shared)
    expect(page.get_by_text(f"has no run {old.id}, so the page shows run {new.id}")).to_be_visible()


def test_overview_names_the_gates_score_and_offers_a_viewer_no_analysis(trained, serve, page):
    add_team(trained.store)
    intents.rename(trained, "call", "music.call")  # which changes its topic
    sign_in(page, serve().url, "viewer")
    expect(page.get_by_text("Gate AUROC")).to_be_visible()
    expect(page.get_by_text("was measured on earlier labels or topics")).to_be_visible()
    expect(page.get_by_role("link", name="Find their causes")).to_have_count(0)


def test_on_a_phone_names_and_figures_fit(analysed, serve, new_page):
    intents.rename(analysed, "call", "phone_call.make_a_phone_call")
    page, url = new_page(viewport={"width": 390, "height": 800}), serve().url
    for name in ("causes", "context", "confusions", "transitions", "behaviour", "compare", "dataset"):
        visit(page, f"{url}/errors?view={name}&split=all")
        expect(page.locator(".g-summary [data-pick]").first).to_be_visible()
        settle(page)
        boxes = page.locator(".g-scroll:has(> .g-table), .g-card, .g-fix")
        assert max(boxes.evaluate_all("all => all.map(box => box.scrollWidth - box.clientWidth)")) <= 1, name
        cells = page.locator(".g-table-4 td:first-child, .g-table td:has(.g-name)")
        assert all(width > 70 for width in cells.evaluate_all("all => all.map(cell => cell.offsetWidth)")), name
