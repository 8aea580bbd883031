from collections import Counter

import pytest

from gisnn.formats import read_file


@pytest.mark.parametrize(
    ("name", "format", "dialogues", "labelled", "intents"),
    [
        ("ccks2018/unlabelled.txt", "ccks2018", 3_000, 0, 0),
        ("nlpcc2018/corpus.train.txt", "nlpcc2018", 4_705, 21_352, 11),
        ("crosswoz/val.jsonl", "native", 500, 4_229, 6),
        ("catslu/dev_asr.csv", "csv", 1_291, 1_291, 4),
        ("catslu/dev_man.csv", "csv", 1_291, 1_291, 4),
        ("banking77/train.csv", "csv", 10_003, 10_003, 77),
        ("banking77/test.csv", "csv", 3_080, 3_080, 77),
        ("exports/label_studio.json", "label-studio", 30, 30, 2),
        ("exports/doccano.jsonl", "doccano", 3, 3, 2),
        ("exports/rasa_nlu.yml", "rasa", 101, 101, 13),
    ],
)
def test_a_real_file_reads_whole(corpora, name, format, dialogues, labelled, intents):
    reading = read_file(corpora / name)
    labels = [turn.intent for dialogue in reading.dialogues for turn in dialogue.turns if turn.intent]
    assert (reading.format, reading.problems) == (format, [])
    assert (len(reading.dialogues), len(labels), len(set(labels))) == (dialogues, labelled, intents)


def test_ccks_has_the_published_counts_in_the_order_of_the_file(corpora):
    dialogues = read_file(corpora / "ccks2018/train.txt").dialogues
    assert [dialogue.id for dialogue in dialogues] == [str(number) for number in range(1, 12_001)]
    samples = Counter(turn.intent for dialogue in dialogues for turn in dialogue.turns if turn.is_sample)
    assert samples == {"music": 7_535, "other": 4_465}
