"""Tokens, sounds and n-grams are all 64-bit keys, so that whole corpora are handled as arrays.

Stored models hold these keys: changing `chain` changes the model format.
"""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating]
Bools = NDArray[np.bool_]

_ODD = np.int64(-0x61C8864680B583EB)  # 2**64 / golden ratio, as in Fibonacci hashing


def chain(keys: Ints, more: Ints | int) -> Ints:
    """Gives the key of each sequence after one more element. Order matters."""
    mixed = keys * _ODD
    return ((mixed ^ (mixed >> 29)) + more) * _ODD


def find(table: Ints, keys: Ints) -> Ints:
    """Gives each key's place in a sorted table, or -1."""
    if not len(table):
        return np.full(len(keys), -1)
    if len(keys) > 4096:  # searching in order is nearly twice as fast, sorting included
        order, places = np.argsort(keys), np.empty(len(keys), np.int64)
        places[order] = np.searchsorted(table, keys[order])
    else:
        places = np.searchsorted(table, keys)
    places = np.minimum(places, len(table) - 1)
    return np.where(table[places] == keys, places, -1)


def distinct(keys: Ints) -> Ints:
    """Gives the sorted table of these keys."""
    return np.unique(keys, return_counts=True)[0]  # counting selects numpy's sort, 20 times as fast as its hashing


def spans(starts: Ints, lengths: Ints) -> Ints:
    """Joins `range(start, start + length)` for each pair."""
    ends = np.cumsum(lengths)
    return np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1] if len(ends) else 0)
