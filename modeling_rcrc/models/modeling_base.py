"""What both models share: loading an encoder, saving, and the form of a loss."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel

from .batching import IGNORED
from .configuration_base import DialogModelConfig, stored_config
from .errors import InputError
from .pipeline import ReaderPipeline


def summed_cross_entropy(heads: Sequence[Tensor], targets: Sequence[Tensor | None]) -> Tensor:
    """Sum over the heads that have labels, and over their rows. Where a mean over nothing is NaN, a sum is 0."""
    loss = heads[0].new_zeros((), dtype=torch.float32)
    for logits, labels in zip(heads, targets, strict=True):
        if labels is not None:
            logits, labels = logits.flatten(0, -2).float(), labels.flatten()
            loss = loss + nn.functional.cross_entropy(logits, labels, ignore_index=IGNORED, reduction="sum")
    return loss


def mask_logits(logits: Tensor, keep: Tensor) -> Tensor:
    """Finite, so that a softmax over nothing is not NaN."""
    return logits.masked_fill(~keep.bool(), -1e4)


class DialogModel(PreTrainedModel):
    """A model around a transformers encoder, which `from_pretrained` takes from any checkpoint."""

    config_class: ClassVar[type[DialogModelConfig]]
    encoder_class: ClassVar[Any]

    # The encoder that a new model started from, if that was on the Hub: a card must not name a local folder.
    hub_base: str | None = None

    supports_gradient_checkpointing = True
    _auto_class = "AutoModel"  # makes saving copy this file and those that it imports
    # The loss is a sum divided by `num_items_in_batch`, which makes gradient accumulation exact.
    accepts_loss_kwargs = True
    _supports_sdpa = True
    _supports_flash_attn = True

    def __init__(self, config: DialogModelConfig, encoder: PreTrainedModel | None = None) -> None:
        # `from_pretrained` sets its keyword arguments after the config is made.
        config.fill_defaults()
        config.check_settings()
        super().__init__(config)
        self.encoder = self.encoder_class.from_config(config.encoder_config) if encoder is None else encoder
        config.encoder_config = self.encoder.config

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        """Load a checkpoint of this class, or start a new model from the encoder of any other checkpoint.

        Keyword arguments that name fields of the config set them, in both cases. `encoder_config` takes a dict of
        changes to the encoder's own config.
        """
        source = pretrained_model_name_or_path
        stored = stored_config(source, kwargs)
        if stored["model_type"] == cls.config_class.model_type:
            if kwargs.get("window", stored["window"]) != stored["window"]:
                kwargs.setdefault(cls.config_class.scales_with_window, None)
            return super().from_pretrained(source, *args, **kwargs)

        own_fields = cls.config_class.setting_names()
        given = kwargs.pop("config", None)
        settings = {name: getattr(given, name) for name in own_fields if hasattr(given, name)}
        settings["training_stages"] = stored.get("training_stages")
        settings |= {name: kwargs.pop(name) for name in own_fields & kwargs.keys()}
        if isinstance(settings.get("encoder_config"), dict):
            kwargs |= settings["encoder_config"]
        wants_report = kwargs.pop("output_loading_info", False)

        encoder, report = cls._load_encoder(source, nested="encoder_config" in stored, **kwargs)
        settings |= {"encoder_config": encoder.config, "attn_implementation": encoder.config._attn_implementation}
        model = cls.around_encoder(cls.config_class(name_or_path=source, **settings), encoder)
        model.hub_base = None if Path(source).exists() else str(source)
        model = model.to(encoder.device, encoder.dtype).eval()
        return (model, report) if wants_report else model

    @classmethod
    def around_encoder(cls, config: Any, encoder: PreTrainedModel) -> Self:
        """A new model, with a loaded encoder and whatever else `config` names."""
        return cls(config, encoder)

    @classmethod
    def _load_encoder(cls, source: str | os.PathLike[str], *, nested: bool, **kwargs: Any) -> tuple[Any, Any]:
        kwargs.setdefault("dtype", torch.float32)  # half-precision weights would lose training's small updates
        if nested:  # the package's other model
            donor, report = AutoModel.from_pretrained(source, output_loading_info=True, **kwargs)
            encoder = cls.encoder_class.from_config(donor.encoder.config)
            encoder.base_model.load_state_dict(donor.encoder.base_model.state_dict(), strict=False)
            return encoder, report

        encoder, report = cls.encoder_class.from_pretrained(source, output_loading_info=True, num_labels=2, **kwargs)
        prefix = "" if encoder.base_model is encoder else f"{encoder.base_model_prefix}."
        missing = sorted(key for key in report["missing_keys"] if key.startswith(prefix) and "pooler" not in key)
        if missing:
            raise InputError(f"{source} lacks {len(missing)} of its encoder's weights, such as {missing[0]}.")
        return encoder, report

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        """Save weights, config and code, so that the folder also loads where this package is not installed."""
        model_name = _remote_name(type(self))
        auto_classes = dict.fromkeys(("AutoModel", "AutoModelForQuestionAnswering"), model_name)
        self.config.auto_map = {"AutoConfig": _remote_name(self.config_class), **auto_classes}
        # Not under "conversational-qa": a task listed here demands trust_remote_code, even with the package imported.
        pipeline = {"impl": _remote_name(ReaderPipeline), "pt": ["AutoModelForQuestionAnswering"]}
        self.config.custom_pipelines = {"question-answering": pipeline}
        # Trainer resumes without mapping old names such as LayerNorm.gamma, and would skip those weights in silence.
        kwargs.setdefault("save_original_format", False)
        super().save_pretrained(*args, **kwargs)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Embedding) -> None:
        self.encoder.set_input_embeddings(value)


def _remote_name(cls: type) -> str:
    return f"{cls.__module__.rpartition('.')[2]}.{cls.__name__}"
