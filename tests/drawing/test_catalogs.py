"""Every piece of wording has a translation that takes the same values."""

import ast
from string import Formatter

import pytest

from drawing.language import LANGUAGES
from tests.drawing.wording import ROOT, SOURCES, extracted, marks, stored


def fields(text):
    return {(name, spec) for _fixed, name, spec, _conversion in Formatter().parse(text) if name is not None}


@pytest.fixture(scope="module", params=[name for name in LANGUAGES if name != "en"])
def catalog(request):
    return [message for message in stored(request.param) if message.id]


def test_the_catalog_has_the_wording_of_the_source_and_no_other(catalog):
    in_source = {(message.context, message.id) for message in extracted() if message.id}
    assert len(in_source) > 1000  # the search still finds the wording
    assert {(message.context, message.id) for message in catalog} == in_source, "Run `make translations`."


def test_each_translation_has_the_fields_of_its_english(catalog):
    pairs = [(one.id[1], one.string[0]) if one.pluralizable else (one.id, one.string) for one in catalog]
    assert [english for english, wording in pairs if not wording or fields(wording) != fields(english)] == []


def test_each_template_is_a_literal_that_is_given_its_fields():
    """A template that was built from a value would send a user's text to the translator."""
    wrong, names = [], marks()
    for path in SOURCES:
        for call in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(call, ast.Call) and ast.unparse(call.func).split(".")[-1] in names and call.args:
                given = {keyword.arg for keyword in call.keywords} | ({"count"} if len(call.args) == 3 else set())
                texts = [one.value for one in call.args if isinstance(getattr(one, "value", None), str)]
                lacking = None not in given and any(
                    name not in given and name[:2] != "--" for text in texts for name, _ in fields(text)
                )
                if lacking or any(isinstance(one, ast.JoinedStr | ast.BinOp) for one in call.args[:2]):
                    wrong.append(f"{path.relative_to(ROOT)}:{call.lineno}")
    assert wrong == []
