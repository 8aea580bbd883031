"""Visits every page and section as each role. A page's switch says where to go, so a new section is toured too."""

from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import TimeoutError, expect

from db.data import intents, pins, slices
from db.models import predictions, runs
from db.queries.filtering import Filter
from gisnn.dialogue import Turn
from gisnn.progress import silent
from tests.browser.driving import settle, visit
from tests.browser.test_sharing import sign_in
from tests.contents import contents
from tests.labelling.seat import add_unlabelled
from tests.sharing.conftest import add_team
from workflows.tasks import TASKS

OPEN_TO_ALL = {"/", "/explore", "/errors", "/demo", "/models"}
PAGES = {"viewer": OPEN_TO_ALL, "annotator": OPEN_TO_ALL | {"/label"}, "admin": OPEN_TO_ALL | {"/label", "/data"}}
WITH_SECTIONS = {"/errors", "/demo", "/label", "/data"}
VIEWS = {f"/errors?view={name}" for name in ("transitions", "gate", "confusions", "map", "confidence", "behaviour")}
VIEWS |= {"/models?tab=compare", "/data?tab=warnings"}
DEMO_TOOLS = {f"/demo?view={tool}" for tool in ("what-if", "same", "models")}
SECTIONS = ":is(.st-key-address-tab, .st-key-address-view) [role=radio]"
CONTROLS = (
    ":is(.stButton button, .stFormSubmitButton button, .stDownloadButton button, [data-testid=stPopoverButton], "
    ".stCheckbox label, .stSelectbox input, [data-testid=stNumberInputStepUp]):visible:not(:disabled, :has(:disabled))"
)
RUNNING = '!document.querySelector("[data-test-script-state=notRunning]")'
NAME = "one => one.ariaLabel || one.innerText"
REFUSALS = "text=/Only an admin can|A viewer cannot/"
SQUEEZED = """() => [...document.querySelectorAll(":is(td, th)")].filter((cell) => {
  const range = document.createRange(), size = parseFloat(getComputedStyle(cell).fontSize);
  range.selectNodeContents(cell);
  const { width, height } = range.getBoundingClientRect();
  return width < 3 * size && height > 4 * size;
}).map((cell) => cell.innerText)"""


@pytest.fixture
def furnished(analysed):
    """Gives an analysed dataset with a topic, a display name, unlabelled samples, a slice, a pin and accounts."""
    intents.edit(analysed, "call", {"topic": "music", "display_names": {"en": "Phone", "zh": "电话"}})
    add_unlabelled(analysed.store, 12)
    slices.save_slice(analysed, "songs", Filter(text="歌"))
    pins.add_pin(analysed, [[Turn("我想听歌"), Turn("父亲")]], "A song")
    add_team(analysed.store)
    # Otherwise the pages start these as jobs, and are redrawn whenever one ends.
    TASKS["measure"](analysed, runs=[run.id for run in runs.all_runs(analysed)], progress=silent)
    TASKS["compare"](analysed, progress=silent)
    return analysed


def click(page, control):
    control.click()
    with suppress(TimeoutError):  # A click takes a moment to start the script, if it starts it at all.
        page.wait_for_function(RUNNING, polling=10, timeout=250)
    settle(page)


def tour(page, url, role, paths=None):
    """Stops at each section of each page that the role is offered, once it has been found to be drawn without fault."""
    faults = []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("response", lambda response: response.status == 403 and faults.append(response.url))
    for path in sorted(paths or PAGES[role] | VIEWS | DEMO_TOOLS):
        visit(page, url + path)
        if path in WITH_SECTIONS:
            page.wait_for_selector(SECTIONS)
        for at in range(page.locator(SECTIONS).count() if path in WITH_SECTIONS else 1):
            if at:
                before = page.url
                click(page, page.locator(SECTIONS).nth(at))
                expect(page).not_to_have_url(before)
                settle(page)
            assert page.locator("[data-testid=stException], .g-error[role=alert]").all_inner_texts() == [], page.url
            links = page.locator("a[href]").evaluate_all("links => links.map((link) => link.href)")
            offered = {urlsplit(link).path for link in links if link.startswith(url) and "warnings" not in link}
            assert offered == PAGES[role], page.url
            assert role == "admin" or not page.get_by_test_id("stFileUploader").count(), page.url
            yield page.url
            assert faults == [], page.url


def use_each_control(page, address, used, opener=None):
    """Uses the controls at an address, or in the popover that `opener` names there, but for those in `used`."""
    main = page.get_by_test_id("stMain").locator(CONTROLS)
    controls = page.get_by_test_id("stPopoverBody").locator(CONTROLS) if opener else main

    def names(of):
        return of.evaluate_all(f"all => all.map({NAME})")

    def start_again():
        """Brings the page back as it was. It is loaded afresh only if the session has kept some change."""
        page.keyboard.press("Escape")
        settle(page)
        if page.url != address:
            visit(page, address)
        if names(main) != at_first or page.get_by_test_id("stPopoverBody").count():
            page.goto(address)
            settle(page)
        if opener:
            click(page, main.nth(names(main).index(opener)))

    at_first = names(main)
    for name in names(controls):
        if name in used or name not in (shown := names(controls)):
            continue
        used.add(name)
        click(page, controls.nth(shown.index(name)))
        if page.get_by_role("option").count():
            click(page, page.get_by_role("option").last)
        if not opener and page.get_by_test_id("stPopoverBody").count():
            use_each_control(page, address, used, name)
        assert page.locator(REFUSALS).all_inner_texts() == [], f"{name} at {address}"
        assert page.get_by_test_id("stException").all_inner_texts() == [], f"{name} at {address}"
        start_again()


@pytest.mark.long
def test_a_viewer_and_an_annotator_can_use_all_that_they_are_offered(furnished, serve, new_page):
    url, used = serve().url, set()
    for role in ("viewer", "annotator"):  # what a viewer can use, an annotator can
        page = new_page()
        sign_in(page, url, role)
        before = contents(furnished.store, besides=["tokens"])
        for address in tour(page, url, role):
            use_each_control(page, address, used)
        assert role != "viewer" or contents(furnished.store, besides=["tokens"]) == before
    predictions.activate(furnished, runs.all_runs(furnished)[0].id)  # one that has not been analysed
    add_unlabelled(furnished.store, 3, "untrained")
    for address in tour(page, url, role, ["/?dataset=default", "/errors?dataset=default", "/?dataset=untrained"]):
        use_each_control(page, address, used)
    assert {"Correct the label", "Regex", "Into the dataset"} <= used


@pytest.mark.only_on("postgresql")
@pytest.mark.long
def test_an_admin_tours_every_section_on_postgresql(furnished, serve, page):
    url = serve().url
    sign_in(page, url, "admin")
    visited = " ".join(tour(page, url, "admin"))
    assert "tab=intents" in visited and "tab=export" in visited and "view=context" in visited


@pytest.mark.long
def test_an_admin_tours_every_section_in_chinese_on_a_phone(furnished, serve, page):
    url = serve().url
    page.set_viewport_size({"width": 340, "height": 740})
    page.goto(url)
    card = page.locator("main").bounding_box()
    assert 0 <= card["x"] <= 340 - card["width"]
    page.set_viewport_size({"width": 1280, "height": 720})
    sign_in(page, url, "admin")
    page.context.add_cookies([{"name": "gisnn-language", "value": "zh", "url": url}])
    page.set_viewport_size({"width": 390, "height": 740})
    for address in tour(page, url, "admin"):
        assert page.evaluate(SQUEEZED) == [], address
        assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth"), address
