import pytest

from db.runs import chosen_run
from workflows.scenes import Stage


@pytest.fixture
def stage(sample):
    return Stage(sample, chosen_run(sample))
