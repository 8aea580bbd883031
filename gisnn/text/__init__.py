"""From text to numbers: tokens, pinyin, name lists and n-grams."""
