from unittest.mock import patch

import pytest
from argon2 import PasswordHasher, profiles

from db.workspace import accounts
from db.workspace.access import ROLES

PASSWORD = "correct horse 电池"


def add_team(store):
    """Adds an account for each role, named after it. Its hash is a cheap one, since a real one is slow on purpose."""
    with patch.object(accounts, "_hasher", PasswordHasher.from_parameters(profiles.CHEAPEST)):
        for role in ROLES:
            accounts.add(store, role, role, PASSWORD)


@pytest.fixture
def visit(store):
    """Gives the workspace as the account of that name gets it."""
    add_team(store)
    return lambda name: store.visited_by(accounts.sign_in(store, name, PASSWORD))
