"""Tests the Discover section of Label."""

from playwright.sync_api import expect

from db.data.intents import all_intents
from db.labelling import bulk, labels
from tests.browser.driving import choose, settle, slow_double_click
from tests.discover.week import ALARMS, add_week, group_of, labels_by_split
from workflows.discovery import groups
from workflows.discovery.finding import discover


def test_a_group_is_found_pruned_named_sent_on_for_its_test_samples_and_undone(serve, page, toy):
    add_week(toy)
    page.goto(f"{serve().url}/label?tab=discover")
    page.locator(".g-groups .g-row", has_text="闹钟").click(timeout=300_000)  # A job of a low priority finds it.
    expect(page.locator(".g-group-heading")).to_contain_text("闹钟")
    expect(page.get_by_text("never labelled in bulk")).to_be_visible()
    group = group_of(toy, "闹钟")
    members = [one for one in groups.members_of(toy, group.id) if not one.is_test]
    stray, theirs = members[0], next(one for one in members if one.text != members[0].text)
    choose(page, "Intent", "![alarm](http://127.0.0.1/x)")
    accept = page.get_by_role("button", name="Add the intent and label")
    expect(accept).to_have_text(f"Add the intent and label {group.size}")
    settle(page)
    page.get_by_label(f"Tick “{stray.text}”").click()
    left = [one for one in members if one.text != stray.text]
    expect(accept).to_have_text(f"Add the intent and label {len(left)}")
    settle(page)

    labels.record(toy, theirs.turn_id, "music", annotator="bob")
    slow_double_click(accept)
    expect(page.get_by_text(f"labelled {len(left) - 1} samples as “![alarm](http://127.0.0.1/x)”")).to_be_visible()
    expect(page.get_by_text("since their labels had just changed: 1")).to_be_visible()
    assert len(bulk.recent_actions(toy)) == 1
    assert {intent for _split, intent in labels_by_split(toy, [stray.text])} == {None}
    assert {intent for split, intent in labels_by_split(toy, ALARMS) if split == "test"} == {None}

    page.get_by_role("link", name="Label them one by one").click()
    expect(page.locator(".g-labelling .g-sample")).to_contain_text("闹钟")
    page.go_back()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("has been archived")).to_be_visible()
    assert sorted(one.name for one in all_intents(toy) if not one.archived) == ["call", "music", "weather"]


def test_a_double_click_dismisses_one_group_and_it_can_be_brought_back(serve, page, toy):
    discover(add_week(toy))
    first, second = groups.waiting_groups(toy)[:2]
    page.goto(f"{serve().url}/label?tab=discover")
    expect(page.locator(".g-group-heading h3")).to_have_text(first.name)
    slow_double_click(page.get_by_role("button", name="Dismiss").first)
    expect(page.locator(".g-group-heading h3")).to_have_text(second.name)
    settle(page)
    assert [one.id for one in groups.stored_groups(toy, "dismissed")] == [first.id]
    page.locator(f".g-groups [data-pick='{first.id}']").click()
    page.get_by_role("button", name="Bring it back").click()
    expect(page.get_by_text("Untick the strays")).to_be_visible()
    assert groups.waiting_groups(toy)[0] == first
