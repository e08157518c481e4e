import sys

import pytest
import torch
from torch import nn

from modeling_rcrc import ConversationalQAPipeline, InputError, SlidingBertFlowQA, load_pipeline
from modeling_rcrc.models.word_tags import load_spacy
from modeling_rcrc.models.word_vectors import CoVe, WordVectors, read_glove, word_key
from tests.tiny import DIALOGS, REVIEW, assert_same_answer, build, dialog


def spacy_model(name):
    pytest.importorskip("spacy")
    pytest.importorskip(name)
    return name


def look_up(vectors, *words):
    return vectors(torch.tensor([(word_key(word), word_key(word.lower())) for word in words]))[0]


def write_glove(path, vectors):
    path.write_text("".join(f"{word} {' '.join(map(str, row))}\n" for word, row in vectors.items()), encoding="utf-8")
    return str(path)


@pytest.fixture
def cove_lstm(tmp_path):
    """Random weights in the layout of the published file."""
    lstm = nn.LSTM(300, 300, num_layers=2, bidirectional=True, batch_first=True)
    torch.save(lstm.state_dict(), tmp_path / "cove.pth")
    return lstm


def test_words_are_found_as_written_or_in_lower_case(tmp_path):
    file = tmp_path / "glove.txt"
    file.write_bytes("\ufeffapple 1 2\r\nApple 3 4\r\n\r\n. . . 5 6\r\ncafé 7 8\r\nlate 9 9\r\n".encode())
    keys, rows = read_glove(str(file), limit=5)
    vectors = WordVectors(*rows.shape)
    vectors.fill(keys, rows)
    found = look_up(vectors, "Apple", "APPLE", ". . .", "cafe\u0301", "late", "\ud83d")
    assert found.tolist() == [[3, 4], [1, 2], [5, 6], [7, 8], [0, 0], [0, 0]]


@pytest.mark.parametrize(("text", "line"), [("2 300\na 1 2\n", 1), ("a 1 2\nb 1\n", 2), ("a 1 x\n", 1), ("", 0)])
def test_a_broken_vector_file_names_its_line(tmp_path, text, line):
    (tmp_path / "glove.txt").write_text(text)
    with pytest.raises(InputError, match=f"glove.txt, line {line}:"):
        read_glove(str(tmp_path / "glove.txt"), limit=9)


def test_cove_equals_the_lstm_that_its_file_holds(tmp_path, cove_lstm):
    cove, vectors = CoVe(), torch.randn(1, 2, 5, 300)
    cove.fill(str(tmp_path / "cove.pth"))
    _, second = cove(vectors, torch.tensor([[5, 3]]))
    torch.testing.assert_close(second[0, 1, :3], cove_lstm(vectors[0, 1, :3])[0])


def test_tags_and_lemmas_come_from_spacy(encoder):
    model, processor = build("flow", encoder(), spacy_model=spacy_model("en_core_web_sm"))
    (row,) = processor.training_rows(
        [dialog("Microsoft bought keyboards in Paris \ud83d", ("Who buys a keyboard?", "Microsoft"))]
    )
    pos_tags, entity_types = ["", *model.config.pos_tags], ["", *model.config.entity_types]
    tags = [(pos_tags[pos], entity_types[entity]) for pos, entity in row.inputs["passage"]["tags"][0, :4]]
    assert tags == [("NNP", "ORG"), ("VBD", ""), ("NNS", ""), ("IN", "")]
    assert row.inputs["turn_features"][0, :4, :3].tolist() == [[0, 0, 0], [0, 0, 1], [0, 0, 1], [0, 0, 0]]


@pytest.mark.usefixtures("cove_lstm")
def test_a_checkpoint_with_every_feature_trains_and_needs_none_of_its_files(encoder, tmp_path):
    real = load_spacy(spacy_model("en_core_web_md")).vocab
    glove = write_glove(tmp_path / "glove.txt", {word: real[word].vector for word in ("fan", "loud", "noisy", "hours")})
    files = {"word_vectors": glove, "cove": str(tmp_path / "cove.pth")}
    model, processor = build("flow", encoder(), spacy_model=spacy_model("en_core_web_sm"), **files)
    loud, noisy, hours = look_up(model.word_vectors, "Loud", "noisy", "hours")
    assert torch.equal(loud, torch.tensor(real["loud"].vector))
    assert torch.cosine_similarity(loud, noisy, 0) > torch.cosine_similarity(loud, hours, 0)

    model.train()(**processor.collate(processor.training_rows(DIALOGS))).loss.backward()
    assert all(weight.grad.any() for weight in (model.word_vectors.corrections, *model.tags.parameters()))
    assert all(weight.grad is None for weight in model.cove.parameters())

    model.config.unknown_threshold = -1e3
    qa = ConversationalQAPipeline(model, tokenizer=processor.tokenizer, device="cpu")
    qa.save_pretrained(tmp_path / "saved")
    for name in ("glove.txt", "cove.pth"):
        (tmp_path / name).unlink()
    chat = load_pipeline(tmp_path / "saved").conversation(REVIEW)
    chat.ask("how is the fan?")
    assert_same_answer(chat.ask("why?"), qa(question="why?", context=REVIEW, history=chat.history[:1]))
    with pytest.raises(InputError, match="plain encoder"):
        SlidingBertFlowQA.from_pretrained(tmp_path / "saved", word_vectors="other.txt")
    assert str(tmp_path) not in (tmp_path / "saved" / "config.json").read_text()


def test_what_is_missing_is_named(encoder, checkpoint, tmp_path, monkeypatch):
    narrow, wide = (write_glove(tmp_path / f"{size}.txt", {"fan": [1] * size}) for size in (2, 300))
    for source, settings, message in [
        (encoder(), {"word_vectors": str(tmp_path / "absent.txt")}, "glove.840B"),
        (encoder(), {"word_vectors": narrow, "cove": wide}, "300-dimensional"),
        (encoder(), {"word_vectors": wide, "cove": wide}, "wmtlstm"),
        (checkpoint("flow"), {"word_vectors": wide}, "plain encoder"),
        (encoder(), {"spacy_model": str(tmp_path)}, "a path would not travel"),
    ]:
        with pytest.raises(InputError, match=message):
            SlidingBertFlowQA.from_pretrained(source, **settings)
    pytest.importorskip("spacy")
    with pytest.raises(InputError, match="python -m spacy download xx_absent"):
        SlidingBertFlowQA.from_pretrained(encoder(), spacy_model="xx_absent")
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(InputError, match="pip install spacy"):
        SlidingBertFlowQA.from_pretrained(encoder(), spacy_model="xx_absent")
