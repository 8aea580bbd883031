"""Tests, in a real browser, that clips play on Label and in the dialogue view."""

from playwright.sync_api import expect
from sqlalchemy import select, update

from db.schema.audio import clips, turn_clips
from tests.browser.driving import settle, visit
from tests.browser.labelling import LabellingPage
from tests.labelling.spoken import HEARD, sample_id, seconds_of


def hears(page, *seconds, started=None):
    """Waits until just the clips of these lengths are playing, and that many have been started in all."""
    page.wait_for_function(
        """([seconds, started]) => played.length === (started ?? played.length)
          && `${[...new Set(played)].filter((one) => !one.paused).map((one) => one.duration)}` === `${seconds}`""",
        arg=[seconds, started],
    )


def test_a_key_plays_the_turn_until_the_sample_changes(spoken, serve, listening_page):
    page = listening_page
    labelling = LabellingPage(page, serve().url)
    page.keyboard.down("Space")
    page.keyboard.down("Space")  # held
    page.keyboard.up("Space")
    hears(page, seconds_of(0), started=1)
    labelling.press("Space")
    page.evaluate("document.body.dispatchEvent(new KeyboardEvent('keydown', { key: ' ', isComposing: true }))")
    expect(page.locator("[data-playing]")).to_have_count(0)
    hears(page)
    labelling.root.get_by_role("button", name="Play this turn").first.click()
    hears(page, seconds_of(0, turn=0), started=2)

    labelling.press("e", "End", "Space", "Tab", "a")
    hears(page, seconds_of(0), started=3)
    expect(page.get_by_label("What was really said")).to_have_value(f"{HEARD} a")
    labelling.press("Escape", "s")
    hears(page, started=3)

    labelling.saved()
    page.wait_for_function(f"loaded.includes({seconds_of(3)})")
    page.route("**/clips/*", lambda route: route.abort())
    labelling.press("s")
    expect(labelling.root.locator(".g-sample")).to_contain_text("The clip was not imported")
    labelling.press("Space", "s", "Space")
    hears(page, seconds_of(3), started=4)  # It was fetched ahead.
    page.unroute("**/clips/*")

    labelling.root.get_by_role("checkbox", name="Play each sample").click()
    labelling.saved()
    labelling.reload()
    labelling.press("s")
    hears(page, seconds_of(4))
    page.get_by_role("link", name="Explore", exact=True).click()
    expect(labelling.root).to_have_count(0)
    hears(page)


def test_a_clip_that_cannot_be_played_says_why(spoken, serve, listening_page):
    first, second = (sample_id(spoken, name) for name in ("w0", "w1"))
    with spoken.store.write() as connection:
        damaged, gone = (select(turn_clips.c.clip_id).filter_by(turn_id=id).scalar_subquery() for id in (first, second))
        connection.execute(update(clips).filter_by(id=damaged).values(data=b"RIFF", digest="0" * 64))
        connection.execute(update(clips).filter_by(id=gone).values(digest="no longer there"))
    labelling = LabellingPage(listening_page, serve().url)
    for reason in ("it is damaged", "it is no longer in the workspace"):
        labelling.press("Space")
        expect(labelling.root.locator(".g-sample [role=status]")).to_contain_text(reason)
        expect(labelling.root.locator("[data-playing]")).to_have_count(0)
        labelling.press("s")


def test_the_dialogue_view_plays_and_stops_at_the_next_sample(spoken, serve, listening_page):
    page, url = listening_page, serve().url
    visit(page, f"{url}/explore?text={HEARD}")
    expect(page.locator(".g-listening [data-clip]")).to_have_count(2)
    page.keyboard.press("Space")
    hears(page, seconds_of(0), started=1)
    page.get_by_role("button", name="Play this turn").click()
    hears(page, seconds_of(0, turn=0), started=2)
    page.keyboard.press("j")
    hears(page, started=2)
    settle(page)
    page.keyboard.press("Space")
    hears(page, seconds_of(1), started=3)
    visit(page, f"{url}/explore?dialogue=d0&turn=1")
    expect(page.locator(".g-listening, .g-clip, .g-metadata")).to_have_count(0)
    hears(page)


def test_a_dataset_without_any_of_it_shows_nothing_of_it(open_queue):
    labelling = open_queue()
    labelling.press("?", "Space", "l", "Shift+Digit1")
    expect(labelling.root.locator(".g-keys")).to_be_visible()
    shown = labelling.root.inner_text().lower()
    assert not any(word in shown for word in ("play", "alternative", "space")) and "250 left" in shown
