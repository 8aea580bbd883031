"""Tests, in a real browser, the names that labels go under where there are no accounts."""

from playwright.sync_api import expect

from db.labelling import labels
from db.labelling.browsers import KEY
from db.labelling.settings import Settings, save_settings
from tests.browser.driving import settle
from tests.browser.labelling import LabellingPage
from tests.labelling.seat import annotators_in, current_labels


def name_field(labelling):
    return labelling.page.get_by_label("Your name", exact=True)


def has_cookie(labelling, text):
    labelling.page.wait_for_function("text => document.cookie.includes(encodeURIComponent(text))", arg=text)


def test_two_annotators_keep_their_names_and_settle_a_disagreement(open_queue, dataset):
    save_settings(dataset, Settings(overlap=100, retrain_every=0))
    for name, keys in (("小王", "12"), ("bo", "13")):
        labelling = open_queue()
        labelling.page.get_by_label("Your name", exact=True).fill(name)
        labelling.press("Enter")
        labelling.page.wait_for_function("name => document.cookie.includes(encodeURIComponent(name))", arg=name)
        labelling.reload()
        expect(labelling.root.locator(".g-chip")).to_have_count(0)
        labelling.press(*keys)
        labelling.saved()
    assert [entry.annotator for entry in labels.log(dataset)] == ["小王", "小王", "bo", "bo"]
    labelling.page.get_by_text("Annotators", exact=True).click()
    expect(labelling.page.locator(".g-agreement")).to_contain_text("0.33")
    labelling.page.get_by_role("link", name="Settle the disagreements").click()
    expect(labelling.root.locator(".g-remarks")).to_have_text("小王 bbo c")
    labelling.press("2")
    expect(labelling.root).to_contain_text("Nothing is left")
    assert list(current_labels(dataset).values()) == ["a", "b"]


def test_each_browser_is_an_annotator_and_a_name_keeps_its_work(open_queue, dataset):
    one, two = open_queue(), open_queue()
    assert one.item != two.item
    expect(two.root).to_contain_text("150 left and 100 with others")
    for labelling in (one, two):
        labelling.press("1")
        labelling.saved()
    first, second = annotators_in(dataset)
    assert first != second and KEY.fullmatch(first)

    name_field(one).fill("Lii")
    one.root.get_by_role("button", name="2 b").click()  # with no Enter after the name
    has_cookie(one, "Lii")
    one.saved()
    one.reload()
    expect(name_field(one)).to_have_value("Lii")
    assert annotators_in(dataset) == ["Lii", second, "Lii"]

    for name in ("Li", "王"):
        name_field(one).fill(name)
        one.press("Enter")
        has_cookie(one, f"{name}")
        expect(one.page.get_by_text(f"now goes under “{name}”")).to_be_visible()
        settle(one.page)
    one.ready()
    one.press("z", "3")
    one.saved()
    assert annotators_in(dataset) == ["王", second, "王", "王", "王"]
    one.page.get_by_role("button", name="No, I am somebody else").click()
    expect(one.page.get_by_text("now goes under")).to_have_count(0)
    assert annotators_in(dataset) == ["Li", second, "Li", "王", "王"]


def test_a_name_that_an_older_version_remembered_is_kept(server, dataset, page):
    page.context.add_cookies([{"name": "gisnn-annotator", "value": "%E5%B0%8F%E6%9D%8E", "url": server.url}])
    labelling = LabellingPage(page, server.url, f"dataset={dataset.name}&queue=order")
    labelling.press("1")
    labelling.saved()
    assert annotators_in(dataset) == ["小李"]
