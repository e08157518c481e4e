"""From files of dialogs to a finished model: what `rcrc train` does."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from accelerate import PartialState
from transformers import set_seed

from ..data.dialogs import load_dialogs
from ..models.dialog import Dialog
from ..models.errors import InputError
from ..models.modeling_answer_chunk import BertForAnswerChunkDetection
from ..models.modeling_base import DialogModel
from ..models.pipeline import processor_class
from .presets import PRESETS, Architecture, Preset
from .run_folder import RunFolder
from .settings import split_settings, training_arguments
from .trainer import RcrcTrainer

MODELS: dict[Architecture, type[DialogModel]] = {"chunk": BertForAnswerChunkDetection}


def fine_tune(
    *,
    train: Sequence[str],
    output: Path,
    dev: Sequence[str] = (),
    first: Sequence[str] = (),
    model: str | None = None,
    arch: Architecture | None = None,
    preset: str | None = None,
    batch_tokens: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, float]:
    """Train a model into `output`, resuming if the same run was interrupted there. Return its dev scores.

    Args:
        train, dev: Files or data set names, as `load_dialogs` takes them. Formats can be mixed.
        first: Dialogs for a stage of training before `train`, such as CoQA's.
        settings: Fields of the model's config and of `TrainingArguments`, which override the preset's.
    """
    recipe = _choose_preset(preset, arch)
    model_class, start = MODELS[recipe.arch], model or recipe.model
    settings = {**recipe.config, **recipe.arguments, **(settings or {})}
    config, arguments = split_settings(settings, model_class.config_class)
    final = RunFolder(output)
    final.check_free()
    dialogs = {"first": _load(first or recipe.first), "train": _load(train), "dev": _load(dev)}

    def run_stage(folder: RunFolder, start: str, train: list[Dialog], dev: list[Dialog]) -> dict[str, float]:
        args = training_arguments(folder.work, arguments, evaluating=bool(dev))
        set_seed(args.seed)  # before the new heads are drawn
        network = model_class.from_pretrained(start, **config)
        trainer = RcrcTrainer(
            network,
            args,
            processing_class=processor_class(network).from_pretrained(start),
            train_dataset=train,
            eval_dataset=dev or None,
            batch_tokens=batch_tokens,
        )
        trainer.train(resume_from_checkpoint=folder.last_checkpoint())
        scores = trainer.kept_scores() if dev else {}
        folder.finish(trainer)
        return scores

    training_arguments(final.work, arguments, evaluating=bool(dev))  # checks them, and joins the other processes
    with PartialState().main_process_first():
        digests = {name: hashlib.sha256(ascii(value).encode()).hexdigest() for name, value in dialogs.items()}
        final.claim({"model": start, "arch": recipe.arch, **digests, **settings})
    if dialogs["first"]:
        earlier = RunFolder(final.work / "first")
        if not earlier.finished:
            run_stage(earlier, start, dialogs["first"], [])
        start = str(earlier.output)
    return run_stage(final, start, dialogs["train"], dialogs["dev"])


def _choose_preset(name: str | None, arch: Architecture | None) -> Preset:
    name = name or arch or "chunk"
    if name not in PRESETS:
        raise InputError(f"There is no preset {name!r}. Choose from: {', '.join(PRESETS)}.")
    if arch not in (None, PRESETS[name].arch):
        raise InputError(f"The preset {name!r} is for the {PRESETS[name].arch} architecture, not {arch}.")
    return PRESETS[name]


def _load(sources: Sequence[str]) -> list[Dialog]:
    return [dialog for source in sources for dialog in load_dialogs(source)]
