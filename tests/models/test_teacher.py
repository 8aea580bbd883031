"""A teacher passes on what it knew beforehand, whatever precision it was saved in."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from gisnn import Dialogue, InputError, Turn
from gisnn.data.corpus import TRAIN, Corpus
from gisnn.inference.model import to_bytes
from gisnn.progress import silent
from gisnn.recipes import RECIPES
from gisnn.training import train
from gisnn.training.teacher import Teacher
from tests.toy import ELLIPTICAL, toy_dialogues

transformers = pytest.importorskip("transformers")

RECIPE = replace(RECIPES["default"], epochs=8)
NEVER_LABELLED = {
    "摇滚": "music",
    "民谣": "music",
    "致函": "call",
    "接通": "call",
    "台风": "weather",
    "冰雹": "weather",
}


@pytest.fixture(scope="module")
def save_teacher(corpus, tmp_path_factory):
    """Gives a function that saves a tiny BERT which knows the toy corpus and the words that it never labels."""
    characters = sorted(set("".join([*corpus.texts, *NEVER_LABELLED])))
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "/", *characters]
    tokenizer = transformers.BertTokenizer(vocab={word: at for at, word in enumerate(words)})
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(words), num_labels=3, **sizes)
    network = transformers.BertForSequenceClassification(config)
    known = {(word, "", intent) for word, intent in NEVER_LABELLED.items()}
    for first, second in (dialogue.turns for dialogue in toy_dialogues()):
        known |= {(first.text, "", first.intent), (second.text, first.text, second.intent)}
    texts, histories, intents = map(list, zip(*sorted(known), strict=True))
    inputs = tokenizer(texts, histories, padding=True, return_tensors="pt")
    labels = torch.tensor([corpus.intents.index(intent) for intent in intents])
    optimizer = torch.optim.Adam(network.parameters(), 0.01)
    for _ in range(80):
        optimizer.zero_grad()
        network(**inputs, labels=labels).loss.backward()
        optimizer.step()

    def save(dtype=torch.float32):
        folder = tmp_path_factory.mktemp("teacher")
        tokenizer.save_pretrained(folder)
        deepcopy(network).to(dtype).save_pretrained(folder)
        return str(folder)

    return save


def test_the_student_learns_what_only_the_teacher_knew(save_teacher, device):
    unlabelled = [Dialogue([Turn(word)], split="train") for word in list(NEVER_LABELLED) * 8]
    corpus, folder = Corpus.from_dialogues(toy_dialogues() + unlabelled, for_training=True), save_teacher()
    taught, untaught = (train(corpus, RECIPE, teacher=teacher, device=device) for teacher in (folder, None))
    right = [
        sum(model.predict(word).intent == intent for word, intent in NEVER_LABELLED.items())
        for model in (taught, untaught)
    ]
    assert right[0] == 6 and right[1] <= 3
    assert taught.about["teacher"] == folder
    assert taught.predict(["打开联系人", ELLIPTICAL]).intent == "call"
    assert len(to_bytes(taught)) < 2_000_000  # the student alone


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_teacher_saved_in_16_bits_is_fine_tuned(dtype, save_teacher, corpus):
    teacher = Teacher(save_teacher(dtype), corpus, torch.device("cpu"))
    weight = teacher.network.bert.embeddings.LayerNorm.weight  # near 1, where 16 bits are too coarse for a step
    before = weight.detach().clone()
    teacher.fine_tune(corpus.labelled(TRAIN), np.random.default_rng(0), silent)
    assert weight.isfinite().all() and (weight != before).float().mean() > 0.9


def test_a_folder_that_is_no_teacher_is_named(corpus, tmp_path):
    with pytest.raises(InputError, match="could not be loaded"):
        train(corpus, RECIPE, teacher=str(tmp_path))
