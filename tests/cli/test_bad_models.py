import os
import shutil

import pytest
from transformers import AutoModelForQuestionAnswering

from tests.hub.mock_hub import MockHub
from tests.tiny import save_encoder

DAMAGE = {
    "cut weights": lambda folder: os.truncate(folder / "model.safetensors", 100),
    "no weights": lambda folder: (folder / "model.safetensors").unlink(),
    "cut tokenizer": lambda folder: os.truncate(folder / "tokenizer.json", 100),
    "no tokenizer": lambda folder: [file.unlink() for file in folder.glob("tokenizer*")],
    "cut config": lambda folder: os.truncate(folder / "config.json", 100),
    "unknown kind": lambda folder: (folder / "config.json").write_text('{"model_type": "nonesuch"}'),
}

ASK = """
import sys
from contextlib import redirect_stderr, suppress
from huggingface_hub import constants
from modeling_rcrc.cli import main

for constants.HF_HUB_OFFLINE in (False, True):
    with suppress(SystemExit), redirect_stderr(sys.stdout):
        main(["ask", sys.argv[1], "-q", "why?", "--model", "me/absent"])
"""


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("stock", [True, False])
def test_a_damaged_model_is_named_in_one_line(rcrc, review, labels, corpus, checkpoint, tmp_path, stock, damage):
    folder = tmp_path / "damaged"
    save_encoder("bert", folder, AutoModelForQuestionAnswering) if stock else shutil.copytree(checkpoint(), folder)
    DAMAGE[damage](folder)
    for words in (
        ("ask", review, "-q", "why?", "--model", folder),
        ("train", "--train", labels, "--output", tmp_path / "out", "--model", folder),
        ("pretune", *corpus[2:], "--reviews-only", "--output", tmp_path / "out", "--model", folder),
        ("publish", folder, "me/a", "--dry-run"),
    ):
        error = rcrc(*words, status=1).last_error
        assert error.startswith("error: ")
        assert str(folder) in error


def test_a_wrong_name_and_no_network_are_one_line_each(review, tmp_path):
    with MockHub() as hub:
        wrong_name, offline = hub.run(tmp_path, ASK, review).splitlines()
    assert wrong_name.startswith("error: me/absent is not a folder, and could not be read from the Hub")
    assert offline.startswith("error: me/absent is not a folder")
    assert "connect" in offline
