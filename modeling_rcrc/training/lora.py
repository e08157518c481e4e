"""Train low-rank updates to the encoder in place of its weights."""

from collections.abc import Iterator
from contextlib import contextmanager

from peft import LoraConfig, LoraModel
from torch import nn
from transformers import PreTrainedModel

_RANK = 16
# Updates that start at zero need about ten times the rate of full fine-tuning.
LORA_LEARNING_RATE = 5e-4


@contextmanager
def low_rank_updates(model: PreTrainedModel) -> Iterator[None]:
    """Inside the block, only updates to the encoder's linear layers and the heads train. Then they are merged in."""
    body = model.encoder.base_model
    targets = [name for name, part in body.named_modules() if isinstance(part, nn.Linear) and "pooler" not in name]
    tuner = LoraModel(body, LoraConfig(r=_RANK, lora_alpha=2 * _RANK, target_modules=targets), "default")
    yield
    tuner.merge_and_unload()
