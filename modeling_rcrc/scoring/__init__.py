"""CoQA and QuAC scores, equal to those of the official scripts."""

from .no_answer import NoAnswerConfusion, no_answer_confusion
from .prediction_files import read_predictions, write_predictions
from .predictions import Prediction, Predictions, predictions_from_answers
from .scores import f1_interval, score_dialogs, turn_f1

__all__ = [
    "NoAnswerConfusion",
    "Prediction",
    "Predictions",
    "f1_interval",
    "no_answer_confusion",
    "predictions_from_answers",
    "read_predictions",
    "score_dialogs",
    "turn_f1",
    "write_predictions",
]
