import pytest

from db.workspace import accounts
from db.workspace.access import ROLES

PASSWORD = "correct horse 电池"


def add_team(store):
    """An account for each role, named after it."""
    for role in ROLES:
        accounts.add(store, role, role, PASSWORD)


@pytest.fixture
def visit(store):
    """The workspace as the account of that name gets it."""
    add_team(store)
    return lambda name: store.visited_by(accounts.sign_in(store, name, PASSWORD))
