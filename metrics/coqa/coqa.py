"""CoQA's exact match and F1 as an `evaluate` module."""

import evaluate
from datasets import Features, List, Value

from modeling_rcrc.json_files import Record

# `evaluate.load` takes the first metric class that it finds here, so the base class stays inside its module.
from modeling_rcrc.scoring import evaluate_base
from modeling_rcrc.scoring.prediction_files import coqa_key
from modeling_rcrc.scoring.predictions import TurnKey

_CITATION = """\
@article{reddy2019coqa,
  title = {{CoQA}: A Conversational Question Answering Challenge},
  author = {Reddy, Siva and Chen, Danqi and Manning, Christopher D.},
  journal = {Transactions of the Association for Computational Linguistics},
  year = {2019}
}"""

_INPUTS = """
Args:
    predictions: A dict a turn, with `id` (the dialog's), `turn_id` and `answer` ("unknown" for none).
    references: A dict a turn, with `id`, `turn_id`, `answers` (every labeller's text) and optionally `source`.
Returns:
    `em` and `f1` in percent, the number of `turns`, and `domains` with the same three for each source.
"""


class Coqa(evaluate_base.DialogMetric):
    style = "coqa"

    def turn_key(self, row: Record) -> TurnKey:
        return coqa_key(row)

    def _info(self) -> evaluate.MetricInfo:
        text = Value("string")
        return evaluate.MetricInfo(
            description="Exact match and F1, equal to those of CoQA's official script.",
            citation=_CITATION,
            inputs_description=_INPUTS,
            features=Features(
                predictions={"id": text, "turn_id": text, "answer": text},
                references={"id": text, "turn_id": text, "answers": List(text), "source": text},
            ),
        )
