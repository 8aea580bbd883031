"""A search finds by sound and within the current turn, and a list can say where it matched."""

import re
from random import Random

import pytest

from db.data import slices
from db.data.datasets import dataset_named
from db.importing import import_dialogues
from db.labelling import actions
from db.queries import samples
from db.queries.filtering import Filter
from db.search.hits import Hit, hits_in
from db.search.survey import Texts, texts_of
from gisnn.dialogue import Dialogue, Turn
from gisnn.errors import InputError
from gisnn.text.pinyin import readings, spelling
from gisnn.text.searching import has_pinyin, sound_pattern

SAID = ["放周杰伦的歌", "好的", "下一首", "周杰轮", "ZhouJieLun", "明天的天气"]


def imported(store, dialogues, name="default"):
    import_dialogues(store, name, [("few", dialogues)])
    return dataset_named(store, name)


@pytest.fixture
def dataset(store):
    first = Dialogue([Turn(SAID[0]), Turn(SAID[1], "system"), Turn(SAID[2])])
    return imported(store, [first, *(Dialogue([Turn(text)]) for text in SAID[3:])])


def texts(dataset, **fields):
    return [one.text for one in samples.find(dataset, None, Filter(**fields), limit=50)]


@pytest.mark.parametrize(
    ("searches", "found", "missed"),
    [
        (
            "zhoujielun|zhou jie lun|Zhōu Jiélún|zhou1jie2lun2|ｚｈｏｕ　ｊｉｅ　ｌｕｎ|周杰伦|周jie伦",
            "周杰伦|周 杰 轮",
            "周杰",
        ),
        ("lvse|lü se|lǜsè|lu:se", "绿色", "路色"),
        ("nuren", "怒人", "女人"),
        ("xuwei|xvwei|xüwei", "许巍", "苏伟"),
        ("celue|celve", "策略", "测量"),
        ("huankuan|还款", "还款|换款", "海宽"),
        ("yinyue|音乐", "音乐|音樂|隐约", "音量"),
        ("chongzhi|重置", "重置|充值", "中止"),
        ("xian", "先|西安", "西"),
        ("xi an|xi'an", "西安", "先"),
        ("qq yinyue|QQ音乐", "QQ音乐|ｑｑ 隐约", "音乐"),
        ("di3ji|第3集", "第3集", "第4集"),
        ("en", "嗯", "你"),
        ("a.b [c", "A.B [c", "axb c"),
    ],
)
def test_what_a_search_by_sound_finds(searches, found, missed):
    for search in searches.split("|"):
        pattern = re.compile(sound_pattern(search))
        wanted = found.split("|")
        assert [text for text in [*wanted, missed] if pattern.search(text)] == wanted, search


def test_only_whole_syllables_are_pinyin():
    assert all(map(has_pinyin, ["ge", "放 zhou", "fang TFBOYS"]))
    assert not any(map(has_pinyin, ["", "歌", "zh", "mp3", "refund", "a" * 61]))
    with pytest.raises(InputError, match="by pinyin may have 60 characters, not 61"):
        sound_pattern("a" * 61)


@pytest.mark.both_databases
def test_any_text_is_found_by_itself_and_by_its_own_pinyin(store):
    random = Random(0)
    said = ["".join(random.choices("播放音乐还款重置绿女西安先Ａb3 ^]-\\.(", k=6)).strip() or "空" for _ in range(25)]
    dataset = imported(store, [Dialogue([Turn(text)]) for text in said])
    for text in said:
        spelled = [f" {spelling(sound)[0]} " if sound else one for one, sound in zip(text, readings(text), strict=True)]
        assert text in texts(dataset, text=text, pinyin=True)
        assert text in texts(dataset, text="".join(spelled), pinyin=True)


@pytest.mark.both_databases
def test_each_search_can_keep_to_the_current_turn(dataset):
    for search in ({"text": "周杰"}, {"text": "周.[伦轮]", "regex": True}):
        assert texts(dataset, **search) == ["放周杰伦的歌", "下一首", "周杰轮"]
        assert texts(dataset, **search, current_turn=True) == ["放周杰伦的歌", "周杰轮"]
    assert texts(dataset, text="zhoujielun") == ["ZhouJieLun"]  # as in the addresses of earlier releases
    assert texts(dataset, text="zhoujielun", pinyin=True) == ["放周杰伦的歌", "下一首", "周杰轮", "ZhouJieLun"]
    assert texts(dataset, text="周杰伦", pinyin=True, current_turn=True) == ["放周杰伦的歌", "周杰轮"]


@pytest.mark.both_databases
def test_a_saved_search_by_sound_follows_a_mend(dataset):
    saved = slices.save_slice(dataset, "Jay", Filter(text="zhou jie lun de", pinyin=True, current_turn=True))
    assert texts(dataset, slice=saved) == ["放周杰伦的歌"]
    actions.apply(dataset, [actions.Action("mend", "a", "mending", turn=4, text="周杰伦的")])
    assert texts(dataset, slice=saved) == ["放周杰伦的歌", "周杰伦的"]


@pytest.mark.both_databases
def test_a_list_is_told_where_each_sample_matched(dataset):
    def hits(**fields):
        return list(hits_in(dataset, Filter(**fields), samples.find(dataset, None, Filter(**fields))).values())

    pieces = ("放", "周杰伦", "的歌")
    assert hits(text="周杰轮", pinyin=True) == [Hit(0, pieces), Hit(0, ("", "周杰轮", "")), Hit(2, pieces)]
    assert hits(text="好") == [Hit(1, ("", "好", "的"))]
    assert hits(text="ｊｉｅ") == hits(text="j(i)e", regex=True) == [Hit(0, ("Zhou", "Jie", "Lun"))]
    assert hits(phrase="天") == [Hit(0, ("明", "天", "的", "天", "气"))]
    assert hits(text=r"\QJie", regex=True) == hits() == []
    imported(dataset.store, [Dialogue([Turn("嗯" * 30 + "退款")])])
    assert hits(text="退款") == [Hit(0, ("…" + "嗯" * 10, "退款", ""))]


@pytest.mark.both_databases
def test_pinyin_is_of_no_use_to_an_english_dataset(dataset):
    english = imported(dataset.store, [Dialogue([Turn("change my pin")])], "english")
    assert (texts_of(dataset), texts_of(english)) == (Texts(True, True), Texts(False, False))
