import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from modeling_rcrc.models.batching import Row, batch_by_tokens, pad_and_stack


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(1, 50), st.integers(1, 4))), st.integers(1, 200))
def test_every_row_is_in_one_batch_that_fits(specifications, budget):
    rows = [Row({name: 0}, shape=tuple(shape)) for name, *shape in specifications]
    batches = list(batch_by_tokens(rows, budget))
    assert sorted(index for batch in batches for index in batch) == list(range(len(rows)))
    for batch in batches:
        assert len(batch) == 1 or len(batch) * np.max([rows[index].shape for index in batch], 0).prod() <= budget
        assert len({tuple(rows[index].inputs) for index in batch}) == 1


def test_short_rows_are_not_padded_to_a_long_one_just_because_they_fit():
    rows = [Row({}, shape=(length,)) for length in (20, 200, 21, 22, 23)]
    assert list(batch_by_tokens(rows, 1000)) == [[1], [0, 2, 3, 4]]


def test_every_dimension_is_padded():
    stacked = pad_and_stack([np.array([[1, 2]], dtype=np.int8), np.array([[3], [4]], dtype=np.int8)], -100)
    assert stacked.tolist() == [[[1, 2], [-100, -100]], [[3, -100], [4, -100]]]
