import pytest
import torch
from transformers import AutoModelForMaskedLM, AutoModelForQuestionAnswering

from modeling_rcrc.training.masked_language import PretuningModel
from tests.tiny import DIALOGS, FAMILIES, build, save_encoder


def wrap(source):
    reader, processor = build("chunk", source)
    model = PretuningModel(reader, processor.tokenizer, source=str(source), mask_rate=0.15).eval()
    return model, processor, processor.collate(processor.training_rows(DIALOGS))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_pretrained_head_is_kept(tmp_path, family):
    stock = AutoModelForMaskedLM.from_pretrained(save_encoder(family, tmp_path))
    torch.nn.init.normal_(stock.get_output_embeddings().bias)
    stock.save_pretrained(tmp_path)
    model, _, _ = wrap(tmp_path)
    ids = torch.tensor([[0, 9, 8, 7, 2]])
    expected = stock(ids).logits
    logits = model.head(model.reader(ids).last_hidden_state, model.reader.get_input_embeddings())
    torch.testing.assert_close(logits[..., : expected.shape[-1]], expected)


def test_a_missing_head_is_reported(tmp_path, caplog):
    wrap(save_encoder("bert", tmp_path, AutoModelForQuestionAnswering))
    assert "has no language-model head" in caplog.text


def test_masks_are_fresh_and_spare_the_markers(encoder):
    model, processor, batch = wrap(encoder())
    ids = batch["input_ids"].repeat(200, 1)
    (corrupted, chosen), (_, again) = model.draw_masks(ids), model.draw_masks(ids)
    tokens = ["[CLS]", "[SEP]", "[PAD]", "[Q]", "[A]", "[A1]", "[/A1]", "[A2]", "[/A2]", "[UNK]"]
    special = torch.tensor(processor.tokenizer.convert_tokens_to_ids(tokens))

    assert not torch.equal(chosen, again)
    assert torch.equal(corrupted[~chosen], ids[~chosen])
    assert not torch.isin(torch.cat([ids[chosen], corrupted[chosen]]), special).any()
    assert (chosen.sum() / (~torch.isin(ids, special)).sum()).item() == pytest.approx(0.15, abs=0.01)
    assert (corrupted[chosen] == model.mask_id).float().mean().item() == pytest.approx(0.8, abs=0.02)


def test_the_head_runs_on_masked_positions_only(encoder):
    model, _, batch = wrap(encoder())
    seen = []
    model.head.register_forward_hook(lambda _, inputs, __: seen.append(len(inputs[0])))
    torch.manual_seed(1)
    _, chosen = model.draw_masks(batch["input_ids"])
    torch.manual_seed(1)
    losses = model(**batch, num_items_in_batch=len(chosen))
    assert seen == [chosen.sum()]
    assert losses["loss"] == losses["mlm_loss"] + losses["chunk_loss"]
