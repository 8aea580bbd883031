"""The labelling page in a real browser. The tests share a server, and each has a dataset of its own."""

import json
import time

import pytest
from playwright.sync_api import expect

from db import intents, labels
from db.datasets import dataset_named
from db.importing import import_dialogues
from db.jobs import open_jobs
from db.runs import all_runs
from db.settings import Settings, save_settings
from db.store import Store
from gisnn.dialogue import Dialogue, Turn
from tests.browser.desk import DeskPage
from tests.browser.driving import Server, choose, settle
from tests.labelling.seat import add_unlabelled, current_labels, turns_by_id
from tests.toy import toy_dialogues, write_lines
from workflows.training import train_run
from workflows.transfer import export

NAMES = {"1": "a", "2": "b", "3": "c"}


@pytest.fixture(scope="module")
def shared(browser, tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("labelling") / "shared.db")
    add_unlabelled(store, 1)
    server = Server(store.backend.path)
    yield store, server
    server.kill()
    store.close()
    assert "Traceback" not in server.log.read_text(), server.log.read_text()


@pytest.fixture
def server(shared):
    return shared[1]


@pytest.fixture
def dataset(shared, request):
    made = add_unlabelled(shared[0], 250, request.node.name)
    save_settings(made, Settings(retrain_every=0))
    for name in NAMES.values():
        intents.add(made, name)
    return made


@pytest.fixture
def open_desk(server, dataset, new_page):
    return lambda query="queue=order": DeskPage(new_page(), server.url, f"dataset={dataset.name}&{query}")


def as_pressed(desk):
    return {press["item"]: NAMES[press["key"]] for press in desk.presses if press["item"]}


def test_fast_keys_each_label_the_item_on_screen(open_desk, dataset):
    desk = open_desk("queue=informative")
    for at in range(200):
        if at % 40 == 0:  # a hand has that many at least, however slow the server is
            desk.ready()
        desk.press("123"[at % 3])
    desk.saved()
    texts = turns_by_id(dataset)
    assert all(texts[press["item"]].text == press["text"] for press in desk.presses)
    assert current_labels(dataset) == as_pressed(desk) and len(labels.log(dataset)) == 200


def test_held_composing_and_typed_keys_label_nothing(open_desk, dataset):
    desk = open_desk()
    for _ in range(5):
        desk.page.keyboard.down("1")
    desk.page.keyboard.up("1")
    for composing in ({"isComposing": True}, {"keyCode": 229}):
        desk.page.locator("body").dispatch_event("keydown", {"key": "2", "code": "Digit2"} | composing)
    desk.press("Control+2", "f", "2", "Escape")
    desk.page.get_by_label("Your name", exact=True).press("3")
    desk.saved()
    desk.page.get_by_role("link", name="Models").click()
    expect(desk.root).to_have_count(0)
    desk.press("2")
    desk.page.get_by_role("link", name="Label").first.click()
    desk.ready()
    assert [entry.intent for entry in labels.log(dataset)] == ["a"]
    desk.press("3")
    desk.saved()
    assert [entry.intent for entry in labels.log(dataset)] == ["a", "c"]


def test_an_overruled_suggestion_is_the_same_everywhere(open_desk, dataset):
    import_dialogues(dataset.store, dataset.name, [("toy", toy_dialogues())])
    import_dialogues(dataset.store, dataset.name, [("f", [Dialogue([Turn("我想听歌")], "new", "train")])])
    train_run(dataset, "linear")
    desk = open_desk("queue=dialogue&dialogue=new")
    expect(desk.root.locator(".g-accept")).to_contain_text("music")
    turn_id = desk.item
    desk.root.get_by_role("button", name="weather").click()
    desk.saved()
    desk.page.reload()
    second = open_desk("queue=filter&label=weather&text=我想听歌&predicted=music")
    expect(desk.root.locator('[data-state="saved"]')).to_have_text("我想听歌weather")
    assert second.item == turn_id
    expect(second.root.locator(".g-sample .g-chip")).to_have_text("weather")
    assert [(entry.intent, entry.suggested) for entry in labels.log(dataset, turn_id)] == [("weather", "music")]
    assert json.loads(export(dataset, "native").data.splitlines()[-1])["turns"][0]["intent"] == "weather"
    second.press("Enter")
    second.saved()
    assert current_labels(dataset)[turn_id] == "music"


def test_a_filter_of_25_ends_cleanly(open_desk, dataset):
    desk = open_desk("queue=filter&outcome=unlabelled&split=val")
    expect(desk.root).to_contain_text("25 left")
    desk.press(*"1" * 27)
    expect(desk.root).to_contain_text("Nothing is left in this queue.")
    expect(desk.root).to_contain_text("0 left")
    assert len(current_labels(dataset)) == len(labels.log(dataset)) == 25


def test_back_undo_skip_flag_mend_and_another_turn(open_desk, dataset):
    desk = open_desk()
    first = desk.item
    desk.press("1", "ArrowLeft", "2", "3", "z")
    assert desk.item == first + 3
    desk.press("s", "f", *"why", "Enter", "ArrowUp", "3", "e")
    desk.root.get_by_label("What was really said").fill("![x](http://example.invalid/x) <img src=x>")
    desk.press("Enter", "h")
    expect(desk.root.locator(".g-history")).to_contain_text("第3句 ![x](http://example.invalid/x) <img src=x>")
    assert current_labels(dataset) == {first: "b", first + 7: "c"}
    desk.reload()
    expect(desk.root.locator(".g-sample .g-bubble")).to_contain_text("<img src=x>")
    desk.press(*"zzzzz")
    desk.saved()
    assert (desk.item, current_labels(dataset), turns_by_id(dataset)[first + 9].text) == (first, {first: "a"}, "第3句")
    expect(desk.root.locator(".g-sample .g-chip")).to_have_text("a")
    expect(desk.root).to_contain_text("249 left")


def test_twins_by_keyboard_and_mouse(open_desk, dataset):
    twins = [Dialogue([Turn(text)], split="train") for text in ("暂停", "暂停。", "暂停吧")]
    import_dialogues(dataset.store, f"{dataset.name}2", [("f", twins)])
    own = dataset_named(dataset.store, f"{dataset.name}2")
    intents.add(own, "pause")
    desk = open_desk(f"queue=order&dataset={own.name}")
    desk.press("a")
    desk.root.get_by_role("checkbox", name="暂停吧").click()
    desk.press("1")
    desk.saved()
    assert len(current_labels(own)) == 2
    expect(desk.root.locator(".g-sample")).to_have_text("暂停吧")
    desk.root.get_by_role("button", name="Undo").click()
    desk.saved()
    assert current_labels(own) == {}


def test_the_137th_of_200_intents_by_keyboard(open_desk, dataset):
    for number in range(4, 201):
        intents.add(dataset, "查询余额" if number == 137 else f"intent {number}")
    desk = open_desk()
    desk.press("/", *"cxye", "Enter", "/", *"intent 13", "ArrowDown", "Enter", "/", *"typo", "Enter", "Escape", "1")
    desk.saved()
    assert list(current_labels(dataset).values()) == ["查询余额", "intent 130", "a"]


def test_a_killed_server_loses_nothing_and_the_eighth_is_next(open_desk, dataset, server):
    desk = open_desk("queue=random")
    desk.press(*"1231231")
    desk.saved()
    eighth = desk.item
    server.kill()
    assert current_labels(dataset) == as_pressed(desk)
    server.start()
    desk.reload()
    assert desk.item == eighth

    server.process.suspend()
    desk.press(*"22")
    expect(desk.root).to_contain_text("Waiting for the server: 2.")
    assert eighth not in desk.shown_as_saved()
    server.kill()
    server.start()
    desk.saved()  # it has reconnected by itself
    server.process.suspend()
    desk.press(*"333")
    unsent = as_pressed(desk)
    desk.page.on("dialog", lambda dialog: dialog.accept())
    desk.page.goto("about:blank")
    server.kill()
    assert len(current_labels(dataset)) == 9
    server.start()
    DeskPage(desk.page, server.url, f"dataset={dataset.name}&queue=random")
    assert current_labels(dataset).items() >= unsent.items() and len(labels.log(dataset)) == 12


def test_labelling_goes_on_during_a_large_import_and_a_training(open_desk, dataset, gisnn_process, tmp_path):
    import_dialogues(dataset.store, dataset.name, [("toy", toy_dialogues())])
    records = (
        {"turns": [{"text": f"{at}" + "请帮我播放一首好听的歌" * 30, "intent": "music"}]} for at in range(30_000)
    )
    file = write_lines(tmp_path / "large.jsonl", records)
    assert file.stat().st_size > 30e6
    desk, where = open_desk(), ("--db", dataset.store.backend.path, "--dataset")
    running = [gisnn_process("import", file, *where, "large"), gisnn_process("train", *where, dataset.name)]
    while any(process.poll() is None for process in running) and len(desk.presses) < 240:
        desk.press("1")
        time.sleep(0.15)
    assert [process.wait() for process in running] == [0, 0]
    desk.saved()
    expect(desk.page.locator(".g-error")).to_have_count(0)
    assert len(as_pressed(desk)) > 5 and current_labels(dataset).items() >= as_pressed(desk).items()


def test_two_annotators_keep_their_names_and_settle_a_disagreement(open_desk, dataset):
    save_settings(dataset, Settings(overlap=100, retrain_every=0))
    for name, keys in (("小王", "12"), ("bo", "13")):
        desk = open_desk()
        desk.page.get_by_label("Your name", exact=True).fill(name)
        desk.press("Enter")
        desk.page.wait_for_function("name => document.cookie.includes(encodeURIComponent(name))", arg=name)
        desk.reload()
        expect(desk.root.locator(".g-chip")).to_have_count(0)
        desk.press(*keys)
        desk.saved()
    assert [entry.annotator for entry in labels.log(dataset)] == ["小王", "小王", "bo", "bo"]
    desk.page.get_by_text("Annotators", exact=True).click()
    expect(desk.page.locator(".g-agreement")).to_contain_text("0.33")
    desk.page.get_by_role("link", name="Settle the disagreements").click()
    expect(desk.root.locator(".g-remarks")).to_have_text("小王 bbo c")
    desk.press("2")
    expect(desk.root).to_contain_text("Nothing is left")
    assert list(current_labels(dataset).values()) == ["a", "b"]


def test_from_a_typed_dialogue_to_a_first_model(shared, server, page):
    page.goto(f"{server.url}/label?tab=add")
    page.get_by_label("A turn a line").fill("\n".join(["我想听歌", "系统：好的", "打个电话"] * 3))
    choose(page, "Into the dataset", "fresh")
    page.get_by_role("button", name="Add and label it").click()
    expect(page.locator(".g-desk")).to_contain_text("6 left")
    dataset = dataset_named(shared[0], "fresh")
    save_settings(dataset, Settings(retrain_every=4))
    desk = DeskPage(page, server.url, "dataset=fresh&queue=order")
    desk.press("/", *"music", "Shift+Enter", "/", *"call", "Shift+Enter")
    desk.saved()
    desk.press("1", "2")
    expect(page.get_by_text("To see what run")).to_be_visible(timeout=90_000)
    assert (len(all_runs(dataset)), open_jobs(dataset)) == (1, [])
    desk.press("1")
    expect(desk.root.locator(".g-accept")).to_be_visible()

    page.get_by_text("Intents", exact=True).click()
    page.get_by_label("Name", exact=True).fill("phone")
    page.get_by_role("button", name="Save changes").click()
    expect(page.locator(".g-intent-table")).to_contain_text("formerly call")
    settle(page)
    choose(page, "Merge into", "music")
    page.get_by_role("button", name="Merge").last.click()
    expect(page.get_by_text("Labels moved: 2.")).to_be_visible()
    assert list(current_labels(dataset).values()) == ["music"] * 5
