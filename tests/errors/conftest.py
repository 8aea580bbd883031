from tests.planted import analysed  # noqa: F401
