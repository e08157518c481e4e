"""QuAC's F1, human equivalence and dialog-act accuracies as an `evaluate` module."""

import evaluate
from datasets import Features, List, Value

from modeling_rcrc.json_files import Record, required

# `evaluate.load` takes the first metric class that it finds here, so the base class stays inside its module.
from modeling_rcrc.scoring import evaluate_base
from modeling_rcrc.scoring.prediction_files import quac_key
from modeling_rcrc.scoring.predictions import TurnKey

_CITATION = """\
@inproceedings{choi2018quac,
  title = {{QuAC}: Question Answering in Context},
  author = {Choi, Eunsol and He, He and Iyyer, Mohit and Yatskar, Mark and Yih, Wen-tau and Choi, Yejin
            and Liang, Percy and Zettlemoyer, Luke},
  booktitle = {Proceedings of EMNLP},
  year = {2018}
}"""

_INPUTS = """
Args:
    predictions: A dict a turn, with `id` (such as "dialog_q#0"), `answer` ("CANNOTANSWER" for none), and optionally
        the acts `yesno` (y, n, x) and `followup` (y, m, n).
    references: A dict a turn, with `id`, `answers` (every labeller's text), and optionally the acts.
Returns:
    `f1`, `unfiltered_f1`, `heq_q`, `heq_d`, `yesno_accuracy`, `followup_accuracy` and `unanswerable_accuracy`, in
    percent, or `None` where there is nothing to measure.
"""


class Quac(evaluate_base.DialogMetric):
    style = "quac"

    def turn_key(self, row: Record) -> TurnKey:
        return quac_key(required(row, "id", str))

    def _info(self) -> evaluate.MetricInfo:
        text = Value("string")
        return evaluate.MetricInfo(
            description="F1, HEQ-Q, HEQ-D and dialog-act accuracies, equal to those of QuAC's official script.",
            citation=_CITATION,
            inputs_description=_INPUTS,
            features=Features(
                predictions={"id": text, "answer": text, "yesno": text, "followup": text},
                references={"id": text, "answers": List(text), "yesno": text, "followup": text},
            ),
        )
