"""How well a system tells the questions that have no answer from those that have one."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..models.dialog import UNKNOWN_TEXT, Dialog, Style, Turn
from .predictions import Predictions
from .words import normalize


class NoAnswerConfusion(NamedTuple):
    """Counts of turns, where positive means "no answer". Each turn is in exactly one."""

    true_positives: int
    false_positives: int
    true_negatives: int
    false_negatives: int
    missing: int


def no_answer_confusion(dialogs: Sequence[Dialog], predictions: Predictions) -> NoAnswerConfusion:
    """Count every turn, as Table 3 of the Sliding-BERT paper does: also those that QuAC's F1 leaves out."""
    counts: Counter[tuple[bool, bool] | None] = Counter()
    for dialog in dialogs:
        for turn in dialog.turns:
            if prediction := predictions.get((dialog.id, turn.id)):
                counts[is_unanswerable(dialog.style, turn), is_unknown(dialog.style, prediction.answer)] += 1
            else:
                counts[None] += 1
    return NoAnswerConfusion(
        true_positives=counts[True, True],
        false_positives=counts[False, True],
        true_negatives=counts[False, False],
        false_negatives=counts[True, False],
        missing=counts[None],
    )


def is_unknown(style: Style, answer: str) -> bool:
    """Whether the style's official scorer reads the text as "no answer"."""
    return answer == UNKNOWN_TEXT[style] if style == "quac" else normalize(answer) == [UNKNOWN_TEXT[style]]


def is_unanswerable(style: Style, turn: Turn) -> bool:
    """Whether half or more of the labellers found no answer. The rule is QuAC's; CoQA has none of its own."""
    return 2 * sum(is_unknown(style, reference) for reference in turn.references) >= len(turn.references)
