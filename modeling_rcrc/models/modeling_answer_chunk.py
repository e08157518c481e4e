"""The model of Xu, Liu, Shu and Yu, "Review Conversational Reading Comprehension" (2019)."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers import AutoModelForQuestionAnswering, PreTrainedModel
from transformers.utils import ModelOutput

from .configuration_answer_chunk import AnswerChunkConfig
from .dialog import ANSWERED_KINDS, FOLLOWUP_ACTS, YESNO_ACTS
from .modeling_base import DialogModel, mask_logits, summed_cross_entropy

_CLASSES = (len(ANSWERED_KINDS), len(YESNO_ACTS), len(FOLLOWUP_ACTS))


@dataclass
class AnswerChunkOutput(ModelOutput):
    """
    Attributes:
        loss: Present when `start_positions` and `end_positions` are given.
        start_logits, end_logits: `(windows, tokens)`. The first token stands for unknown.
        kind_logits: `(windows, 3)`, for span, yes and no.
        yesno_logits, followup_logits: `(windows, 3)`, for QuAC's dialog acts.
        last_hidden_state: `(windows, tokens, hidden)`.
    """

    loss: Tensor | None = None
    start_logits: Tensor | None = None
    end_logits: Tensor | None = None
    kind_logits: Tensor | None = None
    yesno_logits: Tensor | None = None
    followup_logits: Tensor | None = None
    last_hidden_state: Tensor | None = None


class BertForAnswerChunkDetection(DialogModel):
    """Two pointers over `[CLS] [Q] q1 [A] a1 ... [Q] qk [SEP] document [SEP]`, on any encoder.

    The encoder is held as its own question-answering class, so a SQuAD checkpoint keeps its span head whatever
    shape that has.

    Example:
        >>> model = BertForAnswerChunkDetection.from_pretrained("deepset/tinyroberta-squad2", window=256)
    """

    config_class = AnswerChunkConfig
    encoder_class = AutoModelForQuestionAnswering

    def __init__(self, config: AnswerChunkConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config, encoder)
        self.classifier = nn.Linear(config.encoder_config.hidden_size, sum(_CLASSES))
        self.post_init()

    @torch.no_grad()
    def start_kind_head(self, counts: Sequence[int]) -> None:
        """Start from how often span, yes and no occur. On a few labels a random head would stay near a third each."""
        self.classifier.weight[: len(counts)] = 0
        self.classifier.bias[: len(counts)] = (torch.tensor(counts) + 0.1).log()

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        start_positions: Tensor | None = None,
        end_positions: Tensor | None = None,
        kind_labels: Tensor | None = None,
        yesno_labels: Tensor | None = None,
        followup_labels: Tensor | None = None,
        num_items_in_batch: Tensor | float | None = None,
    ) -> AnswerChunkOutput:
        """Inputs are `(windows, tokens)` and labels `(windows,)`. The end position is inclusive."""
        segments = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        encoded = self.encoder(input_ids, attention_mask=attention_mask, output_hidden_states=True, **segments)
        hidden, start_logits, end_logits = encoded.hidden_states[-1], encoded.start_logits, encoded.end_logits
        if attention_mask is not None:
            # Otherwise the loss of a window would depend on the length of its batch mates.
            start_logits = mask_logits(start_logits, attention_mask)
            end_logits = mask_logits(end_logits, attention_mask)
        class_logits = self.classifier(hidden[:, 0]).split(_CLASSES, dim=-1)

        loss = None
        if start_positions is not None and end_positions is not None:
            loss = summed_cross_entropy((start_logits, end_logits), (start_positions, end_positions)) / 2
            loss = loss + summed_cross_entropy(class_logits, (kind_labels, yesno_labels, followup_labels))
            loss = loss / (len(input_ids) if num_items_in_batch is None else num_items_in_batch)
        return AnswerChunkOutput(loss, start_logits, end_logits, *class_logits, hidden)
