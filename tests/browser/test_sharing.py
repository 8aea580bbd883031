"""Tests signing in, and the pages as each role gets them."""

import pytest
from playwright.sync_api import expect

from db.data.datasets import all_datasets
from db.labelling import labels
from db.models.runs import all_runs
from db.workspace import accounts
from tests.browser.driving import settle, visit
from tests.browser.labelling import LabellingPage
from tests.contents import contents
from tests.labelling.seat import add_unlabelled
from tests.sharing.conftest import PASSWORD, add_team


def sign_in(page, url, name):
    page.goto(url)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    settle(page)


def test_a_viewer_follows_a_deep_link_stays_signed_in_and_changes_nothing(serve, page, trained):
    add_team(trained.store)
    server, before = serve(), contents(trained.store, besides=["tokens"])
    sign_in(page, f"{server.url}/explore?dialogue=d8&turn=1", "viewer")
    expect(page.get_by_text("dialogue d8")).to_be_visible()
    expect(page.get_by_role("combobox", name="Correct the label")).to_have_count(0)
    expect(page.get_by_role("link", name="Data", exact=True)).to_have_count(0)
    server.kill()
    server.start()
    page.goto("about:blank")
    for path, seen in [
        ("", "Try the demo"),
        ("errors", "Samples without an error"),
        ("models", "An admin trains"),
        ("label", "A viewer cannot change anything"),
        ("data?tab=export", "Only an admin can do that"),
        ("demo?view=stories", "Present"),
    ]:
        visit(page, f"{server.url}/{path}")
        expect(page.get_by_text(seen).first).to_be_visible()
        expect(page.get_by_test_id("stException")).to_have_count(0)
    with page.expect_download() as report:
        page.get_by_role("button", name="Report").click()
    assert b"<html" in report.value.path().read_bytes()
    assert contents(trained.store, besides=["tokens"]) == before
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Password")).to_be_visible()


@pytest.mark.only_on("postgresql")
def test_an_annotator_labels_on_postgresql_and_keeps_what_was_unsent_when_signed_out(serve, page, trained):
    add_team(trained.store)
    add_unlabelled(trained.store, 30)
    server = serve()
    sign_in(page, server.url, "annotator")
    labelling = LabellingPage(page, server.url)
    labelling.press("1")
    labelling.saved()
    accounts.set_password(trained.store, "annotator", PASSWORD)
    labelling.press("2")
    expect(page.get_by_text("You are signed out")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    sign_in(page, f"{server.url}/label?queue=order", "annotator")
    labelling.ready()
    given = [(entry.annotator, entry.intent) for entry in labels.log(trained) if entry.source == "person"]
    assert given == [("annotator", "call"), ("annotator", "music")]


def test_an_admins_download_and_buttons_end_with_the_role(serve, new_page, trained):
    add_team(trained.store)
    server, admin, viewer = serve(), new_page(), new_page()
    sign_in(admin, f"{server.url}/models", "admin")
    sign_in(viewer, server.url, "viewer")
    with admin.expect_download() as model:
        admin.get_by_role("button", name="Download the model").click()
    url = model.value.url
    assert [page.request.get(url).status for page in (admin, viewer, new_page())] == [200, 403, 401]
    assert viewer.request.get(f"{url.rpartition('.')[0]}.html").status == 403
    accounts.set_role(trained.store, "admin", "annotator")
    admin.get_by_role("button", name="Retrain").click()
    expect(admin.get_by_text("Only an admin can do that")).to_be_visible()
    assert (len(all_runs(trained)), contents(trained.store)["jobs"]) == (1, [])


def test_deleting_a_dataset_needs_its_name(serve, page, trained):
    add_unlabelled(trained.store, 3, "other")
    page.goto(f"{serve().url}/data?tab=delete&dataset=default")
    for typed, said in [("other", "nothing was deleted"), ("default", "“default” is deleted")]:
        assert len(all_datasets(trained.store)) == 2
        page.get_by_label("Type the dataset's name").fill(typed)
        page.get_by_role("button", name="Delete this dataset").click()
        expect(page.get_by_text(said)).to_be_visible()
    assert [one.name for one in all_datasets(trained.store)] == ["other"]
