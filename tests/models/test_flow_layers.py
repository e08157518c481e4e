import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from modeling_rcrc.models import flow_layers
from modeling_rcrc.models.flow_layers import BiLSTM, Flow, QuestionAttention, SelfAttention, SequenceDropout
from modeling_rcrc.models.sliding_encoder import pool_words


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def test_static_gates_equal_a_packed_lstm_over_the_joined_input():
    layer, gates = BiLSTM(3, 4, dropout=0), nn.Linear(5, 32, bias=False)
    reference = nn.LSTM(8, 4, batch_first=True, bidirectional=True)
    for lstm, static, suffix in zip(layer.directions, gates.weight.chunk(2), ("", "_reverse"), strict=True):
        weights = {**lstm.state_dict(), "weight_ih_l0": torch.cat([static, lstm.weight_ih_l0], 1)}
        reference.load_state_dict({name + suffix: weight for name, weight in weights.items()}, strict=False)
    static, per_turn, lengths = torch.randn(2, 1, 6, 5), torch.randn(2, 3, 6, 3), torch.tensor([[6], [2]])

    got = layer([per_turn], lengths, gates(static)) * flow_layers.length_mask(lengths, 6)[..., None]

    joined = torch.cat([static.expand(-1, 3, -1, -1), per_turn], -1).flatten(0, 1)
    packed = pack_padded_sequence(joined, lengths.expand(2, 3).flatten(), batch_first=True, enforce_sorted=False)
    torch.testing.assert_close(got.flatten(0, 1), pad_packed_sequence(reference(packed)[0], batch_first=True)[0])


def test_flow_runs_along_the_turns_of_each_word():
    flow, inputs = Flow(4, 3, dropout=0), torch.randn(2, 5, 6, 4)
    torch.testing.assert_close(flow(inputs)[1, :, 2], flow.gru(inputs[1, :, 2])[0])


def test_dropout_is_shared_along_a_sequence_and_not_across_the_batch():
    dropped = SequenceDropout(0.5)(torch.ones(2, 3, 7, 64))
    assert (dropped == dropped[:, :, :1]).all()
    assert len({tuple(mask.tolist()) for mask in dropped[:, :, 0].flatten(0, 1)}) == 6


def plain_attention(layer, x, y, values, allowed):
    scores = (layer.projection(x).relu() * layer.diagonal) @ layer.projection(y).relu().mT
    return scores.masked_fill(~allowed, -torch.inf).softmax(-1) @ values


def test_question_attention_equals_its_formula():
    layer = QuestionAttention(7, 5, dropout=0)
    nn.init.normal_(layer.diagonal)
    static, passage = torch.randn(1, 1, 6, 3), torch.randn(1, 2, 6, 4)
    question, values = torch.randn(1, 2, 4, 7), torch.randn(1, 2, 4, 5)
    mask = flow_layers.length_mask(torch.tensor([[4, 2]]), 4)

    got = layer(layer.project_static(static), passage, question, values, mask)

    joined = torch.cat([static.expand(-1, 2, -1, -1), passage], -1)
    torch.testing.assert_close(got, plain_attention(layer, joined, question, values, mask[:, :, None]))


def test_self_attention_skips_the_word_itself_in_every_block(monkeypatch):
    monkeypatch.setattr(flow_layers, "_QUERY_BLOCK", 4)
    layer, history, values = SelfAttention(7, 5, dropout=0), torch.randn(1, 2, 9, 7), torch.randn(1, 2, 9, 5)
    expected = plain_attention(layer, history, history, values, ~torch.eye(9, dtype=torch.bool))
    torch.testing.assert_close(layer([history], values, torch.tensor([[9]])), expected)


def test_self_attention_saves_no_matrix_of_words_by_words_for_each_turn():
    turns, words, sizes = 6, 200, []
    layer, history = SelfAttention(4, 4, dropout=0.1), torch.randn(1, turns, words, 4, requires_grad=True)
    with torch.autograd.graph.saved_tensors_hooks(lambda saved: sizes.append(saved.numel()) or saved, lambda x: x):
        layer([history], history, torch.tensor([[words]]))
    assert max(sizes) <= words * words


@pytest.mark.parametrize(("pooling", "reduce"), [("max", torch.amax), ("mean", torch.mean)])
def test_windows_are_averaged_and_then_pieces_are_pooled(pooling, reduce):
    states = torch.randn(1, 1, 2, 3, 8)
    texts = {
        "token_pieces": torch.tensor([[[[0, 1, 2], [0, 2, 3]]]]),
        "piece_words": torch.tensor([[[1, 1, 2]]]),
        "word_mask": torch.ones(1, 1, 2),
    }
    first, second = states[0, 0]
    words = torch.stack([reduce(torch.stack([first[1], (first[2] + second[1]) / 2]), 0), second[2]])
    torch.testing.assert_close(pool_words(states, texts, pooling)[0, 0], nn.functional.layer_norm(words, [8]) / 2)
