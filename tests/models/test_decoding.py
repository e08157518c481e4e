import pytest

from modeling_rcrc import AnswerChunkConfig
from modeling_rcrc.models.decoding import Acts, Candidate, Ranking, choose_answer

# The first document is sure to have an answer, but not where; the second leans to unknown.
UNSURE_WHERE = Ranking("loud", [Candidate("span", 0, 4, 0.5)], 3.0, Acts())
LEANS_TO_UNKNOWN = Ranking("soft", [Candidate("span", 0, 4, -0.1)], -0.1, Acts())


def test_a_candidate_that_its_document_rejects_does_not_outrank_an_answer():
    answer = choose_answer({"a": UNSURE_WHERE, "b": LEANS_TO_UNKNOWN}, AnswerChunkConfig(), top_k=2)
    assert (answer["answer"], answer["score"], answer["alternatives"]) == ("loud", pytest.approx(0.078, abs=1e-3), [])


def test_alternatives_to_unknown_keep_their_own_scores():
    answer = choose_answer({"a": UNSURE_WHERE, "b": LEANS_TO_UNKNOWN}, AnswerChunkConfig(), top_k=2, min_score=0.3)
    (alternative,) = answer["alternatives"]
    assert (answer["kind"], alternative["score"]) == ("unknown", pytest.approx(0.475, abs=1e-3))


def test_other_reviewers_must_pass_the_threshold_and_dissent_is_kept_before_repeats():
    said = {"a": ("Great", 4), "b": ("great", 3), "c": ("awful", 2), "d": ("maybe", -1)}
    rankings = {name: Ranking(text, [Candidate("span", 0, 5, m)], m, Acts()) for name, (text, m) in said.items()}
    for top_k, expected in ((2, ["c"]), (4, ["b", "c"])):
        answer = choose_answer(rankings, AnswerChunkConfig(), top_k=top_k, accepted_only=True)
        assert [each["document"] for each in answer["alternatives"]] == expected
