"""Turns text into numbers: tokens, pinyin, name lists and n-grams."""
