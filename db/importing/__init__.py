"""Adds a file's dialogues to a dataset, once each, without disturbing anyone's labels; and takes an import back."""

from db.importing.outcomes import Doubt, Imported, TreatAs, Undecided, Undone
from db.importing.supplying import supply_clips
from db.importing.undoing import undo_imports
from db.importing.writing import add_typed, import_dialogues

__all__ = [
    "Doubt",
    "Imported",
    "TreatAs",
    "Undecided",
    "Undone",
    "add_typed",
    "import_dialogues",
    "supply_clips",
    "undo_imports",
]
