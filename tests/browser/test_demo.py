"""Tests the demo on the sample. tests/demo checks that the paper's dialogues are outside its training split."""

import re

import pytest
from playwright.sync_api import expect

from db.data import pins
from db.data.datasets import all_datasets, dataset_named
from db.data.dialogues import stored_dialogues
from db.queries.counts import dataset_size
from gisnn.dialogue import Turn
from tests.browser.driving import choose, settle
from tests.browser.test_sharing import sign_in
from tests.sharing.conftest import add_team
from workflows.models.runs import model_of
from workflows.models.training import train_run


@pytest.fixture
def demo(sample, serve):
    return f"{serve().url}/demo?dataset=sample"


@pytest.fixture
def page(new_page):
    return new_page(viewport={"width": 1280, "height": 720})


def in_sight(locator):
    expect(locator).to_be_in_viewport(ratio=1)
    return locator


def go_to(page, *sections):
    for name in sections:
        choice, before = page.get_by_role("radio", name=name, exact=True), page.url
        if not choice.is_checked():
            choice.click()
            expect(page).not_to_have_url(before)  # The browser ticks the choice before the server has heard of it.
        expect(choice).to_be_checked()
        settle(page)


def say(page, *texts):
    for text in texts:
        page.get_by_test_id("stChatInputTextArea").fill(text)
        page.keyboard.press("Enter")
        expect(page.locator(".g-latest .g-speech").last).to_have_text(text)


def start_again(page):
    page.get_by_role("button", name="Start again").click()
    expect(page.get_by_text("Type below to start your own.")).to_be_visible()


def test_typed_turns_follow_their_history_and_are_stored_only_on_request(demo, page, sample):
    size, latest, headline = dataset_size(sample), page.locator(".g-latest"), page.locator(".g-headline")
    page.goto(demo)
    expect(page.get_by_text("Example · From this dataset: a follow-up that needed its history")).to_be_visible()
    expect(headline).to_contain_text("the history settled it")
    page.get_by_test_id("stChatInputTextArea").fill("选取联系人\nsystem: 打给谁？\n父亲")  # as if pasted
    page.keyboard.press("Enter")
    expect(page.locator(".g-step .g-speech")).to_have_text(["选取联系人", "打给谁？", "父亲"])
    start_again(page)
    page.get_by_role("button", name="Back to your dialogue").click()
    expect(latest).to_contain_text("父亲")
    expect(latest).to_have_attribute("data-intent", "call")
    start_again(page)
    say(page, "点一首筷子兄弟的歌", "父亲")
    expect(latest).to_have_attribute("data-intent", "music")
    expect(headline).to_contain_text("the history settled it")

    start_again(page)
    say(page, "帮我查查明天天气怎么样啊", "那后天呢", "算了算了还是给我放歌吧，一万次悲伤")
    stayed, shifted = (float(one.get_attribute("data-gate")) for one in page.locator("[data-gate]").all())
    assert shifted < 0.5 < stayed
    expect(page.locator(".g-shifted")).to_have_count(1)
    expect(headline).to_contain_text("from weather to music, and the model set the history aside")

    page.get_by_text("Look closer").click()
    expect(page.locator(".g-current .g-bubble")).to_contain_text("一万次悲伤")
    choose(page, "What did you mean?", "alarm")
    expect(headline).to_contain_text("Wrong: the model says music, but the label is alarm.")
    assert dataset_size(sample) == size and len(all_datasets(sample.store)) == 1
    page.get_by_role("button", name="Add to a dataset").click()
    in_sight(page.get_by_role("button", name="Add it")).click()
    in_sight(page.get_by_text("Added as the dialogue"))
    (added,) = stored_dialogues(dataset_named(sample.store, "default"))
    assert [turn.intent for turn in added.dialogue.turns] == [None, None, "alarm"] and dataset_size(sample) == size

    # The Enter that picks an input method's candidate sends nothing.
    start_again(page)
    page.get_by_test_id("stChatInputTextArea").click()
    keys = page.context.new_cdp_session(page)
    keys.send("Input.imeSetComposition", {"text": "fangge", "selectionStart": 6, "selectionEnd": 6})
    keys.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    keys.send("Input.insertText", {"text": "放歌"})
    page.keyboard.press("Enter")
    expect(page.locator(".g-step .g-speech")).to_have_text(["放歌"])
    say(page, "![x](http://127.0.0.1:1/x) <b>:red[急]</b>")


def test_same_words_and_what_if_work_on_the_dialogue_and_lose_nothing(demo, page):
    page.goto(f"{demo}&view=same&story=paper-same-words")
    answers, another = page.locator(".g-side .g-answer > b"), page.get_by_role("textbox", name="Another history")
    expect(page.locator(".g-stressed")).to_have_text(["父亲", "父亲"])
    expect(answers).to_have_text(["music", "call"])
    start_again(page)
    go_to(page, "Timeline")
    say(page, "点一首筷子兄弟的歌", "父亲")
    go_to(page, "Same words")
    expect(answers).to_have_text(["music", "call"])
    offered = another.input_value()
    page.get_by_role("button", name="Try another history").click()
    expect(another).not_to_have_value(offered)
    another.fill("我想听歌\n系统：想听哪首？")
    page.keyboard.press("Control+Enter")
    expect(answers).to_have_text(["music", "music"])
    expect(page.locator(".g-side .g-right, .g-side .g-wrong")).to_have_count(0)  # an edited dialogue has no label

    go_to(page, "What if")
    headline, latest = page.locator(".g-dial .g-headline:visible"), page.locator(".g-latest:visible")
    expect(headline).to_contain_text("the history settled it")
    page.get_by_role("slider").fill("0")
    expect(headline).to_contain_text("The gate is held at 0.00.")
    expect(headline).not_to_contain_text("settled")
    expect(latest).to_have_attribute("data-gate", "0.00")
    page.get_by_role("button", name="Back to the model's own").click()
    expect(headline).to_contain_text("the history settled it")
    page.get_by_role("button", name="Add a recognition error").click()
    expect(page.locator(".g-changed")).to_have_count(3)
    page.get_by_role("textbox", name="Turn 0").fill("选取联系人")
    page.keyboard.press("Enter")
    expect(latest).to_have_attribute("data-intent", "call")
    page.get_by_role("slider").fill("1")

    go_to(page, "Flows")
    names, bands = page.locator(".g-flow-node > span"), page.locator(".g-flow-bands").bounding_box()
    for box in (name.bounding_box() for name in names.all()):
        assert box["x"] + box["width"] <= bands["x"] or box["x"] >= bands["x"] + bands["width"]
    page.emulate_media(color_scheme="dark")
    expect(names.first).to_have_css("color", "rgb(232, 233, 240)")

    go_to(page, "Conversation")
    expect(page.locator(".g-step .g-speech")).to_have_text(["点一首筷子兄弟的歌", "父亲"])
    go_to(page, "Same words")
    expect(another).to_have_value("我想听歌\n系统：想听哪首？")
    go_to(page, "What if")
    expect(page.get_by_role("textbox", name="Turn 0")).to_have_value("选取联系人")
    expect(headline).to_contain_text("The gate is held at 1.00.")
    page.get_by_test_id("stCheckbox").click()
    expect(page.get_by_text("There is no history, so there is no gate value.")).to_be_visible()
    page.get_by_role("button", name="Undo the changes").click()
    expect(latest).to_have_attribute("data-intent", "music")


def test_the_four_models_answer_what_is_typed(trained, serve, page):
    run = train_run(trained, "attention-rnn", epochs=1, activate=False)
    page.goto(f"{serve().url}/demo?dataset=default&view=models")
    box = page.get_by_test_id("stChatInputTextArea")
    box.fill("system: 请讲")
    box.press("Enter")
    expect(page.get_by_text("The system has replied.")).to_be_visible()
    expect(page.get_by_role("button", name="Pin")).to_have_count(0)
    box.fill("放一首歌")
    box.press("Enter")
    expect(page.locator(".g-thread .g-speech")).to_have_text(["请讲", "放一首歌"])
    expect(page.locator(".g-models .g-answer > b")).to_have_text([model_of(trained, run).predict("放一首歌").intent])
    expect(page.get_by_text("not trained yet")).to_have_count(3)
    expect(page.get_by_role("button", name="Train the missing models")).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 800})
    for side in page.locator(".g-models .g-side").all():
        assert side.bounding_box()["width"] > 250


def test_pins_are_ordered_presented_and_reported(demo, page, sample):
    page.goto(demo)
    say(page, "打开桌面文件", "算了放歌吧")
    page.get_by_role("button", name="Pin").click()
    page.get_by_role("textbox", name="Caption").fill("**A** change")
    in_sight(page.get_by_role("button", name="Pin it")).click()
    in_sight(page.get_by_text("Pinned. See Stories."))
    page.get_by_role("button", name="Pin").click()
    expect(page.get_by_role("textbox", name="Caption")).to_have_value("**A** change")
    page.goto(f"{demo}&view=stories")
    page.locator("[class*=st-key-once-demo-pin-paper-same-words]").get_by_role("button").click()
    page.locator(".st-key-demo-pin-2").get_by_role("button", name="Up", exact=True).click()
    expect(page.get_by_role("textbox", name="Caption").last).to_have_value("**A** change")
    assert [pin.id for pin in pins.all_pins(sample)] == [2, 1]
    settle(page)

    page.get_by_role("button", name="Present").click()
    title = page.locator(".g-slide:visible h1")
    expect(title).to_contain_text("same words")
    expect(page.locator("button:visible, input:visible, a:visible")).to_have_count(0)
    for key in ("ArrowRight", "ArrowLeft", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile("story=pin-1"))
    page.reload()
    expect(title).to_have_text("**A** change")
    page.keyboard.press("Escape")
    with page.expect_download() as download:
        page.get_by_role("button", name="Report").click()
    assert download.value.path().read_text("utf-8").count("<article") == 2

    # A slow double click unpins one story, whose link then presents no other, and Undo brings it back.
    unpin = page.get_by_role("button", name="Unpin").first
    unpin.click(trial=True)
    box, before = unpin.bounding_box(), pins.all_pins(sample)
    for _click in range(2):
        page.mouse.click(box["x"] + 20, box["y"] + 10)
        expect(page.get_by_text("is unpinned")).to_be_visible()
        page.wait_for_timeout(700)
    assert pins.all_pins(sample) == before[1:]
    other = page.context.new_page()
    other.goto(f"{demo}&present=1&story=pin-{before[0].id}")
    expect(other.get_by_text("That story is not in this dataset")).to_be_visible()
    expect(other.locator(".g-slide")).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Unpin")).to_have_count(2)
    assert pins.all_pins(sample) == before

    long = [Turn("你好"), Turn("那个" * 120 + "放首歌"), Turn("嗯" * 250 + "取消")]
    other.goto(f"{demo}&present=1&story=pin-{pins.add_pin(sample, [long], '')}")
    bubbles = other.locator(".g-slide:visible .g-speech")
    in_sight(bubbles.last)
    assert bubbles.evaluate_all("all => all.map((one) => one.scrollHeight <= one.clientHeight + 1)") == [True] * 3


def test_a_viewer_is_offered_no_pinning(trained, serve, page):
    pins.add_pin(trained, [[Turn("放一首歌")]], "ours")
    add_team(trained.store)
    sign_in(page, f"{serve().url}/demo?view=stories", "viewer")
    expect(page.get_by_role("link", name="Open it").nth(1)).to_be_visible()
    expect(page.get_by_role("button", name=re.compile("pin", re.IGNORECASE))).to_have_count(0)


def test_the_language_follows_the_browser_until_it_is_switched(demo, new_page):
    page, other = new_page(locale="zh-CN"), new_page()
    page.goto(demo)
    other.goto(demo)
    expect(other.get_by_role("heading", name="Demo")).to_be_visible()
    say(page, "放首歌")  # in a fragment
    expect(page.locator(".g-headline")).to_contain_text("这是用户的第一句话")
    expect(page.locator("html")).to_have_attribute("lang", "zh-Hans")
    with page.expect_download() as download:
        page.get_by_role("button", name="报告").click()
    assert "意图报告" in download.value.path().read_text("utf-8")

    page.get_by_text("English").click()
    expect(page.locator(".g-headline")).to_contain_text("first turn")
    expect(page.locator("html")).to_have_attribute("lang", "en")
    page.reload()
    expect(page.get_by_role("link", name="Overview")).to_be_visible()
