"""Rows of model input, and batches of them that are sized by tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

IGNORED = -100


@dataclass(slots=True)
class Row:
    """One row of a batch: a window for the answer-chunk model, a dialog for the flow model.

    Attributes:
        inputs: The model's arguments, without a batch dimension.
        shape: The dimensions that padding stretches. Their product is the row's cost in tokens.
        items: How many terms the row adds to the loss.
        place: Whatever the processor needs to decode the row's output.
    """

    inputs: dict[str, Any]
    shape: tuple[int, ...]
    items: int = 1
    place: Any = None


def default_batch_tokens(device: torch.device) -> int:
    """A CPU is saturated by a small batch, after which a larger one only adds padding."""
    return 1024 if device.type == "cpu" else 16384


def batch_by_tokens(rows: Sequence[Row], budget: int) -> Iterator[list[int]]:
    """Group the indices of rows of similar shape, so that a padded batch is within `budget` or is a single row."""
    batch: list[int] = []
    padded = np.zeros(1, dtype=int)
    for index, row in sorted(enumerate(rows), key=lambda pair: (list(pair[1].inputs), pair[1].shape), reverse=True):
        padded = np.maximum(padded, row.shape)
        if batch and ((len(batch) + 1) * padded.prod() > budget or row.inputs.keys() != rows[batch[0]].inputs.keys()):
            yield batch
            batch, padded = [], np.array(row.shape)
        batch.append(index)
    if batch:
        yield batch


def to_device(inputs: Any, device: torch.device) -> Any:
    """Move a tensor, or a nested dict of tensors."""
    if isinstance(inputs, dict):
        return {name: to_device(value, device) for name, value in inputs.items()}
    return inputs.to(device)


def pad_and_stack(values: Sequence[Any], filler: int) -> Tensor:
    """Stack arrays after padding the end of every dimension. Whole numbers become `torch.long`."""
    tensors = [torch.as_tensor(value) for value in values]
    if len(tensors) == 1 and tensors[0].is_floating_point():
        return tensors[0][None]  # a conversation's cached state is large, and need not be copied
    shape = [max(sizes) for sizes in zip(*(tensor.shape for tensor in tensors), strict=True)]
    dtype = tensors[0].dtype if tensors[0].is_floating_point() else torch.long
    stacked = tensors[0].new_full((len(tensors), *shape), filler, dtype=dtype)
    for index, tensor in enumerate(tensors):
        stacked[(index, *map(slice, tensor.shape))] = tensor
    return stacked
