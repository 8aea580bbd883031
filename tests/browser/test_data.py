import json

from playwright.sync_api import expect

from db.data.datasets import all_datasets, dataset_named
from db.data.dialogues import stored_dialogues
from db.data.lexicons import lexicon_sizes
from db.models.runs import all_runs
from gisnn.formats import read_file
from tests.browser.driving import choose, settle
from tests.importing.conftest import LOGS, written
from workflows.data.transfer import import_readings


def upload(page, name, data, which=0):
    page.locator("input[type=file]").nth(which).set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": data}
    )


def test_a_table_is_previewed_corrected_and_imported(serve, page, toy):
    page.goto(f"{serve().url}/data")
    rows = "会话ID,文本,意图,大类\n1,我想听一首歌曲,点歌,娱乐\n2,好,点歌,娱乐,多余\n3,打电话给妈妈,通话,通讯\n"
    upload(page, "日志.csv", rows.encode("gbk"))
    expect(page.get_by_text("Bad records: 1")).to_contain_text("line 3")
    expect(page.get_by_placeholder("意图 (guessed)")).to_be_visible()
    button = page.locator(".st-key-import button")
    expect(button).to_be_disabled()
    choose(page, "Intent column", "大类")
    settle(page)
    choose(page, "Into the dataset", "日志")
    page.get_by_text("Take the good records only").click()
    expect(button).to_be_enabled()
    assert len(all_datasets(toy.store)) == 1
    button.click()
    expect(page.get_by_text("Bad records left out: 1.")).to_be_visible()
    stored = stored_dialogues(dataset_named(toy.store, "日志"))
    assert [one.dialogue.turns[0].intent for one in stored] == ["娱乐", "通讯"]


def test_an_import_says_what_it_would_change_asks_what_is_unclear_and_can_be_undone(serve, page, store):
    import_readings(store, "default", [read_file(LOGS / "mon.csv")])
    page.goto(f"{serve().url}/data")
    upload(page, "delta.csv", (LOGS / "delta.csv").read_bytes())
    expect(page.get_by_text("ids that are taken")).to_be_visible()
    expect(button := page.locator(".st-key-import button")).to_be_disabled()
    page.get_by_text("They are further turns").click()
    expect(page.get_by_text("New dialogues: 0; extended: 1;")).to_be_visible()
    assert len(written(store)[0]) == 2
    button.click()
    expect(page.locator(".g-imports tbody tr").first).to_contain_text("delta.csv")
    assert len(written(store)[0]) == 3
    page.get_by_role("button", name="Undo import 2").click()
    expect(page.get_by_text("Undo import 2, “delta.csv”?")).to_contain_text("Intents that go: 'phone'")
    page.get_by_role("button", name="Undo it").click()
    expect(page.locator(".g-imports tbody tr")).to_have_count(1)
    assert len(written(store)[0]) == 2
    upload(page, "rows.csv", b"text,label,category\nplay,a,b\n")
    expect(page.get_by_role("alert")).to_contain_text("Choose with “Intent column”.")


def test_the_filter_in_explore_is_exported(serve, page, trained):
    page.goto(f"{serve().url}/explore?label=call&text=父亲&split=val")
    page.get_by_role("link", name="Export these").click()
    expect(page.get_by_text("Samples that match")).to_be_visible()
    page.get_by_text("Predictions, gate values and kinds").click()
    settle(page)
    page.get_by_role("button", name="Prepare the file").click()
    with page.expect_download() as download:
        page.locator(".st-key-download button").click()
    dialogues = [json.loads(line) for line in download.value.path().read_text("utf-8").splitlines()]
    samples = [turn for one in dialogues for turn in one["turns"] if turn.get("target", True)]
    assert {(turn["text"], turn["intent"], turn["predicted"]) for turn in samples} == {("父亲", "call", "call")}
    assert {one["split"] for one in dialogues} == {"val"}


def test_a_download_that_fails_says_what_to_do(serve, page, toy, monkeypatch):
    monkeypatch.setenv("GISNN_MIRROR", serve().url)  # answers any path with its own page, which is not the corpus
    page.goto(f"{serve().url}/data?tab=corpora")
    page.get_by_role("button", name="Download and import").first.click()
    expect(page.get_by_role("alert")).to_contain_text("data/train.txt")
    assert len(all_datasets(toy.store)) == 1


def test_models_and_name_lists_go_in_and_out(serve, page, trained):
    page.goto(f"{serve().url}/models")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the model").click()
    model = download.value.path().read_bytes()
    upload(page, "cut.safetensors", model[:1000], 1)
    expect(page.get_by_role("alert")).to_contain_text("cut.safetensors is not a model file, or is cut short")
    assert len(all_runs(trained)) == 1
    upload(page, "whole.safetensors", model, 1)
    expect(page.locator('.g-runs [data-pick="2"]')).to_contain_text("1.000")  # once it has been scored
    upload(page, "songs.txt", "父亲\n小苹果\n".encode("utf-8-sig"))
    expect(page.get_by_text("songs: 2 names")).to_be_visible()
    assert lexicon_sizes(trained) == {"songs": 2}


def test_choices_about_a_file_outlast_a_change_of_language(serve, page, toy):
    page.goto(f"{serve().url}/data")
    upload(page, "rows.csv", "text,intent\n放歌,music\n".encode())
    choose(page, "Intent column", "(no such column)")
    expect(page.get_by_text("labelled: 0")).to_be_visible()
    page.get_by_text("简体中文").click()
    expect(page.get_by_text("已标注 0 轮")).to_be_visible()
    settle(page)
    page.locator(".st-key-import button").click()
    expect(page.get_by_text("已导入。")).to_be_visible(timeout=20_000)
    assert written(toy.store)[-1] == ["放歌"]
