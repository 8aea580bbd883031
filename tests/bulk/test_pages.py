"""Lists are ticked in a real browser, and the ticked samples labelled together."""

import pytest
from playwright.sync_api import expect

from db.data.datasets import intent_names
from db.labelling import labels
from db.workspace import accounts
from tests.browser.driving import settle, visit
from tests.bulk.test_labelling import sample_ids
from tests.headless import HeadlessPage
from tests.labelling.seat import current_labels
from tests.sharing.conftest import PASSWORD, add_team


def box(page, id):
    return page.locator(f'input[data-tick="{id}"]')


def expect_ticked(page, count):
    expect(page.locator(".g-tick-bar [role=status]")).to_have_text(f"{count} ticked")


def name_intent(page, name):
    page.get_by_role("button", name="Label…").click()
    choice = page.get_by_role("dialog").get_by_role("combobox")
    choice.click()
    choice.fill(name)
    page.get_by_role("option").filter(has_text=name).first.click()


@pytest.mark.long
def test_ticks_are_labelled_together_and_undone_after_a_reload(bare, serve, page):
    ids, url = sample_ids(bare), serve().url
    visit(page, f"{url}/explore")
    box(page, ids[2]).click()
    page.keyboard.press("x")  # the open row, which is the first
    expect_ticked(page, 2)
    box(page, ids[20]).click()
    visit(page, f"{url}/explore?page=2")
    box(page, ids[29]).click(modifiers=["Shift"])
    box(page, ids[26]).click()
    expect_ticked(page, 11)
    assert "dialogue=" not in page.url  # A tick opens no sample.
    visit(page, f"{url}/explore?outcome=unlabelled")
    expect_ticked(page, 0)
    visit(page, f"{url}/explore")
    expect(box(page, ids[2])).to_be_checked()

    name_intent(page, "<b>alarm")
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".g-changes")).to_have_text("10no label → <b>alarm")
    expect(dialog).to_contain_text("1 test sample is left out")
    labels.record(bare, ids[2], "music", annotator="bob", new_intent=True)
    dialog.get_by_role("button", name="Add the intent and label 10").click()
    expect(page.locator(".g-success").first).to_contain_text("Labelled 9 samples as “<b>alarm”. Left as they were")
    expect_ticked(page, 0)
    chosen = [ids[0], *ids[20:26], *ids[27:29]]
    assert current_labels(bare) == dict.fromkeys(chosen, "<b>alarm") | {ids[2]: "music"}

    page.reload()
    settle(page)
    expect_ticked(page, 0)
    assert f"id={ids[29]}" in page.get_by_role("link", name="Label 1 test sample").get_attribute("href")
    page.get_by_role("button", name="Undo").first.click()
    expect(page.locator(".g-success").first).to_contain_text("Took back 9 labels.")
    assert current_labels(bare) == {ids[2]: "music"} and list(intent_names(bare).values()) == ["music"]

    page.get_by_role("button", name="Tick all 300").click()
    box(page, ids[1]).click()
    expect(page.get_by_role("button", name="More like these")).to_be_disabled()
    name_intent(page, "music")
    dialog.get_by_role("button", name="Label 268").click()
    expect(page.locator(".g-success").first).to_contain_text("Labelled 268 samples")
    assert len(current_labels(bare)) == 269 and ids[1] not in current_labels(bare)

    box(page, ids[9]).click()
    page.get_by_role("button", name="Label…").click()
    expect(dialog).to_contain_text("These are all test samples")
    dialog.get_by_role("button", name="Close").click()
    box(page, ids[9]).click()
    box(page, ids[12]).click()
    page.get_by_role("button", name="More like these").click()
    expect(page.get_by_role("button", name="Like “第12句”")).to_be_visible()
    expect(page.locator(".g-row").first).to_contain_text("example")
    expect_ticked(page, 0)


def test_a_viewer_can_find_more_but_has_no_ticks(bare, store, monkeypatch):
    address = f"/explore?like={sample_ids(bare)[12]}"
    add_team(store)
    tokens = {role: accounts.sign_in(store, role, PASSWORD) for role in ("viewer", "annotator")}
    for role, ticks in [("viewer", False), ("annotator", True)]:
        page = HeadlessPage(store, address, monkeypatch, tokens[role])
        assert page.found == 300 and "% alike" in page.text and ("data-tick" in page.html) == ticks
    page.pick(str(sample_ids(bare)[12]))
    assert "% alike" not in page.text
    assert "has been deleted" in HeadlessPage(store, "/explore?like=99999", monkeypatch, tokens["viewer"]).text
