"""The one error that is shown to users."""


class InputError(ValueError):
    """Bad input. The message is complete: it says what is wrong, where, and what to do."""
