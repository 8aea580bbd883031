"""Asks a Hugging Face text classifier. Importing this module loads torch."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import torch

from gisnn.inference.devices import choose_device, enough_memory
from gisnn.messages import Message
from gisnn.outside.answers import Answer, answer_from
from gisnn.outside.model import ModelError, Question, joined
from gisnn.outside.origin import Origin
from gisnn.pretrained.files import pin_of
from gisnn.pretrained.loading import FAULTS, cause_of, load_folder

_TOGETHER = 32


class Classifier:
    """A Classifier is an `Ask`, and answers as the text-classification pipeline of `transformers` does.

    Where a text with its history is too long for it, the oldest words are cut off.
    """

    def __init__(self, origin: Origin, folder: Path, device: str | None = None) -> None:
        self._origin, self._lock, chosen = origin, Lock(), choose_device(device)
        if pin_of(folder, origin.address).digest != origin.digest:
            raise ModelError(
                "The files of {model} have changed since it was added. Add it again.", model=origin.address
            )
        try:
            self._model, self._tokenizer, missing = load_folder(folder, "AutoModelForSequenceClassification")
            config = self._model.config
            self._names = [config.id2label[at] for at in range(config.num_labels)]
        except FAULTS as error:
            raise self._unusable(error) from error
        if missing:
            raise self._unusable(Message("it has no trained classifier on top. It may suit `gisnn train --encoder`."))
        if len(set(self._names)) < max(len(self._names), 2):
            raise self._unusable(Message("it needs two labels or more, each with a name of its own."))
        self._tokenizer.truncation_side = "left" if origin.history else "right"
        first = getattr(getattr(self._model.base_model, "embeddings", None), "padding_idx", -1) + 1  # as in RoBERTa
        self._longest = min(self._tokenizer.model_max_length, getattr(config, "max_position_embeddings", 512) - first)
        self._together = _TOGETHER if self._tokenizer.pad_token and config.pad_token_id is not None else 1
        self._model.eval().to(chosen)

    def __call__(self, questions: Sequence[Question]) -> list[Answer]:
        texts = [joined(question, self._origin.separator) for question in questions]
        by_length, answers = sorted(set(texts), key=lambda text: (len(text), text)), dict[str, Answer]()
        for start in range(0, len(by_length), self._together):
            part = by_length[start : start + self._together]
            try:
                for text, shares in zip(part, self._probabilities(part), strict=True):
                    answers[text] = answer_from(None, None, dict(zip(self._names, shares, strict=True)))
            except FAULTS as error:
                raise self._unusable(error) from error
        return [answers[text] for text in texts]

    @enough_memory()
    @torch.no_grad()
    def _probabilities(self, texts: list[str]) -> list[list[float]]:
        with self._lock:  # a tokenizer cannot be used by two threads at once
            cut = {"padding": len(texts) > 1, "truncation": True, "max_length": self._longest}
            encoded = self._tokenizer(texts, return_tensors="pt", **cut)
        logits = self._model(**encoded.to(self._model.device)).logits.float()
        apart = self._model.config.problem_type == "multi_label_classification"
        return (logits.sigmoid() if apart else logits.softmax(-1)).tolist()

    def _unusable(self, cause: Exception | Message) -> ModelError:
        said = cause if isinstance(cause, Message) else cause_of(cause)
        return ModelError(
            "{model} is not a classifier that can be used: {cause}", model=self._origin.address, cause=said
        )
