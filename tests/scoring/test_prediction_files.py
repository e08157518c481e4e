import json
from dataclasses import replace

import pytest

from modeling_rcrc.data.dialogs import load_dialogs
from modeling_rcrc.models.errors import InputError
from modeling_rcrc.scoring import Prediction, read_predictions, score_dialogs, write_predictions


@pytest.fixture
def path(tmp_path):
    return tmp_path / "predictions.json"


def dialogs(style):
    turns = [{"question": "?", "answer": answer, "yesno": "x"} for answer in ("red", "car", None)]
    return load_dialogs([{"id": "d", "style": style, "document": "red car", "turns": turns}])


def test_coqa_predictions_are_one_array(path):
    predictions = {("d", "1"): Prediction("café \ud83d"), ("d", "3"): Prediction("unknown")}
    write_predictions(path, dialogs("coqa"), predictions)
    assert json.loads(path.read_bytes()) == [
        {"id": "d", "turn_id": 1, "answer": "café \ud83d"},
        {"id": "d", "turn_id": 3, "answer": "unknown"},
    ]
    assert read_predictions(path, "coqa") == predictions


def test_quac_predictions_list_acts_even_if_there_are_none(path):
    predictions = {("d", "d_q#0"): Prediction("red"), ("d", "d_q#2"): Prediction("CANNOTANSWER", followup="n")}
    write_predictions(path, dialogs("quac"), predictions)
    assert json.loads(path.read_bytes()) == {
        "qid": ["d_q#0", "d_q#2"],
        "best_span_str": ["red", "CANNOTANSWER"],
        "yesno": [None, None],
        "followup": [None, "n"],
    }
    assert read_predictions(path, "quac") == predictions


def test_a_failed_write_keeps_the_old_file(path):
    path.write_text("old")
    [good] = dialogs("quac")
    predictions = {("d", "d_q#0"): Prediction("red"), ("e", "d_q#0"): Prediction("red")}
    with pytest.raises(InputError, match="must start with its dialog's id, 'e'"):
        write_predictions(path, [good, replace(good, id="e")], predictions)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_missing_repeated_and_unknown_ids_share_one_warning(path, caplog):
    rows = [("d", "blue"), ("d", "red"), ("x", "red"), ("y", "red"), ("z", "red")]
    path.write_text(json.dumps([{"id": id, "turn_id": 1, "answer": answer} for id, answer in rows]))
    assert score_dialogs(dialogs("coqa"), read_predictions(path, "coqa"))["f1"] == pytest.approx(100 / 3)
    assert caplog.messages == [
        "Predictions for 3 turns: 2 missing (scored 0), 1 repeated (the last one counts), "
        "3 with an unknown id (ignored)."
    ]


def test_complete_predictions_give_no_warning(caplog):
    score_dialogs(dialogs("coqa"), {("d", turn_id): Prediction("red") for turn_id in "123"})
    assert caplog.messages == []


@pytest.mark.parametrize(
    ("style", "text", "message"),
    [
        ("coqa", '{"qid": ["d_q#0"], "best_span_str": ["red"]}', "read as coqa predictions: 'id' is missing"),
        ("coqa", '[{"id": "d", "turn_id": 1, "answer": 7}]', "'answer' must be text, not 7"),
        ("quac", '{"qid": ["d_q#0"], "best_span_str": []}', "differ in length"),
        ("quac", '{"qid": ["d"], "best_span_str": ["red"]}', "_q#"),
        ("quac", "", "empty"),
    ],
)
def test_bad_files_are_named(path, style, text, message):
    path.write_text(text)
    with pytest.raises(InputError, match=f"predictions.json: .*{message}"):
        read_predictions(path, style)
