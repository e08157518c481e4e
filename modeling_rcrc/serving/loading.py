"""A ready pipeline from a model's name."""

import os
from typing import Any, Literal, get_args

import torch
from transformers import pipeline

from ..models.errors import InputError
from ..models.pipeline import TASK, ConversationalQAPipeline

DEFAULT_MODEL = "deepset/tinyroberta-squad2"

Backend = Literal["torch"]


def load_pipeline(
    model: str | os.PathLike[str] | None = None,
    *,
    backend: Backend = "torch",
    device: str | int | torch.device | None = None,
    **options: Any,
) -> ConversationalQAPipeline:
    """Load a model of this package, or a stock SQuAD checkpoint, as a `conversational-qa` pipeline.

    Args:
        model: A folder or a name on the Hub. By default, `DEFAULT_MODEL`.
        backend: What runs the model.
        device: By default, an accelerator if there is one.
        **options: Passed to `transformers.pipeline`, such as `revision`, `dtype`, `top_k` or `min_score`.
    """
    if backend not in get_args(Backend):
        raise InputError(f"There is no backend {backend!r}. Choose from: {', '.join(get_args(Backend))}.")
    return pipeline(TASK, model=str(model or DEFAULT_MODEL), device=device, **options)
