"""A `Trainer` that takes dialogs."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, Trainer, TrainingArguments, set_seed
from transformers.trainer_utils import TrainOutput

from ..data.dialogs import Items, as_dialogs
from ..models.batching import default_batch_tokens
from ..models.configuration_base import Calibration
from ..models.decoding import Ranking
from ..models.dialog import Answer, Dialog
from ..models.errors import InputError
from ..models.processing_base import DialogProcessor
from ..models.reader import Reader
from .calibration import fit_calibration
from .collator import SplitBatch, TokenBudgetCollator
from .evaluation import flat_scores, read_across_processes


class RcrcTrainer(Trainer):
    """Trains either model on lists of `Dialog`s, or on a `Dataset` in a schema that `load_dialogs` knows.

    Each evaluation on `eval_dataset` fits the no-answer threshold and the score, writes them to the model's config,
    and reports the official scores with gold history. When checkpoints are compared, it is by F1.

    Args:
        batch_tokens: The most padded tokens in one forward pass. A batch with more is run in parts, with the same
            gradient. By default 1,024 on a CPU and 16,384 on an accelerator.
        encoder_learning_rate: A rate of its own for the encoder's weights.
        adamax: Use Adamax, as FlowQA does, in place of `args.optim`.
        **kwargs: Passed to `Trainer`.
    """

    def __init__(
        self,
        model: PreTrainedModel,
        args: TrainingArguments | None = None,
        *,
        processing_class: DialogProcessor,
        train_dataset: Items | None = None,
        eval_dataset: Items | None = None,
        batch_tokens: int | None = None,
        encoder_learning_rate: float | None = None,
        adamax: bool = False,
        **kwargs: Any,
    ) -> None:
        args = args or TrainingArguments()
        if args.metric_for_best_model == "loss" and args.load_best_model_at_end:  # the default that Trainer fills in
            args.metric_for_best_model, args.greater_is_better = "f1", True
        eval_dialogs = None if eval_dataset is None else as_dialogs(eval_dataset)
        rows = None
        if train_dataset is None:
            processing_class.attach(model)
        else:
            dialogs = as_dialogs(train_dataset)
            set_seed(args.seed)
            processing_class.prepare(model, dialogs)
            rows = processing_class.training_rows(dialogs)
        self.encoder_learning_rate = encoder_learning_rate
        if adamax:
            kwargs["optimizer_cls_and_kwargs"] = torch.optim.Adamax, {"lr": args.learning_rate}
        collator = TokenBudgetCollator(processing_class.collate, batch_tokens or default_batch_tokens(args.device))
        super().__init__(
            model,
            args,
            data_collator=collator,
            train_dataset=rows,
            eval_dataset=eval_dialogs,
            processing_class=processing_class,
            **kwargs,
        )

    def train(self, *args: Any, **kwargs: Any) -> TrainOutput:
        """Train, and end with the calibration that belongs to the weights that are kept."""
        output = super().train(*args, **kwargs)
        if self.eval_dataset is not None:
            self.model.config.update({name: self.kept_scores()[name] for name in Calibration._fields})
        return output

    def kept_scores(self) -> dict[str, float]:
        """The dev scores and the calibration of the weights that training ended with."""
        state = self.state
        best_loaded = self.args.load_best_model_at_end and state.best_model_checkpoint
        step = state.best_global_step if best_loaded else state.global_step
        logged = [entry for entry in state.log_history if entry["step"] == step and "eval_unknown_threshold" in entry]
        metrics = logged[-1] if logged else self.evaluate()
        return {name.removeprefix("eval_"): value for name, value in metrics.items() if name.startswith("eval_")}

    def create_optimizer(self, *args: Any, **kwargs: Any) -> torch.optim.Optimizer:
        fresh = self.optimizer is None
        optimizer = super().create_optimizer(*args, **kwargs)
        if fresh and self.encoder_learning_rate is not None:
            encoder = set(self.model.encoder.parameters())
            for group in list(optimizer.param_groups):
                moved = [weight for weight in group["params"] if weight in encoder]
                group["params"] = [weight for weight in group["params"] if weight not in encoder]
                optimizer.add_param_group({**group, "params": moved, "lr": self.encoder_learning_rate})
        return optimizer

    def get_batch_samples(
        self, epoch_iterator: Iterator[SplitBatch], num_batches: int, device: torch.device
    ) -> tuple[list[SplitBatch], int]:
        """Count the loss terms of a whole update, since a mean of means would overweight small batches."""
        batches, _ = super().get_batch_samples(epoch_iterator, num_batches, device)
        items = torch.tensor(sum(batch["items"] for batch in batches), device=device)
        return batches, int(self.accelerator.reduce(items) if self.args.average_tokens_across_devices else items)

    def training_step(self, model: nn.Module, inputs: SplitBatch, num_items_in_batch: int | None = None) -> Tensor:
        loss = torch.zeros((), device=self.args.device)
        for part in inputs["parts"]:
            # Processes may have different numbers of parts, so only the last one exchanges gradients.
            with nullcontext() if part is inputs["parts"][-1] else self.accelerator.no_sync(model):
                loss += super().training_step(model, part, num_items_in_batch or inputs["items"])
        if not loss.isfinite():
            raise InputError(
                f"The loss is {loss.item()} in batch {self.state.global_step + 1}. Lower the learning rate."
            )
        return loss

    def evaluate(
        self, eval_dataset: Items | None = None, ignore_keys: None = None, metric_key_prefix: str = "eval"
    ) -> dict[str, float]:
        """Score with gold history. Dialogs that are passed here are only scored: nothing is fitted to them."""
        if eval_dataset is None and self.eval_dataset is None:
            raise InputError("There is nothing to evaluate on. Give the trainer an eval_dataset.")
        started = time.perf_counter()
        dialogs = self.eval_dataset if eval_dataset is None else as_dialogs(eval_dataset)
        rankings, loss = self._rank(dialogs)
        calibration = fit_calibration(dialogs, rankings)._asdict() if eval_dataset is None else {}
        self.model.config.update(calibration)
        scores = flat_scores(dialogs, self._reader().answer_rankings(rankings))
        scores |= {"loss": loss, **calibration, "runtime": time.perf_counter() - started}

        metrics = {f"{metric_key_prefix}_{name}": value for name, value in scores.items()}
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def predict(self, test_dataset: Items, **options: Any) -> list[list[Answer]]:
        """Answer every turn of every dialog. `history` is "gold", "predicted" or "none"."""
        reader = self._reader()
        return read_across_processes(as_dialogs(test_dataset), lambda share: reader.answer_dialogs(share, **options))

    def _reader(self) -> Reader:
        return Reader.for_model(self.model.eval(), self.processing_class)

    def _rank(self, dialogs: Sequence[Dialog]) -> tuple[list[list[Ranking]], float]:
        """Every turn's ranking, and the mean loss of a turn, from one pass."""
        reader = self._reader()
        forward, total = reader.forward, torch.zeros((), device=self.args.device)

        def forward_and_add_loss(batch: dict[str, Tensor]) -> Mapping[str, Tensor]:
            outputs = forward({**batch, "num_items_in_batch": torch.tensor(1)})
            total.add_(outputs["loss"])
            return outputs

        reader.forward = forward_and_add_loss
        rankings = read_across_processes(dialogs, lambda share: reader.rank_dialogs(share, labelled=True))
        return rankings, self.accelerator.reduce(total).item() / sum(len(dialog.turns) for dialog in dialogs)
