"""More like this uses the vectors that the workspace keeps."""

from db.queries import samples
from db.queries.filtering import Filter
from tests.bulk.test_alike import add
from workflows.labelling.alike import most_alike


def test_the_active_runs_kept_vectors_count_and_nothing_is_encoded(frozen, encoded):
    example = samples.matching_ids(frozen, None, Filter())[:1].tolist()
    found = most_alike(frozen, None, example, Filter())
    assert (found.encoder, found.unencoded) == ("tiny-bert", 0)
    add(frozen.store, ["从未见过的一句话"])
    assert most_alike(frozen, None, example, Filter()).unencoded == 1 and encoded == []
