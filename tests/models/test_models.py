"""What holds for both models: loading, saving and the loss."""

import json

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoModelForQuestionAnswering

from modeling_rcrc import AnswerChunkConfig, AnswerChunkProcessor, BertForAnswerChunkDetection, InputError
from tests.tiny import DIALOGS, FAMILIES, MODELS, build, dialog, save_encoder


def batch_of(processor, dialogs=DIALOGS):
    return processor.collate(processor.training_rows(dialogs))


def gradients(model):
    return torch.cat([weight.grad.flatten() for weight in model.parameters() if weight.grad is not None])


@pytest.mark.parametrize("family", FAMILIES)
def test_a_plain_encoder_keeps_its_weights_and_trains(encoder, arch, family):
    plain = AutoModel.from_pretrained(encoder(family)).state_dict()
    loaded = MODELS[arch].from_pretrained(encoder(family)).encoder.base_model.state_dict()
    assert all(torch.equal(weight, loaded[name]) for name, weight in plain.items() if "pooler" not in name)

    model, processor = build(arch, encoder(family))
    model.train()(**batch_of(processor)).loss.backward()
    assert 0 < gradients(model).norm() < torch.inf


@pytest.mark.parametrize("family", FAMILIES)
def test_a_squad_checkpoint_keeps_its_span_head(tmp_path, family):
    folder = save_encoder(family, tmp_path, AutoModelForQuestionAnswering)
    ids = torch.tensor([[0, 9, 8, 7, 2]])
    stock, ours = (cls.from_pretrained(folder)(ids) for cls in (AutoModelForQuestionAnswering, MODELS["chunk"]))
    assert torch.equal(ours.start_logits, stock.start_logits)
    assert torch.equal(ours.end_logits, stock.end_logits)


def test_an_encoder_with_missing_weights_is_refused(tmp_path, arch):
    weights = load_file(save_encoder("bert", tmp_path) / "model.safetensors")
    save_file({name: w for name, w in weights.items() if ".layer.1." not in name}, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match="lacks 16 of its encoder's weights"):
        MODELS[arch].from_pretrained(tmp_path)


def test_one_model_starts_from_the_others_encoder(checkpoint, arch):
    (other,) = MODELS.keys() - {arch}
    source, started = (cls.from_pretrained(checkpoint(other)) for cls in (AutoModel, MODELS[arch]))
    assert type(started) is MODELS[arch]
    assert torch.equal(started.get_input_embeddings().weight, source.get_input_embeddings().weight)


def test_a_config_object_does_not_leave_the_encoder_random(encoder):
    model = BertForAnswerChunkDetection.from_pretrained(encoder(), config=AnswerChunkConfig(window=99))
    assert model.config.window == 99
    assert torch.equal(
        model.get_input_embeddings().weight, AutoModel.from_pretrained(encoder()).embeddings.word_embeddings.weight
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_save_load_save_load_adds_markers_once_and_keeps_the_logits(encoder, tmp_path, arch, family):
    model, processor = build(arch, encoder(family))
    tokens, expected = len(processor.tokenizer), model(**batch_of(processor)).start_logits
    for folder, loader in ((tmp_path / "first", AutoModel), (tmp_path / "second", AutoModelForQuestionAnswering)):
        model.save_pretrained(folder)
        processor.save_pretrained(folder)
        model, processor = loader.from_pretrained(folder), type(processor).from_pretrained(folder)
        processor.prepare(model, DIALOGS)
        assert len(processor.tokenizer) == model.get_input_embeddings().num_embeddings == tokens
        torch.testing.assert_close(model(**batch_of(processor)).start_logits, expected)
        assert {file.suffix for file in folder.iterdir()} == {".json", ".py", ".safetensors"}
        assert not any(str(tmp_path.parent) in file.read_text() for file in folder.glob("*.json"))


def test_the_encoders_own_settings_can_be_changed(encoder, checkpoint, arch):
    for source in (encoder(), checkpoint(arch)):
        model = MODELS[arch].from_pretrained(source, encoder_config={"hidden_dropout_prob": 0.3})
        assert model.encoder.base_model.embeddings.dropout.p == 0.3


def test_a_processor_saved_alone_keeps_its_settings(encoder, tmp_path, arch):
    _, processor = build(arch, encoder(), window=40)
    processor.save_pretrained(tmp_path)
    assert type(processor).from_pretrained(tmp_path).config.window == 40


def test_settings_are_not_lost_on_a_processor(encoder):
    with pytest.raises(InputError, match="Pass window to the model"):
        AnswerChunkProcessor.from_pretrained(encoder(), window=40)


def test_settings_given_to_a_saved_model_are_checked(checkpoint, arch):
    with pytest.raises(InputError, match="window is 513"):
        MODELS[arch].from_pretrained(checkpoint(arch), window=513)


def test_a_new_window_brings_its_own_overlap_or_step(checkpoint):
    chunk, flow = (MODELS[arch].from_pretrained(checkpoint(arch), window=12).config for arch in ("chunk", "flow"))
    assert (chunk.overlap, flow.step) == (4, 8)


def test_a_checkpoint_from_a_later_release_is_refused(encoder, tmp_path):
    build("chunk", encoder())[0].save_pretrained(tmp_path)
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"format_version": 2}))
    with pytest.raises(InputError, match="Upgrade modeling_rcrc"):
        AutoModel.from_pretrained(tmp_path)


def test_a_batch_has_the_summed_loss_of_its_rows(encoder, arch):
    model, processor = build(arch, encoder(), window=24)
    rows = processor.training_rows(DIALOGS)
    alone = sum(model(**processor.collate([row]), num_items_in_batch=1).loss for row in rows)
    torch.testing.assert_close(model(**processor.collate(rows)).loss, alone / sum(row.items for row in rows))


@pytest.mark.parametrize(
    "odd",
    [
        dialog("", ("what?", None)),
        dialog(" \n ", ("what?", None)),
        dialog("loud", ("how?", "loud")),
        dialog("The fan is loud.", ("who?", None), ("when?", None)),
        dialog("The fan is loud.", ("is it?", "yes"), ("\u200b", "no")),
    ],
    ids=["empty", "blank", "one word", "all unanswerable", "no rationale"],
)
def test_odd_dialogs_have_a_finite_loss_and_gradient(encoder, arch, odd):
    model, processor = build(arch, encoder(), [odd])
    loss = model.train()(**batch_of(processor, [odd])).loss
    loss.backward()
    assert 0 < loss < 50
    assert gradients(model).isfinite().all()


def test_activation_checkpointing_saves_less_and_keeps_the_gradient(encoder, arch):
    saved, found = [], []
    for checkpointing in (False, True):
        model, processor = build(arch, encoder(), **({"tuned_layers": 1} if arch == "flow" else {}))
        if checkpointing:
            model.activation_checkpointing_enable()
        sizes = []
        with torch.autograd.graph.saved_tensors_hooks(lambda x, to=sizes: to.append(x.numel()) or x, lambda x: x):
            loss = model.train()(**batch_of(processor)).loss
        loss.backward()
        saved.append(sum(sizes))
        found.append(gradients(model))
    assert saved[1] < saved[0] / 2
    torch.testing.assert_close(*found)


@pytest.mark.parametrize("autocast", [True, False])
def test_bf16_is_close_to_fp32(encoder, arch, autocast):
    model, processor = build(arch, encoder())
    batch = batch_of(processor)
    expected = model(**batch).loss
    with torch.autocast("cpu", torch.bfloat16, enabled=autocast):
        loss = (model if autocast else model.bfloat16())(**batch).loss
    loss.backward()
    assert loss.item() == pytest.approx(expected.item(), rel=0.02)
    assert gradients(model).isfinite().all()
