"""A `Trainer` that takes dialogs."""

import math
import random
import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel, TrainerControl, TrainingArguments, set_seed
from transformers.trainer import TRAINING_ARGS_NAME
from transformers.trainer_utils import HubStrategy, TrainOutput

from ..data.dialogs import Items, as_dialogs
from ..hub.publishing import publish
from ..models.batching import Row
from ..models.configuration_base import Calibration
from ..models.decoding import Ranking
from ..models.dialog import Answer, Dialog
from ..models.errors import InputError
from ..models.processing_base import PREPARED_FIELDS, DialogProcessor
from ..models.reader import Reader
from .calibration import fit_calibration
from .evaluation import flat_scores, read_across_processes
from .record import record_stage, training_settings
from .row_trainer import RowTrainer


class RcrcTrainer(RowTrainer):
    """Trains either model on lists of `Dialog`s, or on a `Dataset` in a schema that `load_dialogs` knows.

    Each evaluation on `eval_dataset` fits the no-answer threshold and the score, writes them to the model's config,
    and reports the official scores with gold history. When checkpoints are compared, it is by F1.

    Args:
        own_history: The share of training dialogs whose history is what the model answers before training, mistakes
            and all, as in a live chat. The labels stay.
        **kwargs: Those of `RowTrainer` and `Trainer`.
    """

    control: TrainerControl

    def __init__(
        self,
        model: PreTrainedModel,
        args: TrainingArguments | None = None,
        *,
        processing_class: DialogProcessor,
        train_dataset: Items | None = None,
        eval_dataset: Items | None = None,
        own_history: float = 0.0,
        **kwargs: Any,
    ) -> None:
        if not 0 <= own_history <= 1:
            raise InputError(f"own_history is {own_history!r}, but must be from 0 to 1.")
        if own_history and not model.config.conversational:
            raise InputError("own_history needs a model that was trained on dialogs. Train without it first.")
        args = args or TrainingArguments()
        if args.metric_for_best_model == "loss" and args.load_best_model_at_end:  # the default that Trainer fills in
            args.metric_for_best_model, args.greater_is_better = "f1", True
        args.hub_strategy = HubStrategy.END  # the other strategies upload pickles and local paths
        args.hub_private_repo = args.hub_private_repo is not False
        eval_dialogs = None if eval_dataset is None else as_dialogs(eval_dataset)
        self.own_history, self._dialogs = own_history, [] if train_dataset is None else as_dialogs(train_dataset)
        rows, self.training_turns = None, sum(len(dialog.turns) for dialog in self._dialogs)
        processing_class.attach(model)
        as_loaded = {name: getattr(model.config, name) for name in PREPARED_FIELDS}
        if train_dataset is not None:
            set_seed(args.seed)
            processing_class.prepare(model, self._dialogs)
            rows = processing_class.training_rows(self._dialogs)
        if eval_dialogs:
            processing_class.training_rows(eval_dialogs)  # what cannot be read is refused now, not after an epoch
        # Until training starts, the model answers as it did.
        self._prepared = {name: getattr(model.config, name) for name in PREPARED_FIELDS}
        model.config.update(as_loaded)
        super().__init__(
            model, args, processing_class=processing_class, train_dataset=rows, eval_dataset=eval_dialogs, **kwargs
        )

    def train(self, *args: Any, **kwargs: Any) -> TrainOutput:
        """Train, and end with the calibration that belongs to the weights that are kept."""
        if self.own_history:
            self.train_dataset = self._rows_with_own_history()
        self.model.config.update(self._prepared)
        output = super().train(*args, **kwargs)
        scores = {} if self.eval_dataset is None else self.kept_scores()
        self.model.config.update({name: scores[name] for name in Calibration._fields if scores})
        scores.pop("runtime", None)
        record_stage(self.model, training_turns=self.training_turns, settings=training_settings(self), scores=scores)
        return output

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        super().save_model(output_dir, _internal_call)
        if self.args.should_save:  # a pickle with local paths, which not even resuming reads
            Path(output_dir or self.args.output_dir, TRAINING_ARGS_NAME).unlink(missing_ok=True)

    def push_to_hub(self, commit_message: str = "End of training", **options: Any) -> Any:
        """Upload a complete repository to `args.hub_model_id`: private, unless `hub_private_repo` is false."""
        if not self.is_world_process_zero():
            return None
        repo_id = self.args.hub_model_id or Path(self.args.output_dir).absolute().name
        defaults = {
            "private": self.args.hub_private_repo,
            "token": self.args.hub_token,
            "revision": self.args.hub_revision,
        }
        return publish(self.model, self.processing_class, repo_id, commit_message=commit_message, **defaults | options)

    def kept_scores(self) -> dict[str, float]:
        """The dev scores and the calibration of the weights that training ended with."""
        state = self.state
        best_loaded = self.args.load_best_model_at_end and state.best_model_checkpoint
        step = state.best_global_step if best_loaded else state.global_step
        logged = [entry for entry in state.log_history if entry["step"] == step and "eval_unknown_threshold" in entry]
        metrics = logged[-1] if logged else self.evaluate()
        return {name.removeprefix("eval_"): value for name, value in metrics.items() if name.startswith("eval_")}

    def evaluate(
        self, eval_dataset: Items | None = None, ignore_keys: None = None, metric_key_prefix: str = "eval"
    ) -> dict[str, float]:
        """Score with gold history. Dialogs that are passed here are only scored: nothing is fitted to them."""
        if eval_dataset is None and self.eval_dataset is None:
            raise InputError("There is nothing to evaluate on. Give the trainer an eval_dataset.")
        started = time.perf_counter()
        dialogs = self.eval_dataset if eval_dataset is None else as_dialogs(eval_dataset)
        reader = self._reader()
        rankings, loss = self._rank(reader, dialogs)
        calibration = fit_calibration(dialogs, rankings)._asdict() if eval_dataset is None else {}
        self.model.config.update(calibration)
        scores = flat_scores(dialogs, reader.answer_rankings(rankings))
        scores |= {"loss": loss, **calibration, "runtime": time.perf_counter() - started}

        metrics = {f"{metric_key_prefix}_{name}": value for name, value in scores.items()}
        self.log(dict(metrics))  # logging adds the epoch
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def predict(self, test_dataset: Items, **options: Any) -> list[list[Answer]]:
        """Answer every turn of every dialog. `history` is "gold", "predicted" or "none"."""
        reader = self._reader()
        return read_across_processes(as_dialogs(test_dataset), lambda share: reader.answer_dialogs(share, **options))

    def _rows_with_own_history(self) -> list[Row]:
        """The model answers with its starting weights, so a resumed run has the same rows."""
        dialogs = random.Random(self.args.seed).sample(self._dialogs, len(self._dialogs))
        answers = self.predict(dialogs[: math.ceil(self.own_history * len(dialogs))], history="predicted")
        self.model.config.update(self._prepared)
        return self.processing_class.training_rows(dialogs, answers)

    def _reader(self) -> Reader:
        # accelerate wraps the instance's `forward` in autocast. The class's gives the answers that users will get.
        return Reader.for_model(self.model.eval(), self.processing_class, partial(type(self.model).forward, self.model))

    def _rank(self, reader: Reader, dialogs: Sequence[Dialog]) -> tuple[list[list[Ranking]], float]:
        """Every turn's ranking, and the mean loss of a turn, from one pass."""
        forward, total = reader.forward, torch.zeros((), device=self.args.device)

        def forward_and_add_loss(batch: dict[str, Tensor]) -> Mapping[str, Tensor]:
            outputs = forward({**batch, "num_items_in_batch": torch.tensor(1)})
            total.add_(outputs["loss"])
            return outputs

        reader.forward = forward_and_add_loss
        rankings = read_across_processes(dialogs, lambda share: reader.rank_dialogs(share, labelled=True))
        return rankings, self.accelerator.reduce(total).item() / sum(len(dialog.turns) for dialog in dialogs)
