"""The settings that both models share."""

import os
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from transformers import AutoConfig, PreTrainedConfig

from .errors import InputError

FORMAT_VERSION = 1

_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder", "token")
_DEFAULT_WINDOW = 384
# These encoders number positions from the padding id + 1, so they read fewer tokens than their table has rows.
_POSITIONS_AFTER_PADDING = {"camembert", "data2vec-text", "longformer", "mpnet", "roberta", "xlm-roberta"}


def hub_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a loader's options that say where to look."""
    return {name: value for name, value in options.items() if name in _HUB_OPTIONS}


def stored_config(source: str | os.PathLike[str], options: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The config.json of a folder or a Hub repository."""
    try:
        stored, _ = PreTrainedConfig.get_config_dict(source, **hub_options(options or {}))
    except OSError as error:
        if Path(source).exists():
            raise
        raise OSError(f"{source} is not a folder, and could not be read from the Hub: {error}") from error
    if "model_type" not in stored:
        raise InputError(f"{source} holds no model: it has no config.json with a model_type.")
    return stored


def reads_segments(encoder_config: PreTrainedConfig) -> bool:
    """Whether an encoder takes `token_type_ids` that tell the question from the document."""
    return getattr(encoder_config, "type_vocab_size", 1) > 1


class Calibration(NamedTuple):
    """The fields of a config that are fitted on dev data, with the values that change nothing."""

    unknown_threshold: float = 0.0
    score_scale: float = 1.0
    score_shift: float = 0.0


class DialogModelConfig(PreTrainedConfig):
    """An encoder's config, plus how its model reads a document and decides on an answer.

    Args:
        encoder_config: The config of the encoder.
        window: The most tokens that the encoder reads at once. By default 384, or fewer if the encoder needs that.
        max_answer_words: The longest quote. A punctuation mark counts as a word.
        expected_f1: Quote the span with the highest expected F1, not the likeliest one. It suits long answers, whose
            edges are uncertain.
        conversational: Whether the model was trained with history. Set by training; until then the model is given
            the question alone, as a SQuAD checkpoint expects.
        predicts_yes_no: Whether the head for CoQA's "yes" and "no" was trained. Set by training.
        predicts_acts: Whether the heads for QuAC's dialog acts were trained. Set by training.
        unknown_threshold: The log-odds over "unknown" that an answer must exceed. Fitted on dev data.
        score_scale, score_shift: Turn the model's log-odds for an answer into those of its being right. Fitted too.
        training_stages: The base model, data, settings and dev scores of each stage of training, for the model card.
        format_version: The layout of the checkpoint.
    """

    sub_configs: ClassVar = {"encoder_config": AutoConfig}
    # The field whose default is a share of the window.
    scales_with_window: ClassVar[str]
    # The fields that trained weights depend on, which a preset therefore sets for a new model only.
    fixed_by_weights: ClassVar[tuple[str, ...]] = ()

    encoder_config: Any = None
    window: Any = None
    max_answer_words: int = 35
    expected_f1: bool = False
    conversational: bool = False
    predicts_yes_no: bool = False
    predicts_acts: bool = False
    unknown_threshold: float = 0.0
    score_scale: float = 1.0
    score_shift: float = 0.0
    training_stages: list[dict[str, Any]] | None = None
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if not isinstance(self.encoder_config, PreTrainedConfig):
            self.encoder_config = AutoConfig.for_model(**(self.encoder_config or {"model_type": "bert"}))
        self.fill_defaults()
        self.check_settings()
        super().__post_init__(**kwargs)

    @classmethod
    def setting_names(cls) -> set[str]:
        """The fields that this package adds to those of every config."""
        return {field.name for field in fields(cls)} - {field.name for field in fields(PreTrainedConfig)}

    @property
    def longest_window(self) -> int:
        encoder = self.encoder_config
        skipped = encoder.pad_token_id + 1 if encoder.model_type in _POSITIONS_AFTER_PADDING else 0
        return getattr(encoder, "max_position_embeddings", 512) - skipped

    def fill_defaults(self) -> None:
        """Set the fields whose defaults depend on others."""
        if self.window is None:
            self.window = min(_DEFAULT_WINDOW, self.longest_window)
        self.check_range("window", 8, self.longest_window)  # other defaults are computed from it

    def check_settings(self) -> None:
        """Raise `InputError` for a setting that cannot work."""
        if self.format_version > FORMAT_VERSION:
            raise InputError(
                f"The checkpoint has format {self.format_version}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade modeling_rcrc."
            )
        self.check_range("window", 8, self.longest_window)
        self.check_range("max_answer_words", 1)

    def to_dict(self) -> dict[str, Any]:
        settings = super().to_dict()
        settings["encoder_config"].pop("_name_or_path", None)  # often a local path, which a checkpoint must not leak
        return settings

    def check_range(self, name: str, least: int, most: int | None = None) -> None:
        value = getattr(self, name)
        if not isinstance(value, int) or value < least or (most is not None and value > most):
            bounds = f"of at least {least}" if most is None else f"from {least} to {most}"
            raise InputError(f"{name} is {value!r}, but must be a whole number {bounds}.")
