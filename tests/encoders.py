"""Makes a tiny real BERT in a folder, so that tests of encoders download nothing."""

import string
from pathlib import Path

import pytest


def tiny_encoder(folder: Path, texts=(), *, alike=(), seed=0, dtype="float32") -> str:
    """Saves a BERT that knows the characters of `texts`, and gives its folder.

    Each string of `alike` holds characters to which it gives nearly the same meaning, as pretraining would.
    """
    transformers = pytest.importorskip("transformers")
    import torch

    letters = string.ascii_lowercase + string.digits
    characters = sorted(set("".join([*texts, *alike, letters]).lower()) - set(string.whitespace))
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *(f"##{letter}" for letter in letters)]
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(seed)
        model = transformers.BertModel(transformers.BertConfig(vocab_size=len(words), initializer_range=0.1, **sizes))
        table = model.get_input_embeddings().weight.normal_()
        for group in alike:
            rows = [words.index(character) for character in set(group)]
            table[rows] = 0.3 * table[rows] + torch.randn(table.shape[1])
    transformers.logging.disable_progress_bar()
    model.to(getattr(torch, dtype)).save_pretrained(folder)
    transformers.BertTokenizer(vocab={word: at for at, word in enumerate(words)}).save_pretrained(folder)
    return str(folder)
