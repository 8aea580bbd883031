"""Offers pages the changes to a dataset that are one call to `db`, with the reads that go with them."""

from db.data.deleting import delete_dataset
from db.data.slices import Slice, delete_slice, save_slice, saved_slices
from db.importing import Doubt, Imported, Undone, undo_imports
