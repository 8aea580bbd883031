"""Damages JSON values, one part at a time."""


def damaged(value, wrong, at):
    """Gives every copy of a JSON value in which one part is missing or `wrong`. Of a list, the item `at` is damaged."""
    yield from wrong
    if isinstance(value, dict):
        for key in value:
            yield {other: value[other] for other in value if other != key}
            yield from (value | {key: part} for part in damaged(value[key], wrong, at))
    elif isinstance(value, list) and value:
        for part in damaged(value[at], wrong, at):
            copy = list(value)
            copy[at] = part
            yield copy
