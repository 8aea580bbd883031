"""Holds a trained model, which predicts, explains, and is written to and read from one file."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from gisnn.data.corpus import Corpus
from gisnn.data.topics import default_topic, topic_groups
from gisnn.dialogue import Dialogue, DialogueLike, Turn, as_dialogue
from gisnn.errors import InputError
from gisnn.files import replacing
from gisnn.inference.batching import Samples, decide, samples_at
from gisnn.inference.devices import choose_device, enough_memory, in_parts
from gisnn.inference.encoder import TurnEncoder
from gisnn.inference.explanation import Window, explain
from gisnn.inference.model_file import BLANK_CHECKSUM, FORMAT, checked_settings, prefixed, under, with_checksum
from gisnn.inference.tagging import find_spans
from gisnn.networks import build
from gisnn.networks.base import Network, Output, Sizes
from gisnn.networks.default import Default
from gisnn.predictor import Capabilities, predict_many
from gisnn.pretrained import MemoryCache, Pin, Pretrained, open_pinned
from gisnn.pretrained.transformer import Transformer
from gisnn.pretrained.uses import FineTuned, Frozen
from gisnn.recipes import Recipe
from gisnn.results import Explanation, Prediction, Scores, checked_threshold
from gisnn.spans import Spans
from gisnn.text.keys import Floats, Ints
from gisnn.text.name_matching import NameMatcher
from gisnn.text.span_values import SpanValues
from gisnn.text.vocabulary import Encoded

_VALUE_SETTINGS = ("titles", "labelled", "corrections")  # of `SpanValues`


@dataclass
class Model:
    """A Model is a trained network. Predicting and explaining change nothing in it, so threads can share one."""

    recipe: Recipe
    outputs: list[str]  # the intent of each of the network's outputs; merged intents share a name
    encoder: TurnEncoder
    sizes: Sizes
    network: Network
    shift_weights: list[float] = field(default_factory=lambda: [-0.6, -0.3, 0.0])  # see `shift_evidence`
    about: dict[str, Any] = field(default_factory=dict)  # how it was trained
    topics: dict[str, str] = field(default_factory=dict)  # by intent; any other intent has its default topic
    trained_groups: list[int] = field(default_factory=list)  # the outputs' `topic_groups` when it was trained
    learned: Ints | None = None  # the sorted `corpus_keys` of the dialogues that it was trained on
    slots: list[str] = field(default_factory=list)  # those whose spans it finds
    values: SpanValues | None = None  # where it has slots
    validated: Ints | None = None  # those of `learned` that were only held out, to calibrate it
    threshold: float | None = None  # an answer with less confidence is marked as under it

    @cached_property
    def intents(self) -> list[str]:
        return list(dict.fromkeys(self.outputs))

    @property
    def capabilities(self) -> Capabilities:
        recipe = self.recipe
        pinyin, by_topic = bool(recipe.final_size) or "syllables" in recipe.grams, recipe.network == "default"
        return Capabilities(recipe.history, pinyin, recipe.gated, by_topic, slots=bool(self.slots), explains=True)

    def remembering(self) -> Self:
        """Gives a copy whose fine-tuned encoder, if it has one, keeps the states of the first texts that it reads."""
        return replace(self, encoder=self.encoder.remembering()) if self.encoder.fine_tuned else self

    def topic_of(self, intent: str) -> str:
        return self.topics.get(intent) or default_topic(intent)

    def predict(self, turns: DialogueLike) -> Prediction:
        """Predicts the intent of the last turn. A plain string among `turns` is a user's turn."""
        return self.predict_many([turns])[0]

    def predict_many(self, dialogues: Sequence[DialogueLike]) -> list[Prediction]:
        """Predicts each dialogue's last turn, much faster than one by one."""
        return predict_many(self, dialogues)

    @enough_memory()
    def explain(
        self, turns: DialogueLike, *, attribution: bool = True, forced_gate: float | None = None
    ) -> Explanation:
        """Gives the prediction for the last turn, with attention, the gate and, unless declined, attribution.

        `forced_gate` holds every value of f_M at that number, from 0 (shut) to 1 (open).
        """
        return self.remembering()._explain(as_dialogue(turns), attribution, forced_gate)

    def _explain(self, dialogue: Dialogue, attribution: bool, forced_gate: float | None) -> Explanation:
        corpus, last = Corpus.from_dialogues([dialogue]), np.array([len(dialogue.turns) - 1])
        scores = self.score(corpus, last, alone=True, forced_gate=forced_gate)
        without = np.zeros((0, len(self.intents)), np.float32)
        if min(last[0], self.recipe.history):
            with torch.no_grad():
                vectors, samples = self.read(corpus, last)
                without = self.probabilities(decide(self.network, vectors, samples.each_turn_removed()[0], forced_gate))
        window = Window(self.network, self.encoder, dialogue.turns[-1 - self.recipe.history :], forced_gate)
        if scores.spans is not None and len(window.turns) > 1:
            earlier = self.score(corpus, last + np.arange(1 - len(window.turns), 0)).spans or []
        else:
            earlier = []
        return explain(window, dialogue.turns, self.outputs, scores, without, earlier, attribution=attribution)

    def save(self, path: str | Path) -> None:
        with replacing(Path(path)) as partial:
            partial.write_bytes(to_bytes(self))

    def encode(self, texts: Sequence[str]) -> Encoded:
        return self.encoder.encode(texts)

    @enough_memory()
    def score(
        self, corpus: Corpus, rows: Ints, *, alone: bool = False, forced_gate: float | None = None, spans: bool = True
    ) -> Scores:
        """Scores the turns at `rows`. With `alone`, each is also scored as if it had no history.

        Without `spans`, a model that has slots saves the time of finding them. A system turn never has any.
        """
        found: list[Spans] | None = [()] * len(rows) if spans and self.slots else None
        probabilities = np.empty((len(rows), len(self.intents)), np.float32)
        without = np.empty_like(probabilities) if alone else None
        gate, shift, topic_shift = np.full((3, len(rows)), np.nan, np.float32)

        @torch.no_grad()
        def fill(part: slice) -> None:
            encoded, samples = self._encoded(corpus, rows[part])
            if found is None:
                vectors = self.encoder.vectors(self.network, encoded)
                output = decide(self.network, vectors, samples, forced_gate)
            else:
                vectors, tags = self.encoder.vectors_and_tags(self.network, encoded)
                output = decide(self.network, vectors, samples, forced_gate)
                own = self._spans(encoded, samples.current, tags, output)
                found[part] = [
                    () if system else one for one, system in zip(own, corpus.system[rows[part]], strict=True)
                ]
            probabilities[part] = self.probabilities(output)
            if output.gate is not None:
                gate[part] = output.gate.mean(-1).cpu().numpy()
                shift[part] = torch.sigmoid(shift_evidence(output).cpu() @ torch.tensor(self.shift_weights)).numpy()
                topic_shift[part] = shift[part] * self._share_across_topics(output)
            if without is not None:
                without[part] = self.probabilities(decide(self.network, vectors, samples.without_history()))

        in_parts(fill, len(rows), self.network.device)
        gate[corpus.position[rows] == 0] = np.nan
        shift[corpus.previous[rows] < 0] = topic_shift[corpus.previous[rows] < 0] = np.nan
        unread = np.array([self.encoder.unread(text) for text in corpus.texts_at(rows)], np.int64)
        return Scores(
            self.intents,
            probabilities,
            gate,
            shift,
            without,
            topic_shift=topic_shift,
            unread=unread,
            spans=found,
            threshold=self.threshold,
        )

    def read(self, corpus: Corpus, rows: Ints) -> tuple[Tensor, Samples]:
        """Gives the samples at `rows` and their turns' vectors, as `decide` takes them."""
        encoded, samples = self._encoded(corpus, rows)
        return self.encoder.vectors(self.network, encoded), samples

    def _encoded(self, corpus: Corpus, rows: Ints) -> tuple[Encoded, Samples]:
        samples = samples_at(corpus, rows, self.recipe.history)
        return self.encode([corpus.texts[text] for text in samples.texts.tolist()]), samples

    def _spans(self, encoded: Encoded, texts: Ints, tags: Tensor, output: Output) -> list[Spans]:
        """Finds the spans of the samples, whose turns are `texts`, in the light of their answers."""
        assert isinstance(self.network, Default) and self.network.tagger and self.values
        found = find_spans(self.network.tagger, tags, encoded, texts, output.logits.argmax(1).cpu().numpy(), self.slots)
        return self.values.fill([encoded.tokens.texts[text] for text in texts.tolist()], found)

    def probabilities(self, output: Output) -> Floats:
        """Turns the network's output into a probability for each of `intents`."""
        probabilities = output.logits.softmax(-1).cpu().numpy()
        if len(self.intents) == len(self.outputs):
            return probabilities
        return probabilities @ np.equal.outer(self.outputs, self.intents)

    def _share_across_topics(self, output: Output) -> Floats | float:
        """Gives the probability that a shift, if there is one, leaves the topic.

        It comes from the two heads' readings of this turn and of the previous user turn.
        """
        differ = np.not_equal.outer(self.outputs, self.outputs)
        groups = topic_groups(self.outputs, self.topics)
        within = differ & np.equal.outer(groups, groups)
        if not within.any():
            return 1.0
        assert output.aux_logits is not None
        now, before = (logits.cpu().double().softmax(-1).numpy() for logits in (output.logits, output.aux_logits))
        return 1 - (now @ within * before).sum(1) / np.maximum((now @ differ * before).sum(1), 1e-300)


def shift_evidence(output: Output) -> Tensor:
    """Gives [B, 3]: the log-odds of the gate value, those that the two heads name the same intent, and 1.

    The probability of a shift is a logistic function of these.
    """
    assert output.gate is not None and output.aux_logits is not None
    agreement = (output.logits.softmax(-1) * output.aux_logits.softmax(-1)).sum(-1)
    odds = torch.stack([output.gate.mean(-1), agreement], -1).logit(1e-4)
    return torch.cat([odds, torch.ones_like(odds[:, :1])], -1)


def to_bytes(model: Model) -> bytes:
    """Gives the model as one safetensors file, with its settings as JSON in the header. Nothing is pickled."""
    keys = {"learned": model.learned, "validated": model.validated}
    arrays = model.encoder.to_arrays() | {name: array for name, array in keys.items() if array is not None}
    arrays |= prefixed("names.", model.values.matcher.arrays()) if model.values else {}
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    tensors |= {f"network.{name}": value.cpu().contiguous() for name, value in model.network.state_dict().items()}
    tensors |= prefixed("encoder.", model.encoder.tuned.transformer.changes()) if model.encoder.tuned else {}
    settings = BLANK_CHECKSUM | {
        "format": FORMAT,
        "recipe": asdict(model.recipe),
        "sizes": asdict(model.sizes),
        "intents": model.outputs,
        "slots": model.slots,
        "values": model.values and {name: getattr(model.values, name) for name in _VALUE_SETTINGS},
        "lexicons": model.encoder.name_lists,
        "shift_weights": model.shift_weights,
        "about": model.about,
        "topics": {intent: model.topic_of(intent) for intent in model.intents},
        "trained_groups": model.trained_groups,
        "encoder": model.encoder.pin and asdict(model.encoder.pin),
        "threshold": model.threshold,
        "pypinyin": version("pypinyin"),
    }
    return with_checksum(safetensors.torch.save(tensors, {"gisnn": json.dumps(settings, ensure_ascii=False)}))


@enough_memory()
def from_bytes(
    data: bytes, name: str, *, device: str | None = None, encoders: Callable[[Pin], Pretrained] = open_pinned
) -> Model:
    """Reads what `to_bytes` wrote, in any released format. `name` is the file's, for messages.

    `encoders` finds the pretrained encoder that the file names. By default it looks only in the Hugging Face cache.
    """
    place = choose_device(device)
    try:
        tensors = safetensors.torch.load(data)
    except (SafetensorError, KeyError) as error:  # the second for a type of array that torch lacks
        raise InputError(
            "{name} is not a model file, or is cut short ({error}). Export it again.", name=name, error=error
        ) from error
    settings = checked_settings(data, name)
    with _unusable(name):
        model, pin = _assemble(settings, tensors), Pin(**settings["encoder"]) if settings.get("encoder") else None
        if (pin.width if pin else 0) != model.sizes.vector + model.sizes.state:
            raise InputError("its weights do not match its encoder.")
    if pin and model.sizes.state:
        transformer = Transformer.load(encoders(pin), place)
        with _unusable(name):
            transformer.finish(under("encoder.", tensors))
        model.encoder = replace(model.encoder, tuned=FineTuned(pin, transformer))
    elif pin:
        model.encoder = replace(model.encoder, frozen=Frozen(encoders(pin), tensors["centre"].numpy(), place))
    model.network.to(place)
    with _unusable(name):
        _try_out(model)
    return model


@contextmanager
def _unusable(name: str) -> Iterator[None]:
    try:
        with enough_memory():
            yield
    except (ValueError, LookupError, TypeError, AttributeError, RuntimeError, AssertionError) as error:
        last_line = (str(error).strip() or type(error).__name__).splitlines()[-1].strip()
        cause = error.message if isinstance(error, InputError) else last_line
        raise InputError("{name} cannot be used: {cause}", name=name, cause=cause) from error


def _try_out(model: Model) -> None:
    """Scores one sample. A frozen encoder is given its vectors, so that it need not be loaded."""
    if frozen := model.encoder.frozen:
        known = replace(frozen.pretrained, cache=MemoryCache())
        known.cache.write("ab", [bytes(2 * known.pin.width)] * 2)
        model = replace(model, encoder=replace(model.encoder, frozen=replace(frozen, pretrained=known)))
    trial = model.score(Corpus.from_dialogues([Dialogue([Turn("a"), Turn("b")])]), np.array([1]))
    if not np.isfinite(trial.probabilities).all():
        raise InputError("its weights are not numbers.")


def _assemble(settings: dict, tensors: dict[str, torch.Tensor]) -> Model:
    in_order = (tensors[name].numpy().tobytes() for name in sorted(tensors))  # format 1 sums these and not the header
    if settings["format"] == 1 and settings["sha256"] != sha256(b"".join(in_order)).hexdigest():
        raise InputError("its weights do not match their checksum, so it is damaged. Export it again.")

    arrays = {key: value.numpy() for key, value in tensors.items() if not key.startswith(("network.", "encoder."))}
    recipe = Recipe(**settings["recipe"] | {"grams": tuple(settings["recipe"]["grams"])})
    sizes = Sizes(**settings["sizes"])
    with torch.device("meta"):  # nothing is allocated on the settings' word alone
        network = build(recipe, sizes)
    network.load_state_dict(under("network.", tensors), assign=True)
    encoder = TurnEncoder.from_arrays(recipe, settings["lexicons"], arrays)
    intents = [str(intent) for intent in settings["intents"]]
    if len(intents) != sizes.intents:
        raise InputError("its intents do not match its weights.")
    slots = [str(slot) for slot in settings.get("slots", [])]
    if len(slots) != sizes.slots:
        raise InputError("its slots do not match its weights.")
    network.eval().requires_grad_(False)
    model = Model(recipe, intents, encoder, sizes, network, settings["shift_weights"], dict(settings["about"]))
    model.topics, model.trained_groups = dict(settings.get("topics", {})), list(settings.get("trained_groups", []))
    model.learned, model.validated, model.slots = arrays.get("learned"), arrays.get("validated"), slots
    model.threshold = checked_threshold(settings.get("threshold"))
    if sizes.vector and (arrays["centre"].shape, arrays["centre"].dtype) != ((sizes.vector,), np.float32):
        raise InputError("its weights do not match its encoder.")
    if slots:
        model.values = SpanValues(NameMatcher.from_arrays(under("names.", arrays)), **settings["values"])
    return model
