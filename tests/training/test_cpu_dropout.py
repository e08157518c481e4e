import pytest
import torch
from transformers import TrainingArguments

from modeling_rcrc import RcrcTrainer
from modeling_rcrc.training.cpu_dropout import BulkDropout
from tests.tiny import DIALOGS, build


def drop(values, rate=0.1, training=True):
    with BulkDropout():
        return torch.nn.Dropout(rate).train(training)(values)


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_it_drops_its_share_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    values = torch.ones(333, 301, requires_grad=True)
    dropped = drop(values, rate)
    dropped.sum().backward()
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    assert (dropped == 0).float().mean() == pytest.approx(rate, abs=0.005)
    assert torch.equal(values.grad, dropped)


def test_torchs_seed_decides_the_masks():
    def masks():
        torch.manual_seed(0)
        return [drop(torch.ones(1000)) for _ in range(2)]

    (first, second), (again, _) = masks(), masks()
    assert torch.equal(first, again)
    assert not torch.equal(first, second)


def test_evaluation_drops_nothing():
    assert drop(torch.ones(1000), training=False).all()


def test_a_checkpointed_layer_gets_the_gradient_of_the_masks_that_it_drew(encoder, tmp_path, monkeypatch):
    def trained(**options):
        model, processor = build("chunk", encoder())
        args = TrainingArguments(tmp_path, max_steps=1, optim="sgd", learning_rate=1, save_strategy="no", **options)
        RcrcTrainer(model, args, processing_class=processor, train_dataset=DIALOGS).train()
        return model.state_dict()

    checkpointed = trained(activation_checkpointing=True, use_cpu=True)
    monkeypatch.setattr("modeling_rcrc.training.cpu_dropout._dropout", torch.nn.functional.dropout)
    torch.testing.assert_close(checkpointed, trained(use_cpu=True))
