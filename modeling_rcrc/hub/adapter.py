"""A model kept as its difference from a base on the Hub: small enough for the package to carry its default.

The folder is a peft LoRA adapter, plus the weights and the settings that such an adapter has no place for.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import PreTrainedModel

from ..models.errors import InputError
from ..models.modeling_answer_chunk import BertForAnswerChunkDetection
from ..models.processing_answer_chunk import AnswerChunkProcessor

DEFAULT_MODEL = str(Path(__file__).with_name("default_adapter"))

_UPDATES = "adapter_model.safetensors"
_HEADS = "heads.safetensors"
_SETTINGS = "reader.json"
_MARKERS = "marker_embeddings"
_PEFT_PREFIX = "base_model.model."
_BASE_FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")


def is_adapter(source: str | os.PathLike[str]) -> bool:
    return Path(source, _SETTINGS).is_file()


@torch.no_grad()
def load_adapter(
    folder: str | os.PathLike[str], **hub_options: Any
) -> tuple[BertForAnswerChunkDetection, AnswerChunkProcessor]:
    """Load the base, check that it is the one that was trained on, and merge the adapter into it."""
    stored = json.loads(Path(folder, _SETTINGS).read_bytes())
    base = stored["base_model"]
    # The checksum vouches for a cached copy, which spares a dozen requests to the Hub.
    source = base if hub_options else _cached_copy(base) or base
    model = BertForAnswerChunkDetection.from_pretrained(source, **stored["settings"], **hub_options)
    if _digest(model) != stored["base_sha256"]:
        raise InputError(
            f"The weights of {base} are not those that the adapter was trained on, so its answers would be wrong. "
            "Delete any altered copy, or upgrade modeling_rcrc."
        )
    processor = AnswerChunkProcessor.from_pretrained(source, **hub_options)
    processor.attach(model)
    processor.add_markers(model)

    # Importing peft to merge would take longer than all the rest.
    updates = load_file(Path(folder, _UPDATES))
    for name in (key.removesuffix(".lora_A.weight") for key in updates if key.endswith(".lora_A.weight")):
        weight = model.encoder.get_parameter(f"{name.removeprefix(_PEFT_PREFIX)}.weight")
        weight.addmm_(updates[f"{name}.lora_B.weight"].float(), updates[f"{name}.lora_A.weight"].float())
    heads = load_file(Path(folder, _HEADS))
    for name, weight in _heads(model, processor).items():
        weight.copy_(heads[name])
    return model, processor


@torch.no_grad()
def extract_adapter(trained: Path, folder: Path, *, base: str, rank: int) -> None:
    """Write a model that was trained from `base` with updates of this `rank` as an adapter, in half precision."""
    from peft import LoraConfig

    model, original = (BertForAnswerChunkDetection.from_pretrained(source) for source in (trained, base))
    updates, targets = {}, []
    for name, weight in model.encoder.base_model.named_parameters(prefix=model.encoder.base_model_prefix):
        before = original.encoder.get_parameter(name)
        if not (change := weight[: len(before)] - before).any():
            continue
        module = name.removesuffix(".weight")
        if not isinstance(model.encoder.get_submodule(name.rpartition(".")[0]), torch.nn.Linear) or module == name:
            raise InputError(f"{name} has changed, which an adapter cannot hold. Train with --lora.")
        left, values, right = torch.linalg.svd(change, full_matrices=False)
        if values[rank:].norm() > 1e-2 * values.norm():
            raise InputError(f"The change to {name} has a rank above {rank}. Train with --lora.")
        scale = values[:rank].sqrt()
        updates[f"{_PEFT_PREFIX}{module}.lora_A.weight"] = (scale[:, None] * right[:rank]).half().contiguous()
        updates[f"{_PEFT_PREFIX}{module}.lora_B.weight"] = (left[:, :rank] * scale).half().contiguous()
        targets.append(module)

    lora = LoraConfig(r=rank, lora_alpha=rank, target_modules=targets, base_model_name_or_path=base)
    lora.save_pretrained(folder)
    save_file(updates, folder / _UPDATES)
    save_file(_heads(model, AnswerChunkProcessor.from_pretrained(trained)), folder / _HEADS)
    settings = {name: getattr(model.config, name) for name in sorted(model.config.setting_names() - {"encoder_config"})}
    stored = {"base_model": base, "base_sha256": _digest(original), "settings": settings}
    (folder / _SETTINGS).write_text(json.dumps(stored, indent=2) + "\n", encoding="utf-8")


@contextmanager
def as_checkpoint(source: str) -> Iterator[str]:
    """Yield something that `from_pretrained` takes: for an adapter, a temporary folder with the merged model."""
    if not is_adapter(source):
        yield source
        return
    with TemporaryDirectory() as folder:
        for part in load_adapter(source):
            part.save_pretrained(folder)
        yield folder


def _cached_copy(base: str) -> Path | None:
    """The folder in the Hub's cache that holds all of `base`, if there is one."""
    found = [None if Path(base).exists() else try_to_load_from_cache(base, file) for file in _BASE_FILES]
    return Path(str(found[0])).parent if all(isinstance(path, str) for path in found) else None


def _heads(model: PreTrainedModel, processor: AnswerChunkProcessor) -> dict[str, Tensor]:
    """The weights that the base's body lacks. They share the model's memory."""
    body = set(model.encoder.base_model.parameters())
    heads = {name: weight.data for name, weight in model.named_parameters() if weight not in body}
    embeddings = model.get_input_embeddings().weight.data
    return heads | {f"{_MARKERS}.{marker}": embeddings[row] for marker, row in processor.marker_ids().items()}


def _digest(model: PreTrainedModel) -> str:
    digest = hashlib.sha256()
    for _, weight in sorted(model.encoder.base_model.named_parameters()):
        digest.update(weight.detach().contiguous().numpy())
    return digest.hexdigest()
