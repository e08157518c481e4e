"""A random batch, cut into parts that are sized by tokens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypedDict

from torch import Tensor

from ..models.batching import Row, batch_by_tokens


class SplitBatch(TypedDict):
    """`parts` are the model's keyword arguments; `items` is the number of loss terms in all of them."""

    parts: list[dict[str, Tensor]]
    items: int


@dataclass
class TokenBudgetCollator:
    """Sorts a batch by length and pads it in parts of at most `batch_tokens`, whose gradients are then summed.

    The update is that of the whole random batch, with little padding and with memory that one long document
    cannot blow up.
    """

    collate: Callable[[Sequence[Row]], dict[str, Tensor]]
    batch_tokens: int

    def __call__(self, rows: Sequence[Row]) -> SplitBatch:
        parts = [self.collate([rows[index] for index in part]) for part in batch_by_tokens(rows, self.batch_tokens)]
        return SplitBatch(parts=parts, items=sum(row.items for row in rows))
