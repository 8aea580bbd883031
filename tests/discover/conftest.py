import pytest

from tests.discover.week import add_week
from tests.sharing.conftest import visit  # noqa: F401
from workflows.discovery.finding import discover


@pytest.fixture
def week(toy):
    """Gives the toy dataset with a week of logs, in which the groups have been found."""
    discover(add_week(toy))
    return toy
