import pytest

from db.data.datasets import dataset_named
from db.importing import import_dialogues
from db.models.runs import active_run
from tests.fixes.made import mislabelled
from tests.sharing.conftest import visit  # noqa: F401
from tests.templates import filled, template
from workflows.diagnosis.analysis import analyse
from workflows.fixes.planning import make_plan
from workflows.fixes.plans import plan_of
from workflows.models.training import train_run


def with_plan(store, dialogues, name="default"):
    import_dialogues(store, name, [("made", dialogues)])
    dataset = dataset_named(store, name)
    make_plan(dataset, analyse(dataset, train_run(dataset, "linear"), networks=False))
    return dataset


def plan(dataset):
    return plan_of(dataset, active_run(dataset))


@pytest.fixture
def planned(tmp_path_factory, store):
    """Gives a dataset whose first fix relabels the training samples with 打电话 from music to call."""
    return filled(store, template(tmp_path_factory, "planned", lambda own: with_plan(own, mislabelled())), "default")
