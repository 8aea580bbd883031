from tests.causes.world import world  # noqa: F401
