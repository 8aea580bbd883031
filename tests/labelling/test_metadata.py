"""Tests the metadata and the clips that go with a sample."""

from urllib.parse import parse_qs, urlsplit

import pytest

from db.data import intents
from pages.views.metadata import linked
from tests.labelling.seat import Seat
from tests.labelling.spoken import add_spoken


@pytest.fixture
def spoken(toy):
    return add_spoken(toy.store)


def samples_of(seat):
    return {item.dialogue: item.turns[-1] for item in seat.items.values()}


@pytest.mark.both_databases
def test_a_logs_own_prediction_is_shown_only_in_a_review(spoken):
    intents.rename(spoken, "music", "songs")  # The log's `route` still tells the intent.
    blind = samples_of(Seat(spoken))
    assert blind["w0"].metadata == {"channel": "car", "snr": "0.25"}
    assert [name for name, turn in blind.items() if turn.clip_missing and not turn.clip] == ["w2"]
    assert len({turn.clip for turn in blind.values()}) == 10
    reviewed = samples_of(Seat(spoken, name="dialogue", dialogue="w0"))["w0"]
    assert reviewed.metadata == {"channel": "car", "predicted": "x", "route": "Music", "snr": "0.25"}
    assert set(samples_of(Seat(spoken, name="dialogue", dialogue="w9"))["w9"].metadata) == {"channel", "snr"}


def test_a_value_leads_to_its_list_unless_few_samples_would_share_it(toy):
    given = {"渠道": "a&b=c", "version": "4.2", "time": "2027-01-03 10:15:00", "snr": "0.25", "note": "长" * 500}
    found = {fact.key: fact for fact in linked(toy, given, run=3)}
    assert parse_qs(urlsplit(found["渠道"].link).query) == {
        "dataset": ["default"],
        "run": ["3"],
        "meta": ["渠道", "a&b=c"],
    }
    assert found["time"].link.count("2027-01-03") == 2
    assert [key for key, fact in found.items() if not fact.link] == ["snr", "note"]
    assert found["note"].value == "长" * 300 + "…"
