"""Predictions, and how they are paired with the turns that they answer."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ..models.dialog import UNKNOWN_TEXT, Answer, Dialog, Style, Turn
from ..models.errors import InputError

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Prediction:
    """An answer as the official scorers read it, so "unknown" or "CANNOTANSWER" for none."""

    answer: str
    yesno: str | None = None
    followup: str | None = None


Score = TypeVar("Score")
TurnKey = tuple[str, str]  # (dialog.id, turn.id)
Predictions = Mapping[TurnKey, Prediction]


class ListedPredictions(dict[TurnKey, Prediction]):
    """Predictions from a list that may name a turn twice. The last wins, and `repeated` counts the others."""

    def __init__(self, entries: Iterable[tuple[TurnKey, Prediction]]) -> None:
        entries = list(entries)
        super().__init__(entries)
        self.repeated = len(entries) - len(self)


def predictions_from_answers(
    dialogs: Sequence[Dialog], answers: Sequence[Sequence[Answer]]
) -> dict[TurnKey, Prediction]:
    """Key a model's answers, one sequence a dialog, by the turns that they answer."""
    return {
        (dialog.id, turn.id): Prediction(
            UNKNOWN_TEXT[dialog.style] if answer["kind"] == "unknown" else answer["answer"],
            answer["yesno"],
            answer["followup"],
        )
        for dialog, dialog_answers in zip(dialogs, answers, strict=True)
        for turn, answer in zip(dialog.turns, dialog_answers, strict=True)
    }


def score_turns(
    score: Callable[[Turn, Prediction | None], Score], dialogs: Sequence[Dialog], predictions: Predictions
) -> list[list[Score]]:
    """Score each turn of each dialog with its prediction, or with `None` if that is missing."""
    return [[score(turn, predictions.get((dialog.id, turn.id))) for turn in dialog.turns] for dialog in dialogs]


def common_style(dialogs: Sequence[Dialog]) -> Style:
    """Return the style of dialogs that can be scored together; raise `InputError` if they cannot."""
    keys = Counter(_turn_keys(dialogs))
    if not keys:
        raise InputError("there are no turns to score")
    if len({dialog.style for dialog in dialogs}) > 1:
        raise InputError("CoQA-style and QuAC-style dialogs have different scores; score them separately")
    [((dialog_id, turn_id), count)] = keys.most_common(1)
    if count > 1:
        raise InputError(f"dialog {dialog_id!r}, turn {turn_id!r} occurs {count} times; give each its own id")
    for dialog in dialogs:
        for turn in dialog.turns:
            if not turn.references:
                raise InputError(f"dialog {dialog.id!r}, turn {turn.id!r} has no references to score against")
    return dialogs[0].style


def check_ids(dialogs: Sequence[Dialog], predictions: Predictions, *, subject: str = "Predictions") -> None:
    """Refuse predictions for other dialogs, and count lesser mismatches in one warning."""
    keys = _turn_keys(dialogs)
    matched = sum(key in predictions for key in keys)
    if not matched:
        raise InputError(
            f"none of the {len(predictions)} predictions has the id of a turn, such as {keys[0]}; "
            "are they for another data set?"
        )
    counts = {
        "missing (scored 0)": len(keys) - matched,
        "repeated (the last one counts)": predictions.repeated if isinstance(predictions, ListedPredictions) else 0,
        "with an unknown id (ignored)": len(predictions) - matched,
    }
    if problems := [f"{count} {problem}" for problem, count in counts.items() if count]:
        logger.warning("%s for %d turns: %s.", subject, len(keys), ", ".join(problems))


def _turn_keys(dialogs: Sequence[Dialog]) -> list[TurnKey]:
    return [(dialog.id, turn.id) for dialog in dialogs for turn in dialog.turns]
