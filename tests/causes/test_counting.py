"""The counts behind the causes, on arrays."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from analysis.causes.contradictions import wordings
from analysis.causes.gathering import gather
from analysis.causes.words import Words
from analysis.diagnosis.neighbours import neighbours, text_vectors
from gisnn.data.corpus import TRAIN, Corpus
from gisnn.dialogue import Dialogue
from tests.causes.world import dialogues, joined, turn
from tests.toy import ELLIPTICAL, toy_dialogues


def gathered(corpus, topics=None):
    rows = np.flatnonzero(corpus.target)
    voters = neighbours(corpus, rows, text_vectors(corpus)).voters
    ids, topics = np.arange(len(corpus.text)) + 1, np.array(topics or range(len(corpus.intents)))
    return gather(corpus, ids, read=corpus.label, topics=topics, voters=voters, lexicons={})


def corpus_of(own):
    rows = ((said.text, at, "user", True, said.intent, one.split) for one in own for at, said in enumerate(one.turns))
    turns = enumerate(said for one in own for said in one.turns)
    return Corpus.from_rows(rows, {row: said.spans or () for row, said in turns})


def test_labels_and_spans_outside_training_bear_on_no_other_dialogue():
    corpus = corpus_of(dialogues())
    trained = corpus.split == TRAIN
    label = np.where(trained, corpus.label, (corpus.label + 1) % len(corpus.intents))
    spans = {row: own for row, own in corpus.spans.items() if trained[row]}
    before, after = gathered(corpus), gathered(replace(corpus, label=label, spans=spans))
    assert all(before[name][trained].tolist() == after[name][trained].tolist() for name in before)


def test_the_same_words_after_another_history_are_no_contradiction():
    held = [Dialogue([turn("打电话", "call"), turn("赵芳", "call")], "asked", "test")]
    found = gathered(corpus := corpus_of([*dialogues(), *held]))  # Training has 赵芳 by itself, as chat.
    assert (corpus.intents[found["context_intent_id"][-1]], found["witness_turn_id"][-1]) == ("call", 0)


def test_the_history_may_choose_an_intent_within_a_topic():
    corpus = corpus_of(toy_dialogues())
    found = gathered(corpus, topics=[0, 0, 1])  # Calls and music are one topic.
    elliptical = np.array(corpus.texts_at(np.arange(len(corpus.text)))) == ELLIPTICAL
    assert ((found["context_intent_id"] == corpus.label) == elliptical).all()
    assert not found["second_witness_turn_id"].any()


def test_an_annotated_value_is_a_mishearing_only_if_it_sounds_near():
    heard = [turn("[常回家太太]", "music", "song", value) for value in ("常回家看看", "另外一首歌")]
    found = gathered(corpus_of([*dialogues(), *(Dialogue([one], None, "test") for one in heard)]))
    assert found["meant_name"][-2:].tolist() == ["常回家看看", None]


def test_a_number_is_no_new_name():
    held = [Dialogue([turn(text, "call", "contact")], None, "test") for text in ("[5550123]", "[欧阳锋]")]
    assert gathered(corpus_of([*dialogues(), *held]))["new_name"][-2:].tolist() == [None, "欧阳锋"]


def test_english_is_counted_by_whole_words():
    texts = {
        "card": joined("my the our a", "_card_", "broke vanished expired arrived"),
        "loan": joined("my the our a", "_loan_", "grew ended started doubled"),
    }
    own = [Dialogue([turn(text.replace("_", " "), name)], None, "train") for name in texts for text in texts[name]]
    own += [Dialogue([turn(text, "loan")], None, "test") for text in ("Pay off the CARD debt", "my mortgage")]
    found = gathered(corpus_of(own))
    assert (found["word"][-2], found["unseen"][-1]) == ("CARD", "mortgage")
    assert len(set(wordings(["Please cancel my card.", "cancel the card", "请取消吧", "取消。"]).tolist())) == 2


texts = st.text("放歌打话吧请 ab。𠮷", max_size=6)
samples = st.tuples(texts, st.booleans(), st.sampled_from(["x", "y", None]), st.sampled_from(["train", "test"]))


@given(st.lists(samples, max_size=30))
def test_any_corpus_has_evidence_whose_words_and_counts_are_true(said):
    rows = [("放歌", 0, "user", True, "x", "train"), ("打话", 0, "user", True, "y", "train")]
    for text, follows, intent, split in said:
        position, split = (rows[-1][1] + 1, rows[-1][5]) if follows else (0, split)
        rows.append((text, position, "user", True, intent, split))
    found = gathered(corpus := Corpus.from_rows(rows))
    assert {len(column) for column in found.values()} == {len(rows)}
    taught = {corpus.texts[text] for text in np.flatnonzero(Words.of(corpus).label >= 0)}
    for at, (text, *_) in enumerate(rows):
        for name in ("word", "phrase"):
            if (words := found[name][at]) and not set(words) & set("ab "):
                having = sum(words in other.replace(" ", "") for other in taught - {text})
                assert (words in text, found["figures"][at][name][1]) == (True, having)
