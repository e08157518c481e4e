"""Named recipes: the project's defaults, and the settings of the papers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Architecture = Literal["chunk"]


@dataclass(frozen=True)
class Preset:
    """
    Attributes:
        model: The checkpoint to start from when none is named.
        config: Fields of the model's config.
        arguments: Fields of `TrainingArguments`.
        first: Dialogs to train on, with the same settings, before the run's own.
    """

    arch: Architecture
    model: str
    config: Mapping[str, Any] = field(default_factory=dict)
    arguments: Mapping[str, Any] = field(default_factory=dict)
    first: tuple[str, ...] = ()


_CHUNK = Preset(
    arch="chunk",
    model="deepset/tinyroberta-squad2",
    arguments={"per_device_train_batch_size": 16, "num_train_epochs": 2, "learning_rate": 4e-5, "warmup_steps": 0.1},
)

# The paper states no learning rate; 3e-5 with warm-up is what BERT's authors used for SQuAD.
_RCRC = Preset(
    arch="chunk",
    model="google-bert/bert-base-uncased",
    config={"window": 256, "marked_turns": 0, "history_turns": None},
    arguments={**_CHUNK.arguments, "num_train_epochs": 6, "learning_rate": 3e-5, "weight_decay": 0.01},
)

# An architecture's name is also that of its default preset.
PRESETS = {
    "chunk": _CHUNK,
    "rcrc": _RCRC,
    "rcrc-coqa-first": replace(_RCRC, first=("coqa:train",)),
}
