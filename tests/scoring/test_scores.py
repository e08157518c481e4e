import pytest

from modeling_rcrc.data.dialogs import load_dialogs
from modeling_rcrc.models.dialog import Dialog, Turn
from modeling_rcrc.models.errors import InputError
from modeling_rcrc.scoring import (
    Prediction,
    f1_interval,
    predictions_from_answers,
    read_predictions,
    score_dialogs,
    turn_f1,
)

NONE = "CANNOTANSWER"


def dialog(*references, id="d", style="coqa", domain="", **acts):
    turns = tuple(Turn("?", id=str(i), references=tuple(texts), **acts) for i, texts in enumerate(references, start=1))
    return Dialog(id, "", turns, style, domain)


def predict(*answers, id="d", **acts):
    return {(id, str(i)): Prediction(answer, **acts) for i, answer in enumerate(answers, start=1)}


@pytest.mark.parametrize(
    ("references", "answer", "em", "f1"),
    [
        (["white", "white", "white", "it was white"], "white", 100, 100),
        (["white", "it was white"], "white", 50, 75),
        (["red", "blue", "green", "pink"], "red", 75, 75),
        (["A"], "the", 100, 100),
        (["A"], "red", 0, 0),
        (["unknown"], "Unknown.", 100, 100),
        (["unknown"], "", 0, 0),
        (["well known"], "well-known", 0, 0),
        (["very very good"], "good very", 0, 80),
    ],
)
def test_coqa_turn(references, answer, em, f1):
    scores = score_dialogs([dialog(references)], predict(answer))
    assert scores == {"em": pytest.approx(em), "f1": pytest.approx(f1), "turns": 1, "domains": {}}


def test_coqa_domains_take_their_official_names_or_their_own():
    dialogs = [dialog(["red"], id="a", domain="cnn"), dialog(["red"], ["blue"], id="b", domain="laptop")]
    scores = score_dialogs(dialogs, predict("red", id="a") | predict("red", "green", id="b"))
    assert scores["domains"] == {"news": {"em": 100, "f1": 100, "turns": 1}, "laptop": {"em": 50, "f1": 50, "turns": 2}}


@pytest.mark.parametrize(
    ("style", "references", "answer", "f1"),
    [
        ("quac", ["red car", "red bus"], "red car", 0.75),
        ("quac", [NONE, "a b"], "cannotanswer", 0),
        ("quac", [NONE, "a b"], None, 1),
        ("quac", [NONE, "red", "red"], "red", 1),
        ("quac", [NONE, "red", "red"], None, 0),
        ("quac", ["A"], "the", 0),
        ("quac", ["red", "blue"], "red", None),
        ("coqa", ["unknown"], None, 1),
        ("coqa", ["red", "blue"], "red", 0.5),
    ],
)
def test_turn_f1(style, references, answer, f1):
    assert turn_f1(style, Turn("?", references=tuple(references)), answer) == f1


def test_quac_leaves_out_turns_whose_labellers_disagree():
    gold = dialog(["red car", "red bus"], ["red", "blue"], style="quac", yesno="x", followup="y")
    assert score_dialogs([gold], predict("red car", "green", yesno="x")) == {
        "f1": 75,
        "unfiltered_f1": 37.5,
        "heq_q": 100,
        "heq_d": 100,
        "yesno_accuracy": 100,
        "followup_accuracy": None,
        "unanswerable_accuracy": None,
    }


def test_quac_counts_a_missing_prediction_even_where_labellers_disagree():
    gold = dialog([NONE], ["red", "blue"], style="quac", yesno="x", followup="y")
    assert score_dialogs([gold], predict(NONE, yesno="x", followup="y")) == {
        "f1": 50,
        "unfiltered_f1": 50,
        "heq_q": 50,
        "heq_d": 0,
        "yesno_accuracy": 50,
        "followup_accuracy": 50,
        "unanswerable_accuracy": 100,
    }


def test_acts_that_the_gold_lacks_have_no_accuracy():
    assert score_dialogs([dialog(["red"], style="quac")], predict("red", yesno="x"))["yesno_accuracy"] is None


@pytest.mark.parametrize(
    ("dialogs", "message"),
    [
        ([], "no turns"),
        ([dialog(["red"]), dialog(["red"], id="e", style="quac")], "score them separately"),
        ([dialog(["red"]), dialog(["blue"])], "dialog 'd', turn '1' occurs 2 times"),
        ([dialog([])], "no references"),
        ([dialog(["red"], id="other")], "another data set"),
    ],
)
def test_dialogs_that_cannot_be_scored_are_refused(dialogs, message):
    with pytest.raises(InputError, match=message):
        score_dialogs(dialogs, predict("red"))


@pytest.mark.parametrize(("style", "unknown"), [("coqa", "unknown"), ("quac", NONE)])
def test_answers_become_official_texts(style, unknown):
    answers = [
        {"answer": "", "kind": "unknown", "yesno": None, "followup": None},
        {"answer": "red", "kind": "span", "yesno": "x", "followup": "m"},
    ]
    assert predictions_from_answers([dialog(["a"], ["b"], style=style)], [answers]) == {
        ("d", "1"): Prediction(unknown),
        ("d", "2"): Prediction("red", "x", "m"),
    }


def test_the_interval_resamples_whole_dialogs():
    dialogs = [dialog(*[["red"]] * 5, id=str(number)) for number in range(100)]
    predictions = {}
    for number in range(100):
        predictions |= predict(*["red" if number % 2 else "blue"] * 5, id=str(number))
    # 100 coin flips have a standard error of 5 points; 500 independent turns would have 2.2.
    interval = f1_interval(dialogs, predictions)
    assert interval == pytest.approx((50 - 1.96 * 5, 50 + 1.96 * 5), abs=1.5)
    assert interval == f1_interval(dialogs, predictions)


def score_files(folder, gold, predictions):
    dialogs = load_dialogs(folder / gold)
    return score_dialogs(dialogs, read_predictions(folder / "predictions" / predictions, dialogs[0].style))


@pytest.mark.parametrize(
    ("predictions", "official"),
    [
        (
            "quac_val_marcqap_base.jsonl",
            {
                "f1": 70.18477008,
                "unfiltered_f1": 66.98094644,
                "heq_q": 66.34717785,
                "heq_d": 10.4,
                "yesno_accuracy": 19.35189411,
                "followup_accuracy": 57.55362848,
                "unanswerable_accuracy": 72.61103634,
            },
        ),
        (
            "quac_val_marcqap_base_5pct.jsonl",
            {
                "f1": 57.33717120,
                "unfiltered_f1": 54.81649229,
                "heq_q": 50.14453066,
                "heq_d": 4.2,
                "unanswerable_accuracy": 61.64199192,
            },
        ),
    ],
)
def test_quac_validation_scores_equal_the_official_ones(real_data, predictions, official):
    scores = score_files(real_data, "quac/val_v0.2.json", predictions)
    assert {key: scores[key] for key in official} == pytest.approx(official, abs=1e-8)


def test_quac_validation_keeps_the_official_number_of_turns(real_data):
    dialogs = load_dialogs(real_data / "quac/val_v0.2.json")
    f1s = [turn_f1("quac", turn, None) for each in dialogs for turn in each.turns]
    assert (len(f1s), len(f1s) - f1s.count(None)) == (7354, 6573)


def rounded(scores):
    return round(scores["em"], 1), round(scores["f1"], 1)


def test_coqa_scores_equal_the_official_ones(real_data):
    scores = score_files(real_data, "coqa/dev_sample.json", "coqa_dev_drqa_pgnet.json")
    assert (*rounded(scores), scores["turns"]) == (52.7, 63.8, 131)
    assert {domain: rounded(each) for domain, each in scores["domains"].items()} == {
        "children_stories": (49.4, 61.7),
        "mid-high_school": (50.0, 59.0),
        "news": (58.1, 66.7),
        "wikipedia": (53.8, 74.9),
    }


def test_rc2_scores_equal_the_official_ones(real_data):
    scores = score_files(real_data, "rc2/laptop/test.json", "rc2_laptop_test_perturbed.json")
    assert (*rounded(scores), scores["turns"]) == (36.6, 55.3, 804)
