"""Offers pages the changes to labels and their settings that are one call to `db`, with the reads that go with them."""

from db.labelling.actions import MAX_NOTE
from db.labelling.annotators import name_browsers, shared_opinions, unsettled, work
from db.labelling.labels import log, record, undo
from db.labelling.reservations import release
from db.labelling.settings import MAX_OPINIONS, MAX_RETRAIN_EVERY, Curve, curve_of, save_settings, settings_of
from db.labelling.spans import add_slot, remove_slot, slot_counts
