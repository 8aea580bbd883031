import pytest

from db.models.runs import chosen_run
from workflows.demo.demo_run import DemoRun


@pytest.fixture
def demo_run(sample):
    return DemoRun(sample, chosen_run(sample))
