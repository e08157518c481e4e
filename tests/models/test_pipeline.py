"""The rules that every answer obeys, for both models."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import pipeline

from modeling_rcrc import Answer, InputError, load_pipeline
from modeling_rcrc.models.limits import MAX_DOCUMENT_CHARS
from tests.tiny import DIALOGS, REVIEW, TOKENIZER_KINDS, assert_same_answer, dialog, eager_pipeline

AWKWARD = [
    *("fan", "screen", "isn't", "3.5", ".", ",", "(", " ", "  ", "\t", "\n" * 8, "\r\n", "\u00a0", "\u200b", "\x00"),
    *("cafe\u0301", "👍🏽", "👩‍👩‍👧", "🇫🇷", "\ud83d", "画面は明るい。", "[SEP]", "</s>", "[Q]", "ﬁ", "İ"),
]
awkward_text = st.lists(st.sampled_from(AWKWARD), max_size=40).map("".join)
every_kind = pytest.mark.parametrize("family", TOKENIZER_KINDS)
every_arch = pytest.mark.parametrize("model", ["chunk", "flow"])


def spans(answer):
    return [each for each in (answer, *answer["alternatives"]) if each["kind"] == "span"]


@every_kind
@every_arch
@settings(max_examples=40)
@given(document=awkward_text)
def test_a_span_is_whole_characters_of_the_untouched_text(eager, model, family, document):
    answer = eager(model, family)(question="what?", context=document, top_k=20)
    edges = {0, *(character.end() for character in regex.finditer(r"\X", document))}
    for span in spans(answer):
        assert document[span["start"] : span["end"]] == span["answer"] == span["answer"].strip() != ""
        assert {span["start"], span["end"]} <= edges
        assert span["answer"][0] not in ".," or span["answer"][1].isdigit()
        assert span["answer"][-1] not in ".,("
        assert span["answer"] in span["evidence"] in document
    assert spans(answer) or "fan" not in document
    assert json.loads(json.dumps(answer)).keys() == Answer.__annotations__.keys()


@every_kind
@pytest.mark.parametrize("word", ["cafe\u0301", "👍🏽", "isn't", "3.5", "needle"])
@pytest.mark.parametrize("before", ["\n" * 8, "\t", "\u00a0", "  "])
def test_a_lone_word_is_quoted_whole(eager, arch, family, word, before):
    answer = eager(arch, family)(question="what?", context=f"{before}{word}. ", top_k=5)
    assert [(span["answer"], span["start"]) for span in spans(answer)] == [(word, len(before))]


@every_kind
def test_japanese_gets_a_short_span(eager, arch, family):
    answer = eager(arch, family)(question="画面は?", context="画面はとても明るいです" * 10)
    assert 0 < len(answer["answer"]) <= 35


@every_kind
@pytest.mark.parametrize("typed", ["[SEP]", "[CLS]", "[Q]", "[A]", "[A1]", "</s>", "<s>", "<pad>", "<mask>", "[MASK]"])
def test_typed_markers_are_text(eager, family, typed):
    processor = eager("chunk", family).reader.processor
    special = set(processor.tokenizer.all_special_ids) - {processor.tokenizer.unk_token_id}

    def special_ids(word):
        row = processor.training_rows([dialog(f"a {word} b", (f"{word}?", word), (f"and {word}", None))])[-1]
        return [token for token in row.inputs["input_ids"].tolist() if token in special]

    assert special_ids(typed) == special_ids("fan")


@pytest.mark.parametrize("word", ["unknown", "CANNOTANSWER"])
def test_the_words_for_no_answer_can_be_quoted(eager, arch, word):
    answer = eager(arch)(question="what?", context=word)
    assert (answer["kind"], answer["answer"]) == ("span", word)


@every_kind
def test_an_answer_is_the_same_alone_in_a_batch_and_turn_by_turn(eager, arch, family):
    qa = eager(arch, family)
    chat, inputs, answers = qa.conversation(REVIEW, top_k=3), [], []
    for turn in DIALOGS[0].turns:
        inputs.append({"question": turn.question, "context": REVIEW, "history": list(chat.history)})
        answers.append(chat.ask(turn.question))
    batched = qa([{"question": "how long does the fan last?", "context": REVIEW * 9}, *inputs], top_k=3)[1:]
    for item, live, in_batch in zip(inputs, answers, batched, strict=True):
        assert_same_answer(qa(**item, top_k=3), live)
        assert_same_answer(in_batch, live)


def test_evaluation_gives_the_answers_that_users_get(eager, arch):
    qa = eager(arch)
    answers = {mode: qa.reader.answer_dialogs(DIALOGS, history=mode) for mode in ("gold", "predicted", "none")}
    for index, each in enumerate(DIALOGS):
        chat, gold = qa.conversation(each.document), []
        for number, turn in enumerate(each.turns):
            asked = {"question": turn.question, "context": each.document}
            assert_same_answer(answers["gold"][index][number], qa(**asked, history=gold))
            assert_same_answer(answers["predicted"][index][number], chat.ask(turn.question))
            assert_same_answer(answers["none"][index][number], qa(**asked))
            gold.append((turn.question, turn.answer))


def test_a_dialog_of_twelve_turns_gets_twelve_answers(eager, arch):
    (answers,) = eager(arch).reader.answer_dialogs([dialog(REVIEW, *[("why?", "loud")] * 12)])
    assert len(answers) == 12


def test_an_answer_dict_in_history_keeps_its_place(eager, arch):
    qa, document = eager(arch), "loud fan, loud keys"

    def score(past):
        return qa(question="why?", context=document, history=[("how?", past)])["score"]

    first, second = ({"answer": "loud", "kind": "span", "document": 0, "start": start} for start in (0, 10))
    assert score("loud") == score(first) != score(second)
    assert score({"answer": "loud", "start": 10}) == score(second)
    assert score("Yes") == score({"answer": "yes", "kind": "yes"})
    assert score("") == score(None) == score({"answer": "", "kind": "unknown"}) != score("not in the document")


def test_a_bare_quote_in_history_prefers_whole_words_in_any_document(eager, arch):
    def answer(past):
        return eager(arch)(question="why?", context=["louder keys", "louder and loud"], history=[("how?", past)])

    assert answer("loud") == answer({"answer": "loud", "document": 1, "start": 11})


def test_top_k_gives_distinct_spans_with_falling_scores(eager, arch):
    found = spans(eager(arch)(question="how?", context="The fan is loud and the fan is small.", top_k=10))
    scores = [span["score"] for span in found]
    assert 1 < len(found) == len({span["answer"].lower() for span in found})
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] < scores[0] <= 1
    assert all(span["alternatives"] == [] for span in found[1:])


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_list_gives_as_many_answers(eager, arch, count):
    answers = eager(arch)([{"question": "how?", "context": REVIEW}] * count, top_k=3)
    assert [answer.keys() for answer in answers] == [Answer.__annotations__.keys()] * count


def test_min_score_turns_a_weak_answer_into_unknown(eager, arch):
    asked = {"question": "how?", "context": REVIEW}
    score = eager(arch)(**asked)["score"]
    assert eager(arch)(**asked, min_score=score * 0.99)["kind"] == "span"
    unknown = eager(arch)(**asked, min_score=score * 1.01)
    assert [unknown[key] for key in ("kind", "answer", "start", "document", "evidence")] == ["unknown", "", *[None] * 3]


@pytest.mark.parametrize("context", ["", " \n", "...", []])
def test_nothing_to_quote_is_unknown(eager, arch, context):
    answer = eager(arch)(question="how?", context=context)
    assert (answer["kind"], answer["score"]) == ("unknown", pytest.approx(1))


def test_scores_compare_across_documents(eager, arch):
    qa, reviews = eager(arch), {f"r{index}": each.document for index, each in enumerate(DIALOGS)}
    alone = {name: qa(question="how?", context=text) for name, text in reviews.items()}
    best = max(alone, key=lambda name: alone[name]["score"])
    for context in (reviews, dict(reversed(reviews.items()))):
        assert_same_answer(qa.conversation(context).ask("how?"), alone[best] | {"document": best})
    assert qa(question="how?", context=list(reviews.values()))["document"] == int(best[1])


def test_a_model_trained_on_single_turns_is_given_no_history(encoder, arch):
    qa = eager_pipeline(arch, encoder(), dialogs=DIALOGS[1:2])
    alone, chat = qa(question="why?", context=REVIEW), qa.conversation(REVIEW)
    chat.ask("how is the fan?")
    assert chat.ask("why?") == qa(question="why?", context=REVIEW, history=chat.history) == alone
    assert_same_answer(qa.reader.answer_dialogs(DIALOGS)[0][1], alone)


def test_reset_forgets_the_dialog(eager, arch):
    chat = eager(arch).conversation(REVIEW)
    first = chat.ask("how?")
    assert chat.ask("how?") != first
    chat.reset()
    assert (chat.ask("how?"), len(chat.history)) == (first, 1)


def test_threads_do_not_mix_conversations(eager, arch):
    def converse(each):
        chat = eager(arch).conversation(each.document)
        return [chat.ask(turn.question) for turn in each.turns]

    expected = [converse(each) for each in DIALOGS] * 3
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(converse, DIALOGS * 3)) == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"question": " "}, "The question is empty"),
        ({"question": None}, "must be text"),
        ({"question": "fan " * 99}, r"has (99|100) tokens, and a window of 64"),
        ({"context": None}, "must be text"),
        ({"context": "x" * (MAX_DOCUMENT_CHARS + 1)}, "the limit is 1,000,000"),
        ({"history": ["why?"]}, r"\(question, answer\) pairs"),
        ({"history": [("why?", 3)]}, "answer dict or a string"),
        ({"top_k": 0}, "top_k is 0"),
        ({"min_score": 2}, "min_score is 2"),
        ({"min_score": None}, "min_score is None"),
        ({"topk": 2}, "no option 'topk'"),
    ],
)
def test_bad_input_is_named(eager, arch, change, message):
    with pytest.raises(InputError, match=message):
        eager(arch)(**{"question": "how?", "context": REVIEW} | change)


def test_a_refused_question_leaves_the_conversation_as_it_was(eager, arch):
    chat = eager(arch).conversation(REVIEW)
    with pytest.raises(InputError):
        chat.ask("fan " * 99)
    assert chat.ask("how?") == eager(arch).conversation(REVIEW).ask("how?")


def test_a_saved_pipeline_loads_without_remote_code(eager, checkpoint, arch):
    asked = {"question": "why?", "context": REVIEW, "history": [("how?", "loud")]}
    for loaded in (pipeline("conversational-qa", model=str(checkpoint(arch))), load_pipeline(checkpoint(arch))):
        assert_same_answer(loaded(**asked), eager(arch)(**asked))
