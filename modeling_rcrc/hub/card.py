"""A model's card, written from the record that training leaves in its config."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from huggingface_hub import EvalResult, ModelCardData
from transformers import PreTrainedModel

from ..models.configuration_base import Calibration

_USAGE = """\
Answers a chain of questions about a review or a long document with a quote from it, or with unknown.

## Usage

```python
from transformers import pipeline

qa = pipeline("question-answering", model="{repo_id}", trust_remote_code=True)
chat = qa.conversation("The screen is bright. The fan is loud because it is small.")
chat.ask("how is the fan?")
chat.ask("why?")
```

With `modeling_rcrc` installed, `modeling_rcrc.load_pipeline("{repo_id}")` runs no remote code.
"""

_METRICS = {"f1": "F1", "em": "Exact match", "heq_q": "HEQ-Q", "heq_d": "HEQ-D"}


def model_card(model: PreTrainedModel, repo_id: str) -> str:
    """The text of README.md: usage, then each stage of training with its data, settings and scores."""
    stages = model.config.training_stages or []
    scores = _scores(stages[-1]) if stages else {}
    dev_name = ", ".join(stages[-1].get("dev_sources", ["the dev dialogs"])) if scores else ""
    metadata = ModelCardData(
        model_name=repo_id.rpartition("/")[2],
        library_name="transformers",
        pipeline_tag="question-answering",
        tags=["conversational-qa", model.config.model_type],
        base_model=stages[0].get("base_model") if stages else None,
        eval_results=[
            EvalResult(
                "question-answering", "dev", f"{dev_name} (gold history)", name, value, metric_name=_METRICS[name]
            )
            for name, value in scores.items()
        ]
        or None,
    )
    sections = [f"---\n{metadata.to_yaml()}\n---\n\n# {_literal(repo_id)}\n", _USAGE.format(repo_id=repo_id)]
    sections += [_describe(number, stage) for number, stage in enumerate(stages, start=1)]
    if Calibration(*(getattr(model.config, name) for name in Calibration._fields)) == Calibration():
        sections.append("The no-answer threshold and the scores are not calibrated.\n")
    return "\n".join(sections)


def _scores(stage: Mapping[str, Any]) -> dict[str, float]:
    return {name: round(value, 1) for name, value in stage.get("scores", {}).items() if name in _METRICS}


def _describe(number: int, stage: Mapping[str, Any]) -> str:
    facts = {name: value for name, value in stage.items() if name not in ("settings", "scores")}
    text = f"## Stage {number}\n\n{_table('setting', (facts | stage['settings']).items())}"
    if scores := _scores(stage):
        text += (
            "\nOn the dev dialogs, with gold history. They also chose the threshold, so expect less on new text.\n\n"
        )
        text += _table("score", ((_METRICS[name], value) for name, value in scores.items()))
    return text


def _table(heading: str, rows: Iterable[tuple[str, Any]]) -> str:
    cells = ((name, ", ".join(map(str, value)) if isinstance(value, list) else value) for name, value in rows)
    return f"| {heading} | value |\n|---|---|\n" + "".join(f"| {_literal(a)} | {_literal(b)} |\n" for a, b in cells)


def _literal(value: object) -> str:
    """Text, such as a file's name, that Markdown will not take for markup."""
    return re.sub(r"([\\`*_<>\[\]|&~$])", r"\\\1", " ".join(str(value).split()))
