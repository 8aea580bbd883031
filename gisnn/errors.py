"""The one error that is shown to users."""

from typing import Any

from gisnn.messages import Message


class InputError(ValueError):
    """An InputError reports bad input. Its message says what is wrong, where, and what to do.

    It takes a template and its values, as `Message` does. Without values, the text is taken as it is.
    """

    def __init__(self, template: str, /, **values: Any) -> None:
        plain = template if isinstance(template, Message) else Message(template.replace("{", "{{").replace("}", "}}"))
        self.message = Message(template, **values) if values else plain
        super().__init__(self.message)
