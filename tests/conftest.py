import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("GISNN_CORPORA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("GISNN_CORPORA does not name a folder of real corpora")
    return Path(folder)
