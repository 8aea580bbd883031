"""Tells from the metadata which samples come from one person."""

import re

import numpy as np

from db.data.datasets import Dataset
from db.search.metadata import ABSENT, values_of
from db.search.survey import keys_of
from gisnn.formats.tables.columns import plain_name
from gisnn.text.keys import Ints

_NAMES_A_CALLER = re.compile(
    r"(user|caller|customer)(id|name|number)?|(account|client|device|member|visitor|u)id|phone(number)?"
    r"|(用户|客户)(id|编号|名)?|设备(id|编号|号)|主叫(号码)?|来电号码|手机号码?"
)
_LEAST_VALUES = 20  # A key with fewer names kinds of people, or nobody.


def callers_of(dataset: Dataset, turn_ids: Ints, dialogue_ids: Ints) -> Ints:
    """Numbers each sample's caller, or gives -1, by the key that is named like a caller's id and has most values."""
    keys = [key for key in sorted(keys_of(dataset).plain) if _NAMES_A_CALLER.fullmatch(plain_name(key))]
    best = max((values_of(dataset, key) for key in keys), key=lambda found: len(found.texts), default=None)
    if best is None or len(best.texts) < _LEAST_VALUES:
        return np.full(len(turn_ids), ABSENT)
    return best.codes_of(turn_ids, dialogue_ids).astype(np.int64)
