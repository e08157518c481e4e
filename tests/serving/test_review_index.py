import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_rcrc import InputError, ReviewIndex, Turn
from tests.tiny import assert_same_answer

FILLER = [f"Parcel number {number} arrived on a Tuesday in a brown box." for number in range(40)]
PADDING = "We opened the brown box after dinner on a rainy Tuesday. " * 12
REVIEWS = {
    **{f"filler{number}": text for number, text in enumerate(FILLER)},
    "fan": f"{PADDING}The fan is loud because it is small. {PADDING}",
    "screen": "The screen is bright and sharp.",
    "screens": "Both screens are dim.",
    "battery": "The battery lasts ten hours.",
    "paint": "The paint lasts a week.",
    "light": "It is very light.",
}


@pytest.fixture(scope="module")
def index():
    return ReviewIndex(REVIEWS)


def answered(question, name, quote):
    start = REVIEWS[name].index(quote)
    return Turn(question, quote, "span", start, start + len(quote)), name


FAN = answered("how is the fan?", "fan", "loud")


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How is the SCREEN?", {"screen", "screens"}),
        ("what do you think of the batteries?", {"battery"}),
        ("is it heavy?", {"light"}),
    ],
)
def test_a_question_finds_the_reviews_on_its_topic(index, question, expected):
    assert index.search(question).keys() == expected


@pytest.mark.parametrize("question", ["why?", "How long?", "why is that?", "how so?", "which one?", "why is it?"])
def test_a_bare_follow_up_stays_with_the_last_review(index, question):
    unanswered = (Turn("who won?"), None)
    for turns in ([FAN], [answered("screen?", "screen", "bright"), FAN, unanswered]):
        ((name, passage),) = index.search(question, turns).items()
        assert name == "fan"
        assert "loud because it is small" in REVIEWS[name][passage.start : passage.end]


def test_a_new_topic_searches_again(index):
    assert index.search("and the screen?", [FAN]).keys() == {"fan", "screen", "screens"}
    assert ReviewIndex(REVIEWS, passages=1).search("and the battery?", [FAN]).keys() == {"fan", "battery"}


@pytest.mark.parametrize(
    ("question", "review"),
    [
        ("How is the typing?", "Typing is a joy."),
        ("What is bad?", "The hinge is bad."),
        ("What do you love?", "Love it."),
    ],
)
def test_a_question_that_only_resembles_a_follow_up_searches_again(question, review):
    assert ReviewIndex(REVIEWS | {"new": review}).search(question, [FAN]).keys() == {"fan", "new"}


def test_a_pronoun_prefers_the_last_topic(index):
    for topic in ("battery", "paint"):
        assert next(iter(index.search("how long does it last?", [(Turn(f"how is the {topic}?"), None)]))) == topic


def test_what_is_read_does_not_grow_with_the_reviews():
    def characters(count):
        many = ReviewIndex(f"{PADDING}The fan of unit {number} is loud. {PADDING}" for number in range(count))
        passages = many.search("how is the fan?")
        assert all("fan" in many.documents[name][start:end] for name, (start, end, _) in passages.items())
        return sum(end - start for start, end, _ in passages.values())

    assert characters(10) == characters(500) <= 2000


def test_reviews_that_fit_are_read_whole():
    reviews = [PADDING * 2, "Runs hot.", "Runs cool."]
    assert ReviewIndex(reviews).search("which brand?")[0][:2] == (0, len(reviews[0].rstrip()))


def test_reviews_that_match_nothing_are_read_with_less_trust(index):
    matched, unmatched = (index.search(question).values() for question in ("a brown box?", "who won the match?"))
    assert len(matched) == len(unmatched) == 5
    assert max(passage.prior for passage in unmatched) < min(passage.prior for passage in matched)


def test_a_partial_match_is_trusted_less_among_more_reviews():
    def prior(others):
        return ReviewIndex(["The colours match.", *FILLER[:others]]).search("whose match scores?")[0].prior

    assert 0 == prior(0) > prior(10) > prior(40)


def test_a_few_reviews_are_read_whatever_their_words_and_repeats_count_once():
    assert ReviewIndex(["Runs cool.", " ", "Runs hot.", "Runs cool. "]).search("temperature?").keys() == {0, 2}


def test_an_index_of_one_review_answers_as_the_review_does(eager, arch):
    review = "The screen is bright and sharp. The fan is loud because it is small."
    chats = [eager(arch).conversation(context) for context in (review, ReviewIndex([review]))]
    for question in ("how is the fan?", "why?", "who won?"):
        assert_same_answer(*(chat.ask(question) for chat in chats))


def test_answers_quote_their_reviews_and_are_the_same_without_state(eager, arch, index):
    qa = eager(arch)
    chat = qa.conversation(index)
    for question in ("how is the fan?", "why?", "how is the screen?", "does it last?"):
        stateless = qa(question=question, context=index, history=json.loads(json.dumps(chat.history)))
        answer = chat.ask(question)
        assert_same_answer(answer, stateless)
        for each in (answer, *answer["alternatives"]):
            assert REVIEWS[each["document"]][each["start"] : each["end"]] == each["answer"]
    assert chat.history[0][1]["document"] == chat.history[1][1]["document"] == "fan"


def test_alternatives_are_the_other_reviewers(eager, index):
    answer = eager("chunk")(question="how is the screen?", context=index)
    assert sorted(each["document"] for each in (answer, *answer["alternatives"])) == ["screen", "screens"]
    assert eager("chunk")(question="how is the screen?", context=index, top_k=1)["alternatives"] == []


@pytest.mark.parametrize("reviews", [[], ["", " "]])
def test_with_nothing_to_read_the_answer_is_unknown(eager, reviews):
    assert eager("chunk").conversation(ReviewIndex(reviews)).ask("who won the match?")["kind"] == "unknown"


def test_threads_share_an_index(index):
    questions = [f"how is the {topic}{number}? screen" for topic in ("fan", "key") for number in range(50)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(index.search, questions)) == list(map(index.search, questions))


@settings(max_examples=60)
@given(st.lists(st.text("ab .\n画\ud83d", max_size=600), max_size=8), st.text("ab ?画", min_size=1))
def test_any_text_gives_passages_within_it(reviews, question):
    for name, (start, end, prior) in ReviewIndex(reviews).search(question).items():
        assert 0 <= start < end <= len(reviews[name])
        assert prior <= 0


def test_ids_from_numpy_are_ready_for_json():
    assert json.dumps(list(ReviewIndex(["a", "b"], ids=np.array([7, 9])).documents)) == "[7, 9]"


@pytest.mark.parametrize(
    ("reviews", "ids", "message"),
    [
        ("one text", None, "list of reviews"),
        (["a", "b"], ["x"], "2 reviews but 1 ids"),
        (["a", "b"], ["x", "x"], "2 reviews have the id 'x'"),
        (["a", float("nan")], None, "Review 1: A document must be text"),
        (["a"], [None], "id must be text"),
    ],
)
def test_bad_reviews_are_refused(reviews, ids, message):
    with pytest.raises(InputError, match=message):
        ReviewIndex(reviews, ids=ids)
