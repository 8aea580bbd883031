import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup

from drawing.language import _, current, for_locale, ngettext, pgettext, speaking, translated
from gisnn import formats
from gisnn.errors import InputError
from gisnn.messages import Message, from_json, lines, sentences, to_json


@pytest.fixture
def chinese():
    with speaking("zh"):
        yield


@pytest.mark.parametrize(
    ("locale", "language"), [("zh-CN", "zh"), ("zh_TW.UTF-8", "zh"), ("en-GB", "en"), ("fr", "en"), (None, "en")]
)
def test_a_locale_gives_a_language(locale, language):
    assert for_locale(locale) == language


def test_a_language_holds_only_within_its_block():
    with speaking("zh"):
        assert (_("Label"), pgettext("page", "Label")) == ("标签", "标注")
        assert _("Run {run}: {model}", run=3, model=Message("Default")) == "模型版本 3：默认模型"
    assert (current(), _("Label"), pgettext("page", "Label")) == ("en", "Label", "Label")


def test_values_beside_html_are_escaped():
    assert _("{a} & {b}", a=Markup("<b>x</b>"), b="<img>") == Markup("<b>x</b> &amp; &lt;img&gt;")


def test_english_has_a_singular_and_chinese_has_none():
    templates = "{title}: {count:,} name", "{title}: {count:,} names"
    assert [ngettext(*templates, count, title="x") for count in (1, 1200)] == ["x: 1 name", "x: 1,200 names"]
    with speaking("zh"):
        assert ngettext(*templates, 1, title="x") == ngettext(*templates, 2, title="x").replace("2", "1")
        assert "name" not in ngettext(*templates, 1, title="x")


@pytest.mark.parametrize(
    "passed", [lambda one: one, lambda one: pickle.loads(pickle.dumps(one)), lambda one: from_json(to_json(one))]
)
def test_a_message_within_a_message_is_translated_after_storing_or_sending(chinese, passed):
    step = Message("{title}: {step}", title="Saving", step=Message("Epoch {epoch} of {epochs}", epoch=1, epochs=5))
    text = passed(lines([step, sentences([Message("Cancelled."), Message("Cancelled.")])]))
    assert text == "Saving: Epoch 1 of 5\nCancelled. Cancelled."
    assert translated(text) == "Saving：第 1 轮训练，共 5 轮\n已取消。已取消。"


def test_plain_text_is_never_translated(chinese):
    assert (translated(Message("Saving")) != "Saving", translated("Saving")) == (True, "Saving")


def test_a_real_refusal_is_translated(chinese):
    lines = ['{"turns": [{"text": "a", "speaker": "cat"}]}', "7"]
    with pytest.raises(InputError) as refusal:
        formats.read("\n".join(lines).encode(), "a.jsonl").require_clean()
    assert translated(refusal.value).split("\n") == [
        "a.jsonl，第 1 行：在第 0 轮中，说话人 'cat' 既不是 user 也不是 system。请用 --user-speakers 指明谁是用户。",
        "a.jsonl，第 2 行：对话必须是对象，而不是 7。",
    ]


@given(st.text() | st.text("{}!t:, .'\"“”a1"))
def test_any_quoted_value_survives(value):
    with speaking("zh"):
        error = InputError("The dataset {dataset!r} has no dialogue {name!r}.", dataset="Saving", name=value)
        assert translated(pickle.loads(pickle.dumps(error))) == f"数据集 'Saving' 没有对话 {value!r}。"
