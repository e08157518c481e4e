import pytest
import torch

from modeling_rcrc import InputError, load_dialogs
from modeling_rcrc.models import limits, modeling_flow
from tests.tiny import DIALOGS, REVIEW, assert_same_answer


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"context": "x" * 1_000_001}, "document has 1,000,001 characters"),
        ({"question": "x" * 10_001}, "question has 10,001 characters"),
        ({"history": [("x" * 10_001, "")]}, "question has 10,001 characters"),
        ({"history": [("why?", "x" * 1_000_001)]}, "past answer has 1,000,001 characters"),
        ({"history": [("why?", "")] * 1000}, "1,000 turns"),
    ],
)
def test_input_past_a_limit_never_reaches_the_model(eager, arch, monkeypatch, change, message):
    qa = eager(arch)
    monkeypatch.setattr(qa.reader.processor, "encode", lambda _: pytest.fail("it was read"))
    with pytest.raises(InputError, match=message):
        qa(**{"question": "why?", "context": REVIEW} | change)


def test_a_full_conversation_can_be_corrected_and_reset(eager, arch, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TURNS", 2)
    chat = eager(arch).conversation(REVIEW)
    first, _ = chat.ask("fan?"), chat.ask("why?")
    with pytest.raises(InputError, match="Start a new one"):
        chat.ask("and?")
    assert chat.correct("loud")["answer"] == "loud"
    chat.reset()
    assert chat.ask("fan?") == first


def test_a_labelled_dialog_with_too_many_turns_is_named():
    with pytest.raises(InputError, match=r"dialog 1: .*1,000 turns"):
        load_dialogs([{"document": REVIEW, "turns": [{"question": "why?", "answer": None}] * 1001}])


@pytest.mark.parametrize("word_turns", [1, 200])
def test_the_flow_model_reads_a_long_history_in_parts_with_the_same_result(eager, monkeypatch, word_turns):
    qa = eager("flow")
    processor = qa.reader.processor
    history = [("fan?", "loud"), ("why?", "small"), ("who?", ""), ("screen?", "bright")]

    def read():
        # Dialogs of different lengths in one batch, whose states are wanted.
        queries = [type(query)(query.document, query.turns, live=True) for query in processor.queries(DIALOGS)]
        outputs = qa.reader.forward(processor.collate([processor.encode(query)[0] for query in queries]))
        return qa(question="why?", context=REVIEW, history=history), outputs["flow_states"], outputs["end_logits"][0]

    answer, *tensors = read()
    monkeypatch.setattr(modeling_flow, "_WORD_TURNS_AT_ONCE", word_turns)
    turns_seen = []
    with qa.model.heads.register_forward_pre_hook(lambda _, inputs: turns_seen.append(inputs[0].shape[1])):
        in_parts, *tensors_in_parts = read()
    assert turns_seen[0] < len(DIALOGS[0].turns)
    assert_same_answer(in_parts, answer)
    torch.testing.assert_close(tensors_in_parts, tensors)
