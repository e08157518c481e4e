"""Both models on CUDA, against the CPU."""

import pytest
import torch

from modeling_rcrc import load_pipeline
from modeling_rcrc.models.batching import to_device
from tests.cli.runs import NARROW, config
from tests.tiny import DIALOGS, NO_DROPOUT, REVIEW, assert_same_answer, build, save_encoder

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def chat(folder, **options):
    conversation = load_pipeline(folder, **options).conversation(REVIEW * 3)
    return [conversation.ask(turn.question) for turn in DIALOGS[0].turns]


def distance(got, expected):
    return ((got.float().cpu() - expected).norm() / expected.norm()).item()


def test_a_chat_in_fp32_has_the_cpus_answers(checkpoint, arch):
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        answers = chat(checkpoint(arch), device="cuda")
    for got, expected in zip(answers, chat(checkpoint(arch), device="cpu"), strict=True):
        assert_same_answer(got, expected)


def test_a_chat_in_bf16_opens_with_the_cpus_score_and_goes_on_quoting(checkpoint, arch):
    # Random weights leave near ties, so the quotes themselves may differ.
    answers = chat(checkpoint(arch), device="cuda", dtype="bfloat16")
    assert answers[0]["score"] == pytest.approx(chat(checkpoint(arch), device="cpu")[0]["score"], rel=0.2)
    assert all(answer["answer"] == (REVIEW * 3)[answer["start"] : answer["end"]] != "" for answer in answers)


@pytest.mark.parametrize(("bf16", "tolerance"), [(False, 0.005), (True, 0.05)])
def test_the_loss_and_its_gradient_are_the_cpus(tmp_path, arch, bf16, tolerance):
    source = save_encoder("bert", tmp_path, **NO_DROPOUT)

    def loss_and_gradient(device, bf16):
        model, processor = build(arch, source, **({"dropout": 0.0, "tuned_layers": 1} if arch == "flow" else {}))
        batch = to_device(processor.collate(processor.training_rows(DIALOGS)), device)
        with torch.autocast(device, torch.bfloat16, enabled=bf16):
            loss = model.to(device).train()(**batch).loss
        loss.backward()
        return loss, torch.cat([weight.grad.flatten() for weight in model.parameters() if weight.grad is not None])

    for got, expected in zip(loss_and_gradient("cuda", bf16), loss_and_gradient("cpu", False), strict=True):
        assert distance(got, expected) < tolerance


def test_train_takes_the_gpu_in_bf16_and_its_model_scores_the_same_on_the_cpu(
    rcrc, encoder, labels, tmp_path, arch, recwarn
):
    torch.cuda.reset_peak_memory_stats()
    idle, out = torch.cuda.memory_allocated(), tmp_path / "out"
    words = ("train", "--train", labels, "--dev", labels, "--arch", arch, "--model", encoder(), "--output", out)
    (scores,) = rcrc(*words, *NARROW[arch], "--max-steps", 4, "--json").records

    assert torch.cuda.max_memory_allocated() > idle
    assert config(out)["training_stages"][0]["settings"]["bf16"]
    assert [str(each.message) for each in recwarn if each.category is UserWarning] == []
    assert rcrc("evaluate", labels, "--model", out, "--device", "cpu", "--json").records[0]["f1"] == scores["f1"]
