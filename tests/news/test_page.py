import re
from html import unescape

import pytest

from db.workspace import accounts
from tests.headless import HeadlessPage
from tests.news.logs import WEEK, add, log, raw, turns_in
from workflows.news.finding import find_news


@pytest.fixture
def overview(store, monkeypatch):
    return lambda query="", token=None: HeadlessPage(store, f"/overview?{query}", monkeypatch, token)


def link_to(page, label):
    return next((query for text, _page, query in page.links if label in text), None)


def test_a_single_import_shows_nothing_and_starts_no_comparison(store, overview):
    add(store, log(100, 0))
    page = overview()
    assert "What is new" not in [*page.app.subheader.values, *(text for text, *_ in page.links)]
    assert page.jobs == []


def test_a_raw_log_is_led_to_discover(store, overview):
    add(store, raw(log(100, 0)))
    page = overview()
    assert (link_to(page, "Discover intents")["tab"], page.jobs) == ("discover", ["discover"])


def test_each_figure_opens_its_list(store, overview):
    add(store, log(700, 0))
    dataset = add(store, WEEK)
    page = overview()
    assert "Comparing it" in page.text and "news" in page.jobs
    find_news(dataset, 2)
    page = overview()
    assert "news" not in page.jobs
    before, now = (turns_in(one, "weather") / turns_in(one) for one in (log(700, 0), WEEK))
    assert f"The label weather grew from {before:.0%} to {now:.0%} of the samples." in page.text
    figures = re.findall(r'data-pick="([^"]+)" data-tip="([\d,]+) of', page.html)
    assert len(figures) > 4
    for pick, count in (figures[0], figures[1], figures[-1]):
        (page := overview()).pick(unescape(pick))
        assert page.found == int(count.replace(",", ""))


def test_a_usual_import_and_a_dismissed_one_are_shown_only_when_asked_for(store, overview):
    add(store, log(700, 0))
    find_news(add(store, log(200, 4)), 2)
    assert "What is new" not in (page := overview()).app.subheader.values
    assert link_to(page, "What is new")["news"] == "2"
    assert "Nothing differs" in overview("news=2").text
    find_news(add(store, WEEK), 3)
    (page := overview()).press("Dismiss")
    assert "grew" not in page.text + overview().text
    assert "grew" in overview("news=3").text
    assert "Nothing came before import 1" in overview("news=1").text


def test_a_viewer_sees_no_stale_statement_and_changes_nothing(store, overview):
    add(store, log(700, 0))
    find_news(add(store, WEEK), 2)
    accounts.add(store, "root", "admin", "a long password")
    accounts.add(store, "vera", "viewer", "a long password")
    token = accounts.sign_in(store, "vera", "a long password")
    assert "grew" in (page := overview(token=token)).text and "Dismiss" not in page.buttons
    add(store, log(2, 5))
    page = overview("news=2", token)
    assert "grew" not in page.text and "yet to be compared" in page.text
    assert (page.jobs, page.buttons) == ([], ["Close"])
