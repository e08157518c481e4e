import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from modeling_rcrc import BertForAnswerChunkDetection, load_pipeline

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("script", ["train_with_trainer.py", "train_with_accelerate.py"])
def test_an_example_trains_a_model_that_answers(script, encoder, tmp_path, monkeypatch):
    words = [script, encoder(), EXAMPLES / "train.jsonl", EXAMPLES / "dev.jsonl", tmp_path]
    monkeypatch.setattr(sys, "argv", list(map(str, words)))
    runpy.run_path(str(EXAMPLES / script))

    qa = load_pipeline(tmp_path, device="cpu")
    before, after = (
        model.encoder.bert.embeddings.LayerNorm.bias
        for model in (BertForAnswerChunkDetection.from_pretrained(encoder()), qa.model)
    )
    assert not torch.equal(before, after)
    assert qa.model.config.score_scale != 1
    assert 0 < qa(question="how is the screen?", context=(EXAMPLES / "review.txt").read_text())["score"] < 1


def test_the_command_starts_without_what_only_training_needs():
    heavy = "{'datasets', 'evaluate', 'spacy', 'transformers.trainer'}"
    code = f"import sys, modeling_rcrc.cli; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
