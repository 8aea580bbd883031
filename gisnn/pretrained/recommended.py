"""Recommends an encoder for a language."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal

Language = Literal["zh", "en", "other"]

_TEXTS_READ = 2000
_ENGLISH = {"the", "i", "you", "to", "my", "is", "it", "what", "how", "and", "of", "for", "can", "do", "with", "this"}


@dataclass(frozen=True)
class Recommended:
    name: str  # on the Hugging Face hub
    megabytes: int  # to download
    licence: str


_BERT = Recommended("google-bert/bert-base-chinese", 412, "Apache-2.0")
_BGE = Recommended("BAAI/bge-small-zh-v1.5", 96, "MIT")
_MPNET = Recommended("sentence-transformers/all-mpnet-base-v2", 439, "Apache-2.0")
_MINILM = Recommended("sentence-transformers/all-MiniLM-L6-v2", 92, "Apache-2.0")
_MULTILINGUAL = Recommended("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 480, "Apache-2.0")

_FROZEN = {"zh": [_MULTILINGUAL, _BERT, _BGE], "en": [_MPNET, _MINILM], "other": [_MULTILINGUAL]}
_FINE_TUNED = _FROZEN | {"zh": [_BERT, _MULTILINGUAL, _BGE]}


def recommend(language: Language, *, fine_tune: bool) -> list[Recommended]:
    """Gives the encoders that suit, the first choice first. There is always one."""
    return list((_FINE_TUNED if fine_tune else _FROZEN)[language])


def language_of(texts: Iterable[str]) -> Language:
    """Tells Chinese and English from other languages and from mixtures, by the first few thousand texts."""
    some = list(islice(texts, _TEXTS_READ))
    letters = [letter for text in some for letter in text[:200] if letter.isalpha()]
    kana = sum("\u3040" <= letter <= "\u30ff" for letter in letters)
    chinese = sum(any("\u4e00" <= letter <= "\u9fff" for letter in text[:200]) for text in some)
    if chinese > 0.8 * len(some) and kana < 0.05 * len(letters):
        return "zh"
    words = [word for text in some for word in text[:200].lower().split()]
    plain = sum(letter.isascii() for letter in letters) > 0.99 * len(letters)
    return "en" if plain and sum(word in _ENGLISH for word in words) > 0.1 * len(words) else "other"
