"""Tests that labelling loses nothing while the server is down or busy."""

import time

from playwright.sync_api import expect

from db.data import intents
from db.importing import import_dialogues
from db.labelling import labels
from db.workspace import accounts
from tests.browser.label.screen import as_pressed
from tests.browser.labelling import LabellingPage
from tests.labelling.seat import add_unlabelled, annotators_in, current_labels
from tests.toy import toy_dialogues, write_lines


def test_a_killed_server_loses_nothing_and_the_eighth_is_next(open_queue, dataset, server):
    labelling = open_queue("queue=random")
    labelling.press(*"1231231")
    labelling.saved()
    eighth = labelling.item
    server.kill()
    assert current_labels(dataset) == as_pressed(labelling)
    server.start()
    labelling.reload()
    assert labelling.item == eighth

    server.process.suspend()
    labelling.press(*"22")
    expect(labelling.root).to_contain_text("Waiting for the server: 2.")
    assert eighth not in labelling.shown_as_saved()
    server.kill()
    server.start()
    labelling.saved()  # it has reconnected by itself
    server.process.suspend()
    labelling.press(*"333")
    unsent = as_pressed(labelling)
    labelling.page.on("dialog", lambda dialog: dialog.accept())
    labelling.page.goto("about:blank")
    server.kill()
    assert len(current_labels(dataset)) == 9
    server.start()
    LabellingPage(labelling.page, server.url, f"dataset={dataset.name}&queue=random")
    assert current_labels(dataset).items() >= unsent.items() and len(labels.log(dataset)) == 12


def test_labelling_goes_on_during_a_large_import_and_a_training(open_queue, dataset, gisnn_process, tmp_path):
    import_dialogues(dataset.store, dataset.name, [("toy", toy_dialogues())])
    records = (
        {"turns": [{"text": f"{at}" + "请帮我播放一首好听的歌" * 30, "intent": "music"}]} for at in range(30_000)
    )
    file = write_lines(tmp_path / "large.jsonl", records)
    assert file.stat().st_size > 30e6
    labelling, where = open_queue(), ("--db", dataset.store.backend.path, "--dataset")
    running = [gisnn_process("import", file, *where, "large"), gisnn_process("train", *where, dataset.name)]
    while any(process.poll() is None for process in running) and len(labelling.presses) < 240:
        labelling.press("1")
        time.sleep(0.15)
    assert [process.wait() for process in running] == [0, 0]
    labelling.saved()
    expect(labelling.page.locator(".g-error")).to_have_count(0)
    assert len(as_pressed(labelling)) > 5 and current_labels(dataset).items() >= as_pressed(labelling).items()


def test_labelling_goes_on_while_the_server_is_down_and_is_sent_after_the_first_account(serve, page, store):
    dataset = add_unlabelled(store, 30)
    intents.add(dataset, "a")
    server = serve()
    labelling = LabellingPage(page, server.url)
    page.evaluate("new MutationObserver(() => (window.blocked = true)).observe(document.body, { childList: true })")
    server.kill()
    labelling.press("1")
    page.wait_for_function("window.blocked")  # Streamlit has opened its dialog.
    expect(page.get_by_role("dialog")).to_have_count(0, timeout=5000)
    labelling.press("1")
    labelling.root.get_by_role("button", name="1 a").click(timeout=5000)
    expect(labelling.root).to_contain_text("Waiting for the server: 3. They are kept in this browser.")

    accounts.add(store, "ann", "annotator", "a long password")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("about:blank")
    server.start()
    page.goto(f"{server.url}/label?queue=order")
    page.get_by_label("Name").fill("ann")
    page.get_by_label("Password").fill("a long password")
    page.keyboard.press("Enter")
    labelling.ready()
    assert annotators_in(dataset) == ["ann"] * 3
