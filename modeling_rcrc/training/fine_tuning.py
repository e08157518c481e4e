"""From files of dialogs to a finished model: what `rcrc train` does."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from transformers import set_seed

from ..data.dialogs import load_dialogs
from ..models.configuration_base import stored_config
from ..models.dialog import Dialog
from ..models.errors import InputError
from ..models.modeling_answer_chunk import BertForAnswerChunkDetection
from ..models.modeling_base import DialogModel
from ..models.modeling_flow import SlidingBertFlowQA
from ..models.pipeline import processor_class
from .presets import PRESETS, Architecture, Preset, find_preset
from .run_folder import RunFolder
from .settings import Settings, split_settings, training_arguments
from .trainer import RcrcTrainer

MODELS: dict[Architecture, type[DialogModel]] = {"chunk": BertForAnswerChunkDetection, "flow": SlidingBertFlowQA}


def fine_tune(
    *,
    train: Sequence[str],
    output: Path,
    dev: Sequence[str] = (),
    first: Sequence[str] = (),
    model: str | None = None,
    arch: Architecture | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, float]:
    """Train a model into `output`, resuming if the same run was interrupted there. Return its dev scores.

    Args:
        train, dev: Files or data set names, as `load_dialogs` takes them. Formats can be mixed.
        first: Dialogs for a stage of training before `train`, such as CoQA's.
        settings: As in a `Preset`, whose own they override.
    """
    recipe = _choose_preset(preset, arch, model)
    model_class, start, given = MODELS[recipe.arch], model or recipe.model, settings or {}
    last_stage = split_settings({**recipe.settings, **given}, model_class.config_class)
    first_stage = split_settings({**recipe.settings, **recipe.first_settings, **given}, model_class.config_class)
    folder = RunFolder(output)
    folder.check_free()
    dialogs = {"first": _load(first or recipe.first), "train": _load(train), "dev": _load(dev)}

    with training_arguments(folder.work, last_stage.arguments, evaluating=bool(dev)).main_process_first():
        folder.claim({"model": start, "arch": recipe.arch, **recipe.settings, **given}, dialogs)
    if dialogs["first"]:
        earlier = RunFolder(folder.work / "first")
        if not earlier.finished:
            _run_stage(earlier, model_class, start, first_stage, dialogs["first"], [])
        start = str(earlier.output)
    return _run_stage(folder, model_class, start, last_stage, dialogs["train"], dialogs["dev"])


def _run_stage(
    folder: RunFolder,
    model_class: type[DialogModel],
    start: str,
    settings: Settings,
    train: list[Dialog],
    dev: list[Dialog],
) -> dict[str, float]:
    args = training_arguments(folder.work, settings.arguments, evaluating=bool(dev))
    set_seed(args.seed)  # before the new heads are drawn
    model = model_class.from_pretrained(start, **settings.config)
    processor = processor_class(model).from_pretrained(start)
    trainer = RcrcTrainer(
        model, args, processing_class=processor, train_dataset=train, eval_dataset=dev or None, **settings.trainer
    )
    trainer.train(resume_from_checkpoint=folder.last_checkpoint())
    scores = trainer.kept_scores() if dev else {}
    folder.finish(trainer, model)
    return scores


def _choose_preset(name: str | None, arch: Architecture | None, model: str | None) -> Preset:
    preset = find_preset(name or arch or _architecture_of(model), PRESETS)
    if arch not in (None, preset.arch):
        raise InputError(f"The preset {name!r} is for the {preset.arch} architecture, not {arch}.")
    return preset


def _architecture_of(model: str | None) -> Architecture:
    """A checkpoint of this package goes on as what it is, rather than lose all but its encoder."""
    model_type = stored_config(model)["model_type"] if model else None
    return next((arch for arch, known in MODELS.items() if known.config_class.model_type == model_type), "chunk")


def _load(sources: Sequence[str]) -> list[Dialog]:
    return [dialog for source in sources for dialog in load_dialogs(source)]
