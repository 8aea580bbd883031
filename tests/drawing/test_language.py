import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup

from drawing.language import _, current, for_locale, speaking, translated
from gisnn import formats
from gisnn.errors import InputError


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
        assert (_("Label"), _("Label##page")) == ("标签", "标注")
        assert _("Run {run}: {model}", run=3, model="Default") == "模型版本 3：默认模型"
    assert (current(), _("Label"), _("Label##page")) == ("en", "Label", "Label")


def test_values_beside_html_are_escaped():
    assert _("{a} & {b}", a=Markup("<b>x</b>"), b="<img>") == Markup("<b>x</b> &amp; &lt;img&gt;")


@pytest.mark.parametrize(
    ("english", "expected"),
    [
        ("Fold 2 of 3: Epoch 1 of 5", "第 2 折，共 3 折：第 1 轮训练，共 5 轮"),
        ("Repeats of the header left out: 2, the first in line 9.", "略去的重复表头：2，首次出现于第 9 行。"),
        ("The dataset 'Saving' has no dialogue 'a: line 3, b'.", "数据集 'Saving' 没有对话 'a: line 3, b'。"),
        (
            "已添加。 Already in another split, where they stay: 1,200.",
            "已添加。已在其他划分中并保持不动：1,200。",
        ),
        ("end of line, and more: unknown", "end of line, and more: unknown"),
    ],
)
def test_joined_messages_are_translated_and_values_are_not(chinese, english, expected):
    assert translated(english) == expected


def test_a_real_refusal_is_translated(chinese):
    lines = ['{"turns": [{"text": "a", "speaker": "cat"}]}', "7"]
    with pytest.raises(InputError) as refusal:
        formats.read("\n".join(lines).encode(), "a.jsonl").require_clean()
    assert translated(str(refusal.value)).split("\n") == [
        "a.jsonl，第 1 行：在第 0 轮中，说话人 'cat' 既不是 user 也不是 system。请用 --user-speakers 指明谁是用户。",
        "a.jsonl，第 2 行：对话必须是对象，而不是 7。",
    ]


@given(st.text() | st.text("{}!t:, .'\"“”a1"))
def test_any_quoted_value_survives(value):
    with speaking("zh"):
        assert translated(f"The dataset 'd' has no dialogue {value!r}.") == f"数据集 'd' 没有对话 {value!r}。"
