"""Asks a real server for clips, as a program and as Chromium."""

import io
import wave

import pytest
import requests
from playwright.sync_api import expect

from db.data.clips import clip_addresses
from gisnn import formats
from tests.audio.conftest import clip_count, heard, stored_turns
from tests.browser.driving import STREAMLIT, Server, choose, settle
from tests.browser.test_data import upload
from tests.sharing.conftest import add_team
from tests.sharing.test_server import cookie_of
from tests.sounds import encoded, log, wav, zipped
from workflows.data.transfer import import_readings

ONE, TWO = wav(seconds=1), wav(500)
# This gives how long a clip is, once the browser has moved to its middle.
SEEK = """(address) => new Promise((done, failed) => {
  const clip = new Audio(address);
  clip.onloadedmetadata = () => { clip.currentTime = 0.5; };
  clip.onseeked = () => done([clip.duration, clip.currentTime]);
  clip.onerror = () => failed(new Error(clip.error.message));
})"""


class BelowAPath(Server):
    def start(self):
        self.url += "/team/app"
        super().start()


def add(store, files):
    """Imports a turn for each file, and gives the addresses of their clips."""
    archive = zipped({"log.jsonl": log({name: name for name in files})} | files)
    import_readings(store, "default", [formats.read(archive, "week.zip")])
    return list(clip_addresses(store, stored_turns(store)).values())


def get(server, address, **headers):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(f"{server.url}/{address}", headers=headers)


@pytest.mark.both_databases
def test_a_clip_is_served_by_its_content_whole_or_in_part(store, serve):
    address, phone = add(store, {"named.html.mp3": ONE, "phone.wav": encoded("WAV", "IMA_ADPCM")})
    whole = get(server := serve(), address)
    assert (whole.status_code, whole.content, whole.headers["content-type"]) == (200, ONE, "audio/wav")
    assert whole.headers["x-content-type-options"] == "nosniff"
    assert whole.headers["cache-control"].startswith("private, max-age=")
    assert get(server, address, **{"If-None-Match": whole.headers["etag"]}).status_code == 304
    size = len(ONE)
    for asked, first, end in [("0-", 0, size), ("10-19", 10, 20), ("-5", size - 5, size), ("9-99999", 9, size)]:
        part = get(server, address, Range=f"bytes={asked}")
        assert (part.status_code, part.content) == (206, ONE[first:end])
        assert part.headers["content-range"] == f"bytes {first}-{end - 1}/{size}"
    others = [f"bytes={size}-", "bytes=-0", "bytes=0-1,5-6", "bytes=x"]
    assert [get(server, address, Range=asked).status_code for asked in others] == [416, 416, 200, 200]
    assert {get(server, other).status_code for other in ("clips/" + "0" * 64, "clips/1.wav", "clips/%27")} == {404}
    with wave.open(io.BytesIO(get(server, phone).content)) as decoded:
        assert decoded.getsampwidth() == 2


@pytest.mark.only_on("sqlite")
def test_only_those_who_are_signed_in_hear_it_also_under_a_base_path(store, workspace, request):
    [address] = add(store, {"1.wav": ONE})
    server = BelowAPath(workspace, [*STREAMLIT[:-1], "--server.baseUrlPath=team/app", "--server.port"])
    request.addfinalizer(server.finish)
    add_team(store)
    refused = get(server, address)
    assert (refused.status_code, refused.headers["cache-control"]) == (401, "no-store")
    signed_in = {"Cookie": cookie_of(server, "viewer")}
    assert get(server, address, **signed_in).content == ONE
    assert get(server, address, Origin="http://elsewhere.invalid", **signed_in).status_code == 403


def test_chromium_plays_and_seeks_in_whatever_is_accepted(store, serve, page):
    kinds = [("WAV", subtype) for subtype in ("PCM_16", "ULAW", "IMA_ADPCM", "GSM610")]
    kinds += [("MP3", "MPEG_LAYER_III"), ("FLAC", "PCM_16"), ("OGG", "OPUS"), ("AIFF", "PCM_16")]
    addresses = add(store, {f"{number}.wav": encoded(*kind) for number, kind in enumerate(kinds)})
    page.goto(f"{serve().url}/_stcore/health")
    played = [page.evaluate(SEEK, f"../{address}") for address in addresses]
    assert played == [pytest.approx([1, 0.5], abs=0.2)] * len(kinds)


def test_the_data_page_counts_the_clips_takes_more_later_and_exports_them(toy, serve, page):
    page.goto(f"{serve().url}/data")
    upload(page, "week.zip", zipped({"log.jsonl": log({"一": "1.wav", "二": "2.wav"}, "w"), "1.wav": ONE}))
    expect(page.get_by_text("Clips found: 1 of the 2 that the turns name.")).to_be_visible()
    expect(page.get_by_text("Clips that are not among the files: 1 ('2.wav').")).to_be_visible()
    assert clip_count(toy.store) == 0
    page.locator(".st-key-import button").click()
    expect(page.locator(".g-imports tbody tr")).to_have_count(2)
    upload(page, "more.zip", zipped({"2.wav": TWO}))
    expect(page.get_by_text("Stored turns that get a clip: 1.")).to_be_visible()
    choose(page, "For the turns of", "week.zip")
    settle(page)
    page.locator(".st-key-import button").click()
    expect(page.locator(".g-imports tbody tr")).to_have_count(3)
    assert {text: data for text, data in heard(toy.store).items() if data} == {"一": ONE, "二": TWO}
    page.get_by_text("Export", exact=True).click()
    page.get_by_text("With the clips").click()
    settle(page)
    page.get_by_role("button", name="Prepare the file").click()
    with page.expect_download() as download:
        page.locator(".st-key-download button").click()
    assert sorted(formats.read_file(download.value.path()).clips.names) == ["1.wav", "2.wav"]
