"""FlowQA's answer layer: the GRU over questions, the two pointers and the classes."""

import torch
from torch import Tensor, nn

from .dialog import ANSWERED_KINDS, FOLLOWUP_ACTS, YESNO_ACTS
from .flow_layers import Flow, SequenceDropout
from .modeling_base import mask_logits

# Unknown, then the other heads.
CLASSES = (1, len(ANSWERED_KINDS), len(YESNO_ACTS), len(FOLLOWUP_ACTS))


class QuestionSummary(nn.Module):
    """Pools each question into a vector, and carries it along the dialog."""

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.dropout = SequenceDropout(dropout)
        self.scorer = nn.Linear(2 * size, 1)
        self.history = Flow(2 * size, size, dropout)

    def forward(self, questions: Tensor, mask: Tensor, state: Tensor | None) -> Tensor:
        """Return `(dialogs, turns, size)`. `state` is that of the turn before the first."""
        weights = mask_logits(self.scorer(self.dropout(questions)), mask[..., None]).softmax(2)
        pooled = (weights * questions).sum(2, keepdim=True)
        return self.history(pooled, None if state is None else state[:, None])[:, :, 0]


class AnswerHeads(nn.Module):
    """Each head is bilinear in the passage and the question. The end pointer sees where the start pointer went."""

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.word_dropout = SequenceDropout(dropout)
        self.dropout = nn.Dropout(dropout)
        self.start = nn.Linear(size, 2 * size)
        self.after_start = nn.GRUCell(2 * size, size)
        self.end = nn.Linear(size, 2 * size)
        self.classes = nn.Linear(size, sum(CLASSES) * 4 * size)

    def forward(self, passage: Tensor, mask: Tensor, question: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the start and end logits, `(dialogs, turns, words)`, and the logits of all `CLASSES`."""

        def point(layer: nn.Linear, query: Tensor) -> Tensor:
            logits = torch.einsum("dtwf,dtf->dtw", self.word_dropout(passage), layer(self.dropout(query)))
            return mask_logits(logits, mask)

        start_logits = point(self.start, question)
        started = torch.einsum("dtw,dtwf->dtf", start_logits.softmax(-1), passage)
        moved = self.after_start(self.dropout(started).flatten(0, 1), self.dropout(question).flatten(0, 1))
        end_logits = point(self.end, moved.view_as(question))

        real = mask[..., None]
        pooled = torch.cat([mask_logits(passage, real).amax(2), (passage * real).sum(2) / real.sum(2)], -1)
        weights = self.classes(self.dropout(question)).unflatten(-1, (sum(CLASSES), -1))
        return start_logits, end_logits, torch.einsum("dtf,dtcf->dtc", self.dropout(pooled), weights)
