"""Dropout for a CPU, where torch draws its masks one number at a time and that can take half of a training step."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_LEVELS = 2**16


class BulkDropout(TorchFunctionMode):
    """Inside the block, dropout cuts its masks from raw random bits. torch's seed still decides them."""

    def __torch_function__(self, func: Callable, types: Any, args: tuple = (), kwargs: Any = None) -> Any:
        return (_dropout if func is functional.dropout else func)(*args, **kwargs or {})


def _dropout(values: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    if inplace or not training or not 0 < p < 1:
        return functional.dropout(values, p, training, inplace)
    generator = np.random.SFC64(int(torch.randint(2**62, ())))
    draws = generator.random_raw(values.numel() // 4 + 1).view(np.uint16)[: values.numel()]
    kept = (draws >= round(p * _LEVELS)).view(np.uint8)  # which converts faster than bool
    return values * torch.from_numpy(kept).view(values.shape).to(values.dtype).mul_(1 / (1 - p))
