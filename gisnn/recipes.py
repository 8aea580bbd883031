"""Lists every model by name, and the settings that define it."""

from dataclasses import dataclass, replace

from gisnn.errors import InputError
from gisnn.messages import Message


@dataclass(frozen=True)
class Recipe:
    """A Recipe holds the settings of a network and its training. The defaults are the paper's Table 2."""

    name: str
    title: str
    network: str

    # What the network reads
    history: int = 16  # earlier turns
    token_size: int = 300
    final_size: int = 0
    bigram_size: int = 0
    name_size: int = 0
    grams: tuple[str, ...] = ()
    min_count: int = 1  # a rarer token is unknown

    # Its shape
    hidden: int = 128  # per direction
    gated: bool = False
    dropout: float = 0.5

    # Its training
    epochs: int = 20  # 0 here or in `batch`: chosen from the amount of data
    patience: int = 5  # epochs without a better validation score
    batch: int = 64
    learning_rate: float = 1e-3
    shrinkage: float = 0.0  # weight decay, summed over the whole training
    aux_weight: float = 0.25

    # What the default model adds
    tuned: bool = False  # a one-cycle schedule, dialogues batched whole, and n-grams seen only once
    word_weight: float = 0.0  # of the losses in `training.guidance`
    turn_weight: float = 0.0
    gate_weight: float = 0.0
    history_dropout: float = 0.0
    token_dropout: float = 0.0
    inferred_weight: float = 0.0  # of turns whose labels are inferred
    encoder_rate: float = 0.0  # the learning rate of a pretrained encoder, if it is fine-tuned


_DEFAULT = Recipe(
    "default",
    Message("Default"),
    "default",
    history=6,
    token_size=64,
    final_size=16,
    bigram_size=32,
    name_size=16,
    grams=("tokens", "edges", "letters", "syllables", "names"),
    min_count=2,
    hidden=64,
    gated=True,
    dropout=0.35,
    epochs=0,
    batch=0,
    learning_rate=1.2e-2,
    aux_weight=0.5,
    shrinkage=0.3,
    tuned=True,
    word_weight=0.5,
    turn_weight=0.2,
    gate_weight=0.5,
    history_dropout=0.15,
    token_dropout=0.2,
    inferred_weight=0.5,
)
_SLU2 = Recipe("slu2", "SLU2", "trees", history=0, token_size=0, grams=("tokens",))

RECIPES = {
    recipe.name: recipe
    for recipe in (
        _DEFAULT,
        Recipe("gated-isnn-py", "Gated-ISNN(+py)", "isnn", gated=True, final_size=300),
        Recipe("gated-isnn", "Gated-ISNN", "isnn", gated=True),
        Recipe("isnn-py", "ISNN(+py)", "isnn", final_size=300),
        Recipe("isnn", "ISNN", "isnn"),
        Recipe("cnn-lstm", "CNN+LSTM", "cnn-lstm"),
        Recipe("hierarchical-lstm", "Hierarchical-LSTM", "hierarchical-lstm"),
        Recipe("attention-rnn", "Attention-RNN", "attention-rnn", history=0),
        Recipe("den", "DEN", "den", history=0),
        _SLU2,
        replace(_SLU2, name="dbn", title="DBN", network="dbn", hidden=512, dropout=0.2, learning_rate=3e-3),
        replace(_DEFAULT, name="linear", title=Message("Linear n-grams"), network="linear", token_size=0, gated=False),
    )
}

TABLE_4 = ("attention-rnn", "cnn-lstm", "isnn", "gated-isnn-py")
"""These are the models that the paper's Table 4 puts beside one dialogue."""


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        raise InputError("There is no model named {name!r}. Choose from: {known}.", name=name, known=", ".join(RECIPES))
    return RECIPES[name]
