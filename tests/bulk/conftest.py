from tests.labelling.conftest import bare  # noqa: F401
