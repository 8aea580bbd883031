"""Every piece of wording has a translation that takes the same values."""

import json
from collections import defaultdict
from string import Formatter

import pytest

from drawing.language import CATALOGS, LANGUAGES, MESSAGES, catalog, speaking, translated
from tests.drawing.wording import from_below, marked, missing, unused

pytestmark = pytest.mark.parametrize("language", [name for name in LANGUAGES if name != "en"])


def fields(text):
    return {(name, spec) for _fixed, name, spec, _mark in Formatter().parse(text) if name is not None}


def test_nothing_lacks_a_translation(language):
    assert len(list(marked())) > 300 and len(list(from_below())) > 200  # the search still finds the wording
    assert missing(language) == {}, "`python -m tests.drawing.wording` lists these as JSON"


def test_no_translation_is_left_over(language):
    assert unused(language) == []


def test_a_translation_has_the_fields_of_its_english(language):
    entries = [*catalog(language).items(), *catalog(language, from_below=True).items()]
    assert [english for english, wording in entries if not wording or fields(wording) != fields(english)] == []


def test_each_message_is_a_literal_and_is_given_its_fields(language):
    wrong = [
        (name, message)
        for name, message, given in marked()
        if message is None or not (None in given or {field for field, _spec in fields(message)} <= given)
    ]
    assert wrong == []


def test_no_two_files_disagree(language):
    wordings = defaultdict(dict)
    for path in set((CATALOGS / language).glob("*.json")) - {CATALOGS / language / MESSAGES}:
        for english, wording in json.loads(path.read_bytes()).items():
            wordings[english][wording] = path.name
    assert {english: files for english, files in wordings.items() if len(files) > 1} == {}


def test_each_message_from_below_is_recognised_once_it_is_filled_in(language):
    for english, wording in catalog(language, from_below=True).items():
        values = {name: f"{at + 7}1" for at, (name, _spec) in enumerate(sorted(fields(english)))}
        with speaking(language):
            said = translated(english.strip(" :,").format(**values))
        assert said == wording.replace("!t}", "}").replace("!n}", "}").format(**values)
