"""Finds the wording in the source. `make translations` runs this to bring the PO files up to date with it."""

import re
from pathlib import Path

from babel.messages import Catalog, pofile
from babel.messages.extract import extract_from_file

from drawing.language import CATALOGS

ROOT = Path(__file__).parents[2]
UNTRANSLATED = ("web/api.py",)  # it answers programs, in English
FOLDERS = ("analysis", "db", "drawing", "gisnn", "pages", "web", "workflows")
SOURCES = [ROOT / "app.py", *sorted(path for folder in FOLDERS for path in (ROOT / folder).rglob("*.py"))]
SOURCES = [path for path in SOURCES if path.relative_to(ROOT).as_posix() not in UNTRANSLATED]
TEMPLATES = sorted((ROOT / "drawing/templates").rglob("*.html"))


def marks():
    """Gives the calls whose literal arguments are wording, in the form that Babel takes. Every InputError is one."""
    code, errors = "".join(path.read_text("utf-8") for path in SOURCES), {"InputError"}
    while more := {name for name, base in re.findall(r"^class (\w+)\((\w+)\)", code, re.M) if base in errors} - errors:
        errors |= more
    readers = dict.fromkeys(["worded", "error", "note", "note_count", "unpacking"])  # these are in gisnn.formats
    readers |= dict.fromkeys(["as_object", "as_list", "as_name", "count_turns"], (2,))
    return dict.fromkeys(["_", "Message", *errors]) | readers | {"ngettext": (1, 2), "pgettext": ((1, "c"), 2)}


def extracted():
    catalog, keywords = Catalog(), marks()
    for method, paths in (("python", SOURCES), ("jinja2.ext:babel_extract", TEMPLATES)):
        for path in paths:
            options = {"newstyle_gettext": "true", "silent": "false"}
            for _line, text, _comments, context in extract_from_file(method, path, keywords, options=options):
                if text:
                    catalog.add(text, context=context)
    return catalog


def stored(language):
    with (CATALOGS / f"{language}.po").open("rb") as file:
        return pofile.read_po(file)


def save(language, catalog):
    """Keeps the file's own header, where Babel would write dates and placeholders for names."""
    path = CATALOGS / f"{language}.po"
    header = path.read_bytes().partition(b"\n\n")[0]
    with path.open("wb") as file:
        file.write(header + b"\n\n")
        pofile.write_po(file, catalog, 120, no_location=True, omit_header=True, sort_output=True, ignore_obsolete=True)


if __name__ == "__main__":
    for path in CATALOGS.glob("*.po"):
        catalog = stored(path.stem)
        catalog.update(extracted(), no_fuzzy_matching=True, update_creation_date=False)
        save(path.stem, catalog)
        print(f"{path.name} lacks {sum(not ''.join(one.string) for one in catalog)} translations.")
