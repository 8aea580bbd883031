"""Tests keys and typed text on the labelling page."""

from playwright.sync_api import expect

from db.data import intents
from db.labelling import items, labels
from tests.browser.label.screen import as_pressed, text_on
from tests.labelling.seat import current_labels, turns_by_id


def test_fast_keys_each_label_the_item_on_screen(open_queue, dataset):
    labelling = open_queue("queue=informative")
    for at in range(200):
        if at % 40 == 0:  # at least that many are reserved, however slow the server is
            labelling.ready()
        labelling.press("123"[at % 3])
    labelling.saved()
    texts = turns_by_id(dataset)
    assert all(texts[press["item"]].text == press["text"] for press in labelling.presses)
    assert current_labels(dataset) == as_pressed(labelling) and len(labels.log(dataset)) == 200


def test_held_composing_and_typed_keys_label_nothing(open_queue, dataset):
    labelling = open_queue()
    for _ in range(5):
        labelling.page.keyboard.down("1")
    labelling.page.keyboard.up("1")
    for composing in ({"isComposing": True}, {"keyCode": 229}):
        labelling.page.locator("body").dispatch_event("keydown", {"key": "2", "code": "Digit2"} | composing)
    labelling.press("Control+2", "f", "2", "Escape")
    labelling.page.get_by_label("Your name", exact=True).press("3")
    labelling.saved()
    labelling.page.get_by_role("link", name="Models").click()
    expect(labelling.root).to_have_count(0)
    labelling.press("2")
    labelling.page.get_by_role("link", name="Label").first.click()
    labelling.ready()
    assert [entry.intent for entry in labels.log(dataset)] == ["a"]
    labelling.press("3")
    labelling.saved()
    assert [entry.intent for entry in labels.log(dataset)] == ["a", "c"]


def test_the_137th_of_200_intents_by_keyboard(open_queue, dataset):
    for number in range(4, 201):
        intents.add(dataset, "查询余额" if number == 137 else f"intent {number}")
    labelling = open_queue()
    labelling.press(
        "/", *"cxye", "Enter", "/", *"intent 13", "ArrowDown", "Enter", "/", *"typo", "Enter", "Escape", "1"
    )
    labelling.saved()
    assert list(current_labels(dataset).values()) == ["查询余额", "intent 130", "a"]


def test_search_knows_former_archived_and_display_names_and_adds_on_purpose(open_queue, dataset):
    intents.add(dataset, "old")
    intents.merge(dataset, "old", "b")
    intents.archive(dataset, "c")
    intents.edit(dataset, "a", {"display_names": {"en": "Play music"}})
    labelling = open_queue()
    found = labelling.root.locator(".g-intent")
    for typed, shown in (("old", "2bformerly old"), ("c", "carchived"), ("ＰＬＡＹ m", "1Play musica")):
        labelling.root.get_by_label("Find or add").fill(typed)
        expect(found.first).to_have_text(shown)
        expect(labelling.root.locator(".g-new")).to_have_count(int(typed not in ("old", "c")))
        labelling.press("Enter")
    labelling.press("/", *"fresh", "Enter")
    expect(found).to_contain_text("Press Enter again to add it.")
    labelling.press("Enter")
    labelling.saved()
    assert list(current_labels(dataset).values()) == ["b", "c", "a", "fresh"]


def test_typed_text_and_keys_outlast_clicks(open_queue, dataset):
    labelling = open_queue("queue=order&labelled=True")
    first, b = labelling.item, labelling.root.get_by_role("button", name="2 b")
    labelling.press("e")
    labelling.root.get_by_label("What was really said").fill("改过的话")
    b.click()
    labelling.press("f", *"why")
    b.dblclick()
    labelling.saved()
    assert (turns_by_id(dataset)[first].text, current_labels(dataset)) == ("改过的话", {first: "b", first + 3: "b"})
    assert [(one.kind, one.text) for one in items.history(dataset, first + 3)] == [("label", "b"), ("flag", "why")]

    labelling.press("ArrowLeft")
    labelling.page.get_by_text("简体中文").click()
    expect(labelling.root).to_contain_text("撤销")
    labelling.press("Enter")
    expect(text_on(labelling)).to_have_text("第2句")


def test_an_input_method_labels_nothing_until_its_text_is_entered(open_queue, dataset):
    intents.add(dataset, "播放")
    labelling = open_queue()
    first, devtools = labelling.item, labelling.page.context.new_cdp_session(labelling.page)

    def taken_by_the_input_method(key, code):
        for type in ("rawKeyDown", "keyUp"):
            devtools.send(
                "Input.dispatchKeyEvent", {"type": type, "key": key, "code": code, "windowsVirtualKeyCode": 229}
            )

    def compose(spelling):
        devtools.send("Input.imeSetComposition", {"text": spelling, "selectionStart": 1, "selectionEnd": 1})
        for key, code in (
            ("1", "Digit1"),
            ("Process", "Digit2"),
            ("s", "KeyS"),
            ("Enter", "Enter"),
            ("Escape", "Escape"),
        ):
            taken_by_the_input_method(key, code)

    compose("ni")  # with nothing focused
    devtools.send("Input.insertText", {"text": "你"})
    assert labelling.item == first
    for key, spelling, text in (("e", "ba", "吧"), ("f", "za'yin", "杂音"), ("/", "bo'fang", "播放")):
        shown = labelling.item
        labelling.press(key, "End")
        compose(spelling)
        assert labelling.page.evaluate("document.activeElement.value").endswith(spelling) and labelling.item == shown
        if key == "/":
            expect(labelling.root.locator(".g-marked")).to_contain_text(text)
        devtools.send("Input.insertText", {"text": text})
        labelling.press("Enter")
    labelling.press("/")
    compose("bo")
    labelling.root.get_by_role("button", name="播放").first.click()
    expect(labelling.root.get_by_label("Find or add")).to_have_value("")
    labelling.saved()
    assert [(one.kind, one.text) for one in items.history(dataset, first)] == [("mend", "第0句吧"), ("flag", "杂音")]
    assert current_labels(dataset) == {first + 3: "播放", first + 6: "播放"}
