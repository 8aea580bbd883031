"""Tests queues, suggestions and labels on the labelling page."""

import json

from playwright.sync_api import expect
from sqlalchemy import delete

from db.data import intents
from db.data.datasets import dataset_named
from db.importing import import_dialogues
from db.labelling import labels
from db.labelling.settings import Settings, save_settings
from db.models.runs import all_runs
from db.schema.data import turns
from db.workspace.jobs import open_jobs
from gisnn.dialogue import Dialogue, Turn
from tests.browser.driving import choose, settle
from tests.browser.label.screen import NAMES, text_on
from tests.browser.labelling import LabellingPage
from tests.labelling.seat import current_labels, turns_by_id
from tests.toy import toy_dialogues
from workflows.data.transfer import export
from workflows.models.training import train_run


def test_an_overruled_suggestion_is_the_same_everywhere(open_queue, dataset):
    import_dialogues(dataset.store, dataset.name, [("toy", toy_dialogues())])
    import_dialogues(dataset.store, dataset.name, [("f", [Dialogue([Turn("我想听歌")], "new", "train")])])
    train_run(dataset, "linear")
    labelling = open_queue("queue=dialogue&dialogue=new")
    expect(labelling.root.locator(".g-accept")).to_contain_text("music")
    turn_id = labelling.item
    labelling.root.get_by_role("button", name="weather").click()
    labelling.saved()
    labelling.page.reload()
    second = open_queue("queue=filter&label=weather&text=我想听歌&predicted=music")
    expect(labelling.root.locator('[data-state="saved"]')).to_have_text("我想听歌weather")
    assert second.item == turn_id
    expect(second.root.locator(".g-sample .g-chip")).to_have_text("weather")
    assert [(entry.intent, entry.suggested) for entry in labels.log(dataset, turn_id)] == [("weather", "music")]
    assert json.loads(export(dataset, "native").data.splitlines()[-1])["turns"][0]["intent"] == "weather"
    second.press("Enter")
    second.saved()
    assert current_labels(dataset)[turn_id] == "music"


def test_a_filter_of_25_ends_cleanly(open_queue, dataset):
    labelling = open_queue("queue=filter&outcome=unlabelled&split=val")
    expect(labelling.root).to_contain_text("25 left")
    labelling.press(*"1" * 27)
    expect(labelling.root).to_contain_text("Nothing is left in this queue.")
    expect(labelling.root).to_contain_text("0 left")
    assert len(current_labels(dataset)) == len(labels.log(dataset)) == 25


def test_back_undo_skip_flag_mend_and_another_turn(open_queue, dataset):
    labelling = open_queue()
    first = labelling.item
    labelling.press("1", "ArrowLeft", "2", "3", "z")
    assert labelling.item == first + 3
    labelling.press("s", "f", *"why", "Enter", "ArrowUp", "3", "e")
    labelling.root.get_by_label("What was really said").fill("![x](http://example.invalid/x) <img src=x>")
    labelling.press("Enter", "h")
    expect(labelling.root.locator(".g-history")).to_contain_text("第3句 ![x](http://example.invalid/x) <img src=x>")
    assert current_labels(dataset) == {first: "b", first + 7: "c"}
    labelling.reload()
    expect(labelling.root.locator(".g-sample .g-bubble")).to_contain_text("<img src=x>")
    labelling.press(*"zzzzz")
    labelling.saved()
    assert (labelling.item, current_labels(dataset), turns_by_id(dataset)[first + 9].text) == (
        first,
        {first: "a"},
        "第3句",
    )
    expect(labelling.root.locator(".g-sample .g-chip")).to_have_text("a")
    expect(labelling.root).to_contain_text("249 left")


def test_similar_samples_by_keyboard_and_mouse(open_queue, dataset):
    similar = [Dialogue([Turn(text)], split="train") for text in ("暂停", "暂停。", "暂停吧")]
    import_dialogues(dataset.store, f"{dataset.name}2", [("f", similar)])
    own = dataset_named(dataset.store, f"{dataset.name}2")
    intents.add(own, "pause")
    labelling = open_queue(f"queue=order&dataset={own.name}")
    labelling.press("a")
    labelling.root.get_by_role("checkbox", name="暂停吧").click()
    labelling.press("1")
    labelling.saved()
    assert len(current_labels(own)) == 2
    expect(labelling.root.locator(".g-sample")).to_have_text("暂停吧")
    labelling.root.get_by_role("button", name="Undo").click()
    labelling.saved()
    assert current_labels(own) == {}


def test_from_a_typed_dialogue_to_a_first_model(store, server, page):
    page.goto(f"{server.url}/label?tab=add")
    page.get_by_label("A turn a line").fill("\n".join(["我想听歌", "系统：好的", "打个电话"] * 3))
    choose(page, "Into the dataset", "fresh")
    page.get_by_role("button", name="Add and label it").click()
    expect(page.locator(".g-labelling")).to_contain_text("6 left")
    dataset = dataset_named(store, "fresh")
    save_settings(dataset, Settings(retrain_every=4))
    labelling = LabellingPage(page, server.url, "dataset=fresh&queue=order")
    labelling.press("/", *"music", "Shift+Enter", "/", *"call", "Shift+Enter")
    labelling.saved()
    labelling.press("1", "2")
    expect(page.get_by_text("To see what run")).to_be_visible(timeout=90_000)
    assert (len(all_runs(dataset)), open_jobs(dataset)) == (1, [])
    labelling.press("1")
    expect(labelling.root.locator(".g-accept")).to_be_visible()

    page.get_by_text("Intents", exact=True).click()
    page.get_by_label("Name", exact=True).fill("phone")
    page.get_by_role("button", name="Save changes").click()
    expect(page.locator(".g-intent-table")).to_contain_text("formerly call")
    settle(page)
    choose(page, "Merge into", "music")
    page.get_by_role("button", name="Merge", exact=True).click()
    page.get_by_role("button", name="Merge for good").click()
    expect(page.get_by_text("Labels moved: 2.")).to_be_visible()
    assert list(current_labels(dataset).values()) == ["music"] * 5


def test_skip_works_on_samples_that_were_brought_back(open_queue, dataset):
    import_dialogues(
        dataset.store, dataset.name, [("f", [Dialogue([Turn(text) for text in "甲乙丙"], "three", "train")])]
    )
    labelling = open_queue("queue=dialogue&dialogue=three")
    labelling.press("s", "s", "1")
    for button, texts in (("Bring back the skipped (2)", "甲乙"), ("Go through it again", "甲乙丙")):
        labelling.root.get_by_role("button", name=button).click()
        for at, text in enumerate(texts):
            expect(text_on(labelling)).to_have_text(text)
            expect(labelling.root).to_contain_text(f"{len(texts) - at} left")
            labelling.saved()
            if at == 1:
                labelling.reload()
            labelling.press("s")
        expect(labelling.root).to_contain_text(f"Bring back the skipped ({len(texts)})")


def test_a_groups_label_changes_together(open_queue, dataset):
    similar = [Dialogue([Turn(text)], split="train") for text in ("暂停", "暂停。", "暂停吧", "继续")]
    import_dialogues(dataset.store, f"{dataset.name}2", [("f", similar)])
    own = dataset_named(dataset.store, f"{dataset.name}2")
    for name in NAMES.values():
        intents.add(own, name)
    labelling = open_queue(f"queue=order&dataset={own.name}")
    labelling.press("a", "1", "ArrowLeft", "2")
    labelling.saved()
    assert list(current_labels(own).values()) == ["b"] * 3
    labelling.reload()
    labelling.press("ArrowLeft", "3")
    labelling.saved()
    assert list(current_labels(own).values()) == ["c"] * 3


def test_suggestions_follow_a_mend_its_undo_and_a_rename(open_queue, dataset):
    import_dialogues(dataset.store, dataset.name, [("toy", toy_dialogues())])
    train_run(dataset, "linear")
    typed = Dialogue([Turn("我想听歌"), Turn("打个电话")], "new", "train")
    import_dialogues(dataset.store, dataset.name, [("f", [typed])])
    labelling = open_queue("queue=dialogue&dialogue=new")
    offer, turn_id = labelling.root.locator(".g-accept"), labelling.item
    expect(offer).to_contain_text("music")
    for undone in (True, False):
        labelling.press("e")
        labelling.root.get_by_label("What was really said").fill("今天天气")
        labelling.press("Enter")
        expect(offer).to_contain_text("weather")
        if undone:
            labelling.press("z")
            expect(offer).to_contain_text("music")
    intents.rename(dataset, "call", "phone")
    labelling.press("Enter")
    labelling.saved()
    expect(offer).to_contain_text("phone")
    assert current_labels(dataset)[turn_id] == "weather"


def test_a_filtered_list_outlasts_the_renaming_of_its_intent(open_queue, dataset):
    for turn_id in (3, 6, 9):
        labels.record(dataset, min(turns_by_id(dataset)) + turn_id - 1, "a", annotator="bo")
    labelling = open_queue("queue=filter&label=a")
    labelling.press("1")
    labelling.saved()
    intents.rename(dataset, "a", "renamed")
    labelling.press("1")
    labelling.saved()
    labelling.reload()
    expect(labelling.root.locator('[data-part="left"]')).to_have_text("1 left")


def test_a_queue_can_be_kept_to_one_import(open_queue, dataset):
    import_dialogues(dataset.store, dataset.name, [("week.csv", [Dialogue([Turn("这周的话")], split="train")])])
    labelling = open_queue("queue=informative")
    choose(labelling.page, "Import", "week.csv")
    expect(text_on(labelling)).to_have_text("这周的话")
    labelling.press("1")
    expect(labelling.root).to_contain_text("No sample of this import needs a label.")
    assert list(current_labels(dataset).values()) == ["a"]


def test_a_refused_label_says_why_and_the_page_goes_on(open_queue, dataset):
    labelling = open_queue("queue=order&labelled=True")
    first = labelling.item
    labels.record(dataset, first, "c", annotator="bo")
    with dataset.store.write() as connection:  # as when an import is undone
        connection.execute(delete(turns).where(turns.c.id.between(first + 1, first + 3)))
    labelling.press("1", "1")
    expect(labelling.root.get_by_role("alert")).to_contain_text("“第0句” · bo has made this label 'c' meanwhile")
    expect(labelling.root.get_by_role("alert")).to_contain_text("“第1句” · That turn is not in this dataset.")
    expect(labelling.root).to_contain_text("Not saved: 2")
    assert current_labels(dataset) == {first: "c"}
    if labelling.item != first:
        labelling.press("s")
    expect(labelling.root.locator(".g-sample")).to_have_text("第0句c")
    labelling.press("1")
    labelling.saved()
    assert current_labels(dataset) == {first: "a"}
