"""All wording that people see passes through `_`."""

from typing import Any


def _(message: str, **values: Any) -> str:
    """The message in the reader's language, with its `{fields}` filled in. `message` is always a literal."""
    return message.format(**values)
