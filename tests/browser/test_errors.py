"""Tests the Errors page, the review of wrong labels, and Explore's filters, keys and panel."""

import re
from dataclasses import replace

import numpy as np
from playwright.sync_api import expect
from sqlalchemy import update

from db.data import intents, slices
from db.data.datasets import dataset_named, intent_names
from db.data.dialogues import dialogue_named
from db.importing import import_dialogues
from db.labelling import labels
from db.models import predictions, runs
from db.queries import counts, samples
from db.queries.filtering import Filter, intents_named
from db.schema.data import turns
from gisnn.dialogue import Dialogue, Turn
from tests.browser.driving import choose, settle, slow_double_click, visit
from tests.planted import EMOJI, forgo_analysis, sample_of
from tests.toy import ELLIPTICAL, toy_dialogues
from workflows.diagnosis.table_4 import table_4_runs
from workflows.models.runs import model_of
from workflows.models.training import train_run

PLACES = {  # by its name in the address, each view's page, tab and title
    "labels": ("Errors", "Labels", None),
    "context": ("Errors", "Context", "Use of the history"),
    "transitions": ("Errors", "Context", "Transitions"),
    "gate": ("Errors", "Context", "Gate"),
    "intents": ("Errors", "Intents", "Scores"),
    "confusions": ("Errors", "Intents", "Confusions"),
    "map": ("Errors", "Intents", "Map"),
    "slices": ("Errors", "Slices", "Weak and saved"),
    "confidence": ("Errors", "Slices", "Confidence"),
    "behaviour": ("Errors", "Slices", "Behaviour"),
    "compare": ("Models", "Compare", None),
    "warnings": ("Data", "Warnings", None),
}
PARTS = {
    "compare": ".g-card",
    "warnings": ".g-concern a",
    "confusions": ".g-matrix td.g-miss",
    "intents": ".g-summary td[data-pick]",
    "confidence": ".g-plot > div[data-pick] >> nth=-1",
    "behaviour": ".g-card",
    "gate": ".g-plot > div[data-pick]",
    "transitions": ".g-matrix td[data-pick]",
}


def view(page, name):
    """Clicks its way to the view that has this name in the address."""
    heading, *choices = PLACES[name]
    if page.locator("h1").inner_text() != heading:
        page.get_by_role("link", name=heading, exact=True).click()
        expect(page.locator("h1")).to_have_text(heading)
    for title in filter(None, choices):
        settle(page)
        if not (choice := page.get_by_role("radio", name=title, exact=True)).is_checked():
            before = page.url
            choice.click()
            expect(page).not_to_have_url(before)
    expect(page).to_have_url(re.compile(f"(view|tab)={name}"))
    settle(page)


def expect_found(page, count):
    expect(page.get_by_text(f"{count:,} found", exact=True)).to_be_visible()


def test_causes_lead_to_their_samples_and_a_correction_moves_the_scores(analysed, serve, page):
    run, test = runs.active_run(analysed), Filter(splits=("test",))
    whole, causes = counts.by_cause(analysed, run, test)
    page.goto(f"{serve().url}/errors")
    expect(page.get_by_text(f"Wrong: {whole.wrong} of {whole.samples}")).to_be_visible()
    rows = page.locator(".g-causes tr[data-pick]:not(.g-cause-unexplained) .g-number")
    expect(rows.first).to_be_visible()
    costs = [one.wrong for name, one in causes.items() if one.wrong and name != "unexplained"]
    assert list(map(int, rows.all_inner_texts())) == sorted(costs, reverse=True)

    page.locator(".g-cause-sound_alike").click()
    expect(page.locator(".g-reasons")).to_contain_text("“唱小曲” sounds much the same")

    page.locator(".g-cause-suspect_label").click()
    expect(page.locator(".g-current .g-bubble")).to_have_text("打个电话")
    expect(page.locator(".g-nearest")).to_contain_text("Nearest training samples")
    settle(page)
    choose(page, "Correct the label", "call")
    expect(page.get_by_text(f"Wrong: {whole.wrong - 1} of {whole.samples}")).to_be_visible()
    expect(page.get_by_role("button", name="Analyse again")).to_be_visible()

    view(page, "context")
    page.locator(".g-history-used").click()
    expect_found(page, samples.count(analysed, run, replace(test, history="used")))
    marks = page.locator(".g-table-4 tbody tr").first.locator(".g-right, .g-wrong")
    expect(marks).to_have_count(2 + len(table_4_runs(analysed, run)))
    expect(page.locator(".g-what-if")).to_contain_text("Gate forced shut")

    view(page, "labels")
    expect(page.locator(".g-current .g-bubble")).to_have_text("会下雨吗")
    expect(page.get_by_role("link", name="Label these")).to_have_attribute("href", re.compile("kind=suspect_label"))
    page.get_by_role("button", name="Change it").click()
    expect(page.get_by_text("会下雨吗 · Saved.")).to_be_visible()
    turn_id = dialogue_named(analysed, "mislabelled-train").turn_ids[0]
    assert [entry.intent for entry in labels.log(analysed, turn_id)] == ["music", "weather"]
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Keep it")).to_be_visible()

    for name, part in PARTS.items():
        view(page, name)
        expect(page.locator(part).first).to_be_visible()
        picked = page.locator(part).first.get_attribute("data-pick")
        page.locator(part).first.dispatch_event("click")
        expect(page.locator(".g-narrowing button").first).to_be_visible()
        expect(page.locator(f'.g-summary [data-pick="{picked}"]').first).to_have_attribute("aria-current", "true")
        expect(page.get_by_role("link", name="Open in Explore")).to_have_attribute("href", re.compile("order="))

    view(page, "map")
    box = page.locator(".g-map canvas").bounding_box()
    corners = [
        (box["x"] + x, box["y"] + y) for x, y in ((9, 9), (box["width"] - 9, 9), (box["width"] - 9, 200), (9, 200))
    ]
    page.mouse.move(*corners[0])
    page.mouse.down()
    for corner in corners[1:]:
        page.mouse.move(*corner)
    page.mouse.up()
    expect(page.get_by_text("An area of the map")).to_be_visible()
    area = tuple(map(float, re.findall(r"area=([\d.]+)", page.url)))
    inside = samples.count(analysed, run, replace(test, area=area))
    assert 0 < inside < whole.samples
    expect_found(page, inside)


def test_explore_filters_steps_searches_and_saves(analysed, serve, page):
    run, server = runs.active_run(analysed), serve()
    page.goto(f"{server.url}/explore?length=x&area=nan&kind=bogus&depth=1&meta=a")
    everything = samples.find(analysed, run, Filter())
    expect_found(page, len(everything))
    opened = page.locator(".g-row[aria-current]")
    expect(opened).to_be_visible()
    for key, at in (("j", 1), ("ArrowRight", 2), ("k", 1)):
        page.keyboard.press(key)
        expect(page).to_have_url(re.compile(f"dialogue={everything[at].dialogue}&turn={everything[at].turn}"))
        expect(page.locator(".g-current .g-bubble")).to_have_text(everything[at].text)
    page.locator(".g-row").last.click()
    for key, at in ((None, 24), ("j", 25), ("k", 24)):  # over the page's end, and back
        if key:
            page.keyboard.press(key)
        expect(opened).to_have_attribute("data-pick", f"{everything[at].turn}:{everything[at].dialogue}")

    search = page.get_by_role("textbox", name="Text")
    search.fill(ELLIPTICAL)
    search.press("Enter")
    expect_found(page, samples.count(analysed, run, Filter(text=ELLIPTICAL)))
    choose(page, "Label", "call")
    page.keyboard.press("Escape")
    narrowed = Filter(text=ELLIPTICAL, labels=intents_named(analysed, ["call"]))
    expect_found(page, samples.count(analysed, run, narrowed))
    page.reload()
    expect_found(page, samples.count(analysed, run, narrowed))

    page.get_by_role("button", name="Slices").click()
    page.get_by_role("textbox", name="Save this filter as").fill("<b>![x](y)")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("is now scored under Errors")).to_be_visible()
    assert [(one.name, one.filter) for one in slices.saved_slices(analysed)] == [("<b>![x](y)", narrowed)]
    visit(page, f"{server.url}/errors?view=slices")
    page.get_by_text("<b>![x](y)").click()
    expect_found(page, samples.count(analysed, run, narrowed))

    visit(page, f"{server.url}/explore?split=test&confidence=0&confidence=0.9&gate=0.1&gate=1&predicted=call")
    narrowed = Filter(splits=("test",), confidence=(0, 0.9), gate=(0.1, 1), predicted=intents_named(analysed, ["call"]))
    expect_found(page, samples.count(analysed, run, narrowed))
    page.get_by_role("button", name="Confidence 0.00–0.90").click()
    expect_found(page, samples.count(analysed, run, replace(narrowed, confidence=(0, 1))))

    visit(page, f"{server.url}/explore?regex=True&text=(")
    expect(page.get_by_role("alert")).to_contain_text("Invalid regular expression")
    search.fill("^订.野家")
    search.press("Enter")
    expect_found(page, 2)
    tokens = page.locator(".g-current .g-token")
    expect(tokens.first).to_have_text("订")
    shown = dict(tokens.evaluate_all("spans => spans.map(span => [span.textContent, span.dataset.tip])"))
    assert "".join(tokens.all_text_contents()) == EMOJI
    weights = dict(zip(EMOJI, model_of(analysed, run).explain(EMOJI).turns[0].attention, strict=True))
    for character, sound in (("订", "dìng"), ("𠮷", ""), ("野", "yě"), ("的", "de"), ("位", "wèi")):
        assert shown[character].startswith(sound) and shown[character].endswith(f"{weights[character]:.2f}")


def test_many_long_intent_names_no_errors_and_no_test_split(store, serve, page):
    names = [f"客户咨询信用卡账单分期手续费以及提前还款相关问题第{at:03}类" for at in range(150)]
    many = [
        Dialogue([Turn(f"问题{at % 148 + (split == 'test') * (at % 2)}", intent=names[at])] * 2, split=split)
        for at in range(149)  # the last intent has no sample, and the one before it is never predicted
        for split in ("train", "test")
        if (at, split) != (148, "train")
    ]
    import_dialogues(store, "many", [("many", many)])
    plain = [
        replace(one, turns=one.turns[:1], split="val" if one.split == "test" else "train") for one in toy_dialogues(60)
    ]
    import_dialogues(store, "plain", [("plain", plain)])
    for name in ("many", "plain"):
        dataset = dataset_named(store, name)
        train_run(dataset, "linear")
        forgo_analysis(dataset)
    dataset = dataset_named(store, "many")
    intents.add(dataset, names[-1])
    server = serve()

    for path in (
        "",
        "explore",
        *(f"errors?view={name}" for name in ("causes", "confusions", "transitions", "dataset", "intents")),
    ):
        visit(page, f"{server.url}/{path}{'&' if '?' in path else '?'}dataset=many")
        expect(page.locator(".g-name, .g-chip, .ytick, .g-intent-bars th[title]").first).to_be_visible()
        settle(page)
        assert page.evaluate("document.querySelector('[data-testid=stMain]').scrollWidth <= innerWidth")
        sizes = page.locator(".g-name").evaluate_all(
            "all => all.map(name => [name.scrollWidth - name.clientWidth, name.offsetWidth])"
        )
        assert all(hidden <= 1 and width > 80 for hidden, width in sizes), path
        assert page.locator(".g-chip").evaluate_all("all => all.every(chip => chip.title === chip.textContent)")
        ticks = page.locator(".ytick").evaluate_all("all => all.map(tick => tick.getBoundingClientRect().top)")
        assert all(np.abs(np.diff(ticks)) > 40) and set(page.locator(".ytick").all_text_contents()) <= set(names)
    expect(page.locator(".g-summary tr", has_text=names[149])).to_contain_text("no samples")
    expect(page.locator(".g-summary tr", has_text=names[148])).to_contain_text("never predicted")

    visit(page, f"{server.url}/errors?dataset=plain")
    expect(page.get_by_text("There is no labelled test sample")).to_be_visible()
    expect(page.get_by_text("Samples without an error: all 12.")).to_be_visible()
    expect(page.get_by_role("radio", name="Context")).to_have_count(0)
    for name, words in {
        "confusions": "No intent is taken for another",
        "gate": "This run has no gate",
        "transitions": "No previous turn",
        "map": "fills in once the run has been analysed",
        "compare": "There is only one run",
        "dataset": "No test split",
    }.items():
        visit(page, f"{server.url}/errors?dataset=plain&view={name}")
        expect(page.get_by_text(words)).to_be_visible()


def expect_open(page, sample):
    expect(page.locator(".g-row[aria-current]")).to_have_attribute("data-pick", f"{sample.turn}:{sample.dialogue}")
    settle(page)


def decisions(dataset):
    return [(one.dialogue, one.intent) for one in labels.log(dataset) if one.source == "person" and one.stands]


def test_a_training_samples_row_and_panel_agree_and_a_partial_name_makes_no_intent(analysed, serve, page):
    # The label becomes the run's own answer, so only the out-of-fold answer is wrong.
    run = runs.active_run(analysed)
    one = sample_of(analysed, "mislabelled-train")
    told = {"turn_id": np.array([one.turn_id]), "fair_intent_id": np.array([0])}
    predictions.update_predictions(analysed, run, told, run.intent_ids)
    labels.record(analysed, one.turn_id, one.answer, annotator="bo")
    page.goto(f"{serve().url}/explore?outcome=wrong&split=train&dialogue=mislabelled-train&turn=0")
    for part in (".g-row[aria-current]", ".g-verdict"):
        expect(page.locator(part)).to_contain_text(re.compile(r"out of fold\s*call", re.I))
        expect(page.locator(f"{part} .g-wrong")).to_be_visible()
    expect(page.locator(".g-verdict .g-right, .g-what-if .g-right")).to_have_count(0)

    settle(page)
    own, box = intent_names(analysed), page.get_by_role("combobox", name="Correct the label")
    box.click()
    box.fill("cal")
    box.press("Enter")
    expect(page.get_by_text("Saved. Labels so far")).to_be_visible()
    assert (sample_of(analysed, "mislabelled-train").label, intent_names(analysed)) == ("call", own)

    settle(page)
    page.get_by_role("button", name="New", exact=True).click()
    page.get_by_role("textbox", name="Name of the new intent").fill("rain")
    page.keyboard.press("Enter")
    expect(page.locator(".g-verdict")).to_contain_text("rain")


def test_a_decision_acts_once_moves_on_and_overrides_nobody(analysed, serve, page):
    run = runs.active_run(analysed)
    queue = samples.find(analysed, run, Filter(twins="unreviewed"), order="text")
    page.goto(f"{serve().url}/errors?view=labels&twins=unreviewed")
    page.locator(".g-row").nth(4).click()
    expect_open(page, queue[4])
    keep = page.get_by_role("button", name="Keep it")
    slow_double_click(keep)
    expect_open(page, queue[5])
    assert decisions(analysed) == [(queue[4].dialogue, queue[4].label)]
    expect(page.get_by_text(f"{len(queue) - 1} found", exact=True)).to_be_visible()

    keep.click()
    expect_open(page, queue[6])
    theirs = next(name for name in intent_names(analysed).values() if name != queue[6].label)
    labels.record(analysed, queue[6].turn_id, theirs, annotator="bo")
    keep.click()
    expect(page.get_by_text(f"bo has made this label '{theirs}' meanwhile")).to_be_visible()
    assert samples.sample_at(analysed, run, queue[6].turn_id).label == theirs

    expect(page.get_by_text("found before 1 label changed")).to_be_visible()
    for undone in (queue[5], queue[4]):
        page.get_by_role("button", name="Undo").click()
        expect_open(page, undone)
    assert decisions(analysed) == [(queue[6].dialogue, theirs)]


def test_a_reviewed_utterance_is_not_translated(analysed, serve, new_page):
    turn_id = sample_of(analysed, "mislabelled-train").turn_id
    with analysed.store.write() as connection:  # in place, so that it keeps its evidence
        connection.execute(update(turns).filter_by(id=turn_id).values(text="Starting, now"))
    page = new_page(locale="zh-CN")
    page.goto(f"{serve().url}/errors?view=labels&dialogue=mislabelled-train&turn=0")
    page.locator("[class*=st-key-once-change] button").click()
    expect(page.locator(".g-notice.g-success")).to_contain_text("Starting, now · ")
