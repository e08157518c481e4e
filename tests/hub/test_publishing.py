"""The real Hub client against a mock, in processes of their own: the client reads its address once, at import."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from transformers import AutoModelForQuestionAnswering

from modeling_rcrc import load_pipeline
from modeling_rcrc.data.dialogs import write_dialogs
from modeling_rcrc.hub.card import model_card
from modeling_rcrc.training.fine_tuning import fine_tune
from tests.hub.mock_hub import MockHub
from tests.tiny import DIALOGS, MODELS, REVIEW, SMALL, assert_same_answer, build, save_encoder

TOKEN = "hf_made_up_for_the_mock"
ASKED = {"question": "why?", "context": REVIEW, "history": [["how is the fan?", "loud"]], "top_k": 3}

PUSH = """
import sys
from transformers import TrainingArguments
from modeling_rcrc import RcrcTrainer, load_pipeline
from modeling_rcrc.cli import app

for arch, folder in zip(sys.argv[2::2], sys.argv[3::2]):
    app(["publish", folder, f"me/{arch}-command"], standalone_mode=False)
    qa = load_pipeline(folder)
    qa.push_to_hub(f"{arch}-pipeline", private=False)
    qa.model.push_to_hub(f"me/{arch}-parts")
    qa.reader.processor.push_to_hub(f"me/{arch}-parts")
    args = TrainingArguments(sys.argv[1], hub_model_id=f"me/{arch}-trainer", push_to_hub=True, use_cpu=True)
    RcrcTrainer(qa.model, args, processing_class=qa.reader.processor).save_model()
"""

LOAD = """
import json, sys
asked, installed, *names = map(json.loads, sys.argv[1:])
if installed:
    import modeling_rcrc
else:
    sys.modules["modeling_rcrc"] = None
from transformers import AutoModel, pipeline

task, trust = ("conversational-qa", None) if installed else ("question-answering", True)
for name in names:
    model = AutoModel.from_pretrained(name, trust_remote_code=trust)
    answer = pipeline(task, model=name, trust_remote_code=trust, device="cpu")(**asked)
    print(json.dumps([type(model).__module__.partition(".")[0], answer]))
"""


@pytest.fixture(scope="module")
def trained(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    write_dialogs(folder / "labels.jsonl", DIALOGS)
    data = [str(folder / "labels.jsonl")]
    for arch in MODELS:
        settings = {"max_steps": 1, "bf16": False, **SMALL[arch]}
        fine_tune(train=data, dev=data, output=folder / arch, model=str(encoder()), arch=arch, settings=settings)
        (folder / arch / "notes.txt").write_text("not for the Hub")
    return {arch: folder / arch for arch in MODELS}


@pytest.fixture(scope="module")
def hub(trained, tmp_path_factory):
    with MockHub() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        folder = tmp_path_factory.mktemp("pushing")
        run(server, folder, PUSH, folder / "output", *(word for pair in trained.items() for word in pair))
        yield server
        server.shutdown()


def run(hub, home, code, *words):
    settings = {"HF_ENDPOINT": hub.url, "HF_TOKEN": TOKEN, "HF_HOME": str(home), "HF_HUB_DISABLE_XET": "1"}
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | settings
    command = [sys.executable, "-c", code, *map(str, words)]
    done = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.mark.parametrize("way", ["command", "pipeline", "trainer"])
def test_one_call_gives_a_complete_repository_and_nothing_private(hub, trained, arch, way):
    repo = f"me/{arch}-{way}"
    files = hub.files[repo]
    assert {name for name in files if not name.endswith(".py")} == {
        *("README.md", "config.json", "model.safetensors"),
        *("processor_settings.json", "tokenizer.json", "tokenizer_config.json"),
    }
    assert hub.private[repo] is (way != "pipeline")
    for secret in (TOKEN, str(trained[arch].parents[1])):
        assert not [name for name, content in files.items() if secret.encode() in content]

    card = ModelCard(files["README.md"].decode())
    scores = json.loads(files["config.json"])["training_stages"][-1]["scores"]
    assert {result.metric_type: result.metric_value for result in card.data.eval_results} == {
        name: round(scores[name], 1) for name in ("em", "f1")
    }
    assert f'model="{repo}"' in card.text
    assert "labels.jsonl" in card.text


@pytest.mark.parametrize("installed", [True, False])
def test_every_way_of_loading_gives_the_same_answer(hub, trained, tmp_path, installed):
    names = [(arch, name) for arch in MODELS for name in (str(trained[arch]), f"me/{arch}-command", f"me/{arch}-parts")]
    lines = run(hub, tmp_path, LOAD, *map(json.dumps, (ASKED, installed, *(name for _, name in names)))).splitlines()
    for (arch, _), (package, answer) in zip(names, map(json.loads, lines), strict=True):
        assert package == ("modeling_rcrc" if installed else "transformers_modules")
        assert_same_answer(answer, load_pipeline(trained[arch], device="cpu")(**ASKED))


def test_a_dry_run_lists_the_files_and_the_card(rcrc, trained, monkeypatch):
    monkeypatch.delattr("huggingface_hub.HfApi.create_repo")
    out = rcrc("publish", trained["chunk"], "me/model", "--dry-run").out
    assert all(part in out for part in ("private", "model.safetensors", "pipeline.py", "## Usage"))
    assert "notes.txt" not in out


def test_a_stock_model_is_refused_before_a_repository_is_made(rcrc, tmp_path, monkeypatch):
    monkeypatch.delattr("huggingface_hub.HfApi.create_repo")
    stock = save_encoder("bert", tmp_path, AutoModelForQuestionAnswering)
    assert "not a model of this package" in rcrc("publish", stock, "me/model", status=1).last_error


def test_a_files_name_stays_text_in_the_card(encoder):
    model, _ = build("chunk", encoder())
    stage = {"base_model": "org/base", "train_sources": ["<img src=x>|[a](b).json"], "settings": {}}
    model.config.training_stages = [stage]
    card = ModelCard(model_card(model, "me/model"))
    assert card.data.base_model == "org/base"
    assert r"| \<img src=x\>\|\[a\](b).json |" in card.text
    assert "not calibrated" in card.text


@pytest.mark.parametrize(
    "folder", sorted(Path(__file__).with_name("checkpoints").glob("*/*")), ids=lambda path: path.name
)
def test_a_checkpoint_of_each_format_gives_the_answer_that_it_gave(folder):
    stored = json.loads((folder / "expected.json").read_text())
    assert_same_answer(load_pipeline(folder, device="cpu")(**stored["asked"]), stored["answer"])
