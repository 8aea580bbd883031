"""Tests the labelling of spans in a real browser."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from db.data import intents
from db.labelling import actions, labels, spans
from db.queries.spans import slot_names
from gisnn import Span
from tests.browser.labelling import LabellingPage
from tests.labelling.seat import add_unlabelled, current_labels, turns_by_id
from tests.labelling.test_span_actions import SINGER, TEXT, add_requests, current_spans, suggest
from workflows.data.typed import add_dialogue

_EDGES = """(bubble, words) => {
  const walker = document.createTreeWalker(bubble, NodeFilter.SHOW_TEXT);
  while (!walker.nextNode().data.includes(words));
  const range = new Range(), at = walker.currentNode.data.indexOf(words);
  range.setStart(walker.currentNode, at);
  range.setEnd(walker.currentNode, at + words.length);
  const { left, right, top, bottom } = range.getBoundingClientRect();
  return [left, right, (top + bottom) / 2];
}"""


@pytest.fixture
def songs(store):
    dataset, ids = add_requests(store, *(TEXT + "啊" * at for at in range(6)))
    for name in ("music", "call"):
        intents.add(dataset, name)
    return dataset, ids


@pytest.fixture
def open_queue(serve, new_page):
    url, errors = serve().url, []

    def opened(query="queue=order", **options):
        page = new_page(**options)
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: errors.append(error.stack))
        return LabellingPage(page, url, query)

    yield opened
    assert errors == []


def drag(labelling, words, beyond=0):
    left, right, middle = labelling.root.locator(".g-bubble", has_text=words).evaluate(_EDGES, words)
    mouse = labelling.page.mouse
    mouse.move(left + 1, middle)
    mouse.down()
    mouse.move(right - 1 + beyond, middle, steps=3)
    mouse.up()


def marks(labelling):
    return labelling.root.locator("[aria-current] mark")


def test_spans_by_mouse_and_by_keyboard_count_code_points(songs, open_queue):
    dataset, ids = songs
    actions.mend(dataset, ids[1], "👨‍👩‍👧 𠮷田的歌", annotator="bo")
    labelling = open_queue()
    labelling.press("q")
    expect(labelling.root).to_contain_text("Select characters first")
    drag(labelling, "杨宗伟")
    labelling.press("w", "n")
    expect(labelling.root.locator(".g-span-state")).to_contain_text("Remove this span")
    drag(labelling, "歌", beyond=200)
    labelling.root.get_by_role("button", name="W song").click()
    marks(labelling).first.click()
    labelling.press("q", "1")
    labelling.press("c", "ArrowRight", *["Shift+ArrowRight"] * 3, "q", "Shift+End", "w", "n", "n", "Delete", "1")
    labelling.press("Shift+End", "w")
    labelling.root.get_by_role("button", name="Remove this span").first.click()
    labelling.press("2", "2")
    labelling.saved()
    assert current_spans(dataset) == {ids[0]: (SINGER, Span(8, 9, "song")), ids[1]: (Span(6, 8, "singer"),), ids[2]: ()}
    assert len(current_labels(dataset)) == 4


def test_suggested_spans_go_only_with_their_intent_unless_they_are_kept(songs, open_queue):
    dataset, ids = songs
    suggest(dataset, {id: [replace(SINGER, value="杨宗纬")] for id in ids[:4]})
    labelling = open_queue(viewport={"width": 1024, "height": 768})
    expect(labelling.root.locator(".g-tentative")).to_have_text("杨宗伟")
    expect(labelling.root.locator(".g-accept")).to_contain_text("spans: 1")
    slots = labelling.root.get_by_role("group", name="Slots")
    place = slots.bounding_box()
    labelling.press("Enter", "1", "2", "y")
    assert slots.bounding_box() == place
    labelling.press("?")
    expect(labelling.root.get_by_text("Select the next span")).to_be_in_viewport()
    labelling.press("2")
    expect(labelling.root.locator(".g-accept")).to_contain_text("no spans")
    labelling.press("Enter")
    labelling.saved()
    assert current_spans(dataset) == {ids[0]: (SINGER,), ids[1]: (SINGER,), ids[3]: (SINGER,), ids[4]: ()}
    labelling.press("z", "z")
    labelling.saved()
    expect(labelling.root).to_contain_text("Undone. Your edits go with the next label")
    labelling.press("z", "z", "z")
    labelling.saved()
    assert (labelling.item, current_spans(dataset)) == (ids[0], {})


def test_one_key_mends_each_misheard_name(songs, open_queue):
    dataset, [id, *_] = songs
    suggest(dataset, {id: [replace(SINGER, value="Aska 杨"), Span(8, 9, "song", "洋葱")]})
    labelling = open_queue()
    expect(labelling.root.locator(".g-misheard")).to_contain_text("杨宗伟 → Aska 杨")
    labelling.page.evaluate(
        "for (const key of 'mm') document.body.dispatchEvent(new KeyboardEvent('keydown', { key }))"
    )
    labelling.saved()
    expect(marks(labelling)).to_have_text(["Aska 杨", "洋葱"])
    assert turns_by_id(dataset)[id].text == "🎵我想听Aska 杨的洋葱"
    assert current_spans(dataset) == {id: (Span(4, 10, "singer"), Span(11, 13, "song"))}
    labelling.press("z", "z")
    labelling.saved()
    assert (turns_by_id(dataset)[id].text, current_spans(dataset)) == (TEXT, {})


def test_edits_outlast_a_reload_a_mend_an_outage_and_leaving(songs, open_queue, serve):
    dataset, ids = songs
    labelling = open_queue()
    drag(labelling, "杨宗伟")
    labelling.press("q", "x", "z")
    labelling.reload()
    expect(marks(labelling)).to_have_text("杨宗伟")
    expect(labelling.root).to_contain_text("Edited spans are not saved yet")
    assert current_spans(dataset) == {}

    server = serve().process
    server.suspend()
    try:
        labelling.press("e", "Home", *"ab", "Enter")
        expect(marks(labelling)).to_have_text("杨宗伟")
        labelling.press("1", "Shift+ArrowLeft", "w", "s", "x")
    finally:
        server.resume()
    labelling.saved()
    labelling.page.get_by_text("Flagged", exact=True).click()
    expect(labelling.root).to_contain_text("Nothing is left")
    assert current_spans(dataset) == {ids[0]: (Span(6, 9, "singer"),), ids[1]: (Span(9, 10, "song"),), ids[2]: ()}
    assert current_labels(dataset) == {ids[0]: "music"}


def test_a_new_runs_suggestions_leave_edits_be(songs, open_queue):
    dataset, ids = songs
    labelling = open_queue()
    labelling.press("Shift+ArrowLeft", "w")
    suggest(dataset, {id: [SINGER] for id in ids})
    labelling.press("h")  # which asks the server, and so brings the new run's suggestions
    expect(labelling.root.locator(".g-history")).to_be_visible()
    labelling.press("1")
    expect(labelling.root.locator(".g-tentative")).to_have_text("杨宗伟")
    labelling.saved()
    assert current_spans(dataset) == {ids[0]: (Span(8, 9, "song"),)}


def test_edits_are_refused_after_somebody_elses_spans_or_mend(songs, open_queue):
    dataset, ids = songs
    labelling = open_queue()
    actions.record(dataset, ids[0], None, (SINGER,), annotator="bo")
    labelling.press("x", "1", "Shift+End", "w")
    expect(labelling.root.get_by_role("alert")).to_contain_text("bo has changed the spans meanwhile")
    labelling.saved()
    actions.mend(dataset, ids[1], "换了一句更长更长更长的话", annotator="bo")
    labelling.reload()
    expect(labelling.root.get_by_role("alert")).to_contain_text("The text has been changed meanwhile")
    assert (current_spans(dataset), current_labels(dataset)) == ({ids[0]: (SINGER,)}, {})


def test_spans_of_history_turns_and_in_their_queue_change_no_intent(store, open_queue):
    dataset, ids = add_requests(store, TEXT, "你好", "唱歌", intent="music")
    name, logged = add_dialogue(store, "songs", ["放王菲的歌", "换一首"], "train"), labels.log(dataset)
    labelling = open_queue("queue=spans")
    expect(labelling.root.locator(".g-accept")).to_contain_text("no spans")
    drag(labelling, "杨宗伟")
    labelling.press("q", "Enter", "Enter", "s")
    expect(labelling.root).to_contain_text("Bring back the skipped (1)")
    assert current_spans(dataset) == {ids[0]: (SINGER,), ids[1]: ()}

    labelling = open_queue(f"queue=dialogue&dialogue={name}")
    labelling.press("s")
    drag(labelling, "王菲", beyond=0)
    labelling.press("q", "Shift+Enter", "h")
    expect(labelling.root.locator(".g-history")).to_contain_text("singer: 王菲")
    assert current_spans(dataset)[ids[2] + 1] == (Span(1, 3, "singer"),) and labels.log(dataset) == logged


def test_many_slots_have_keys_that_stay_and_take_full_width_letters(songs, open_queue):
    dataset, ids = songs
    for number in range(30):
        spans.add_slot(dataset, f"z{number:02}")
    labelling = open_queue()
    spans.add_slot(dataset, "<b>album")
    labelling.reload()
    body = labelling.page.locator("body")
    labelling.press("Shift+ArrowRight", "Shift+W", "Shift+ArrowRight")
    body.dispatch_event("keydown", {"key": "q", "code": "KeyQ", "isComposing": True})
    for key, code in (("。", "Period"), ("ｗ", "KeyW")):
        body.dispatch_event("keydown", {"key": key, "code": code})
    expect(labelling.root.get_by_role("button", name="<b>album")).to_have_text(". O<b>album")
    labelling.press("Shift+ArrowRight", "q", "1")
    labelling.saved()
    assert [span.label for span in current_spans(dataset)[ids[0]]] == ["z11", "z23", "singer"]


def test_a_dataset_shows_nothing_of_spans_until_its_first_slot(store, open_queue):
    dataset = add_unlabelled(store, 5)
    labelling = open_queue()
    page, first = labelling.page, labelling.item
    labelling.press("x", "Shift+ArrowRight", "?")
    assert labelling.item != first and "span" not in page.locator("body").inner_text().lower()
    page.get_by_text("Intents", exact=True).click()
    page.get_by_role("button", name="Add a slot").click()
    page.get_by_label("New slot").fill("![x](http://example.invalid/x)")
    page.keyboard.press("Enter")
    expect(page.locator(".g-slot-table")).to_contain_text("![x](http://example.invalid/x)")
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_role("button", name="Add a slot")).to_be_visible()
    assert slot_names(dataset) == []
