"""Read the public data sets that have layouts of their own: Abg-CoQA, ePQA and SubjQA."""

import ast
import csv
import json
import zlib
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from modeling_rcrc import Answer, Dialog, Turn, load_dialogs
from modeling_rcrc.scoring import turn_f1

SUBJQA_DOMAINS = ("electronics", "grocery", "restaurants")

_OPEN_DOMAINS = ("wikipedia", "gutenberg", "cnn")
_NO_ANSWER = "ANSWERNOTFOUND"


def abg_coqa(data: Path, *, held_out: bool) -> list[Dialog]:
    """Unambiguous turns of the openly licensed domains, each after two turns of history. One story in six is held out.

    Guo et al. made it from CoQA.
    """
    items = [
        item for file in sorted(data.glob("coqa/coqa_abg_*.json")) for item in json.loads(file.read_bytes())["data"]
    ]
    stories = []
    for item in items:
        story, turns = item["story"], [*item["history_turns"], item["target_turn"]]
        usable = item["source"] in _OPEN_DOMAINS and item["ambiguity"] == "non_ambiguous"
        if usable and (zlib.crc32(story[:80].encode()) % 6 == 0) == held_out:
            questions = [{"input_text": turn["question"]} for turn in turns]
            stories.append(
                {"story": story, "questions": questions, "answers": [_answer(story, each) for each in turns]}
            )
    dialogs = load_dialogs(stories)
    return [Dialog(each.id, each.document, each.turns[-1:], history=each.turns[:-1]) for each in dialogs]


def _answer(story: str, turn: dict[str, Any]) -> dict[str, Any]:
    rationale = turn["rationale"].strip()
    start = story.find(rationale, max(turn.get("span_start", 0) - 10, 0)) if turn["answer"] != "unknown" else -1
    return {"input_text": turn["answer"], "span_start": start, "span_end": start + len(rationale)}


class ShopperQuestion(NamedTuple):
    """A question with sentences from reviews of its product that answer it fully, and that look close but do not."""

    question: str
    answering: list[str]
    irrelevant: list[str]


def epqa(data: Path) -> list[ShopperQuestion]:
    """By Shen et al."""
    by_label: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row in _rows(data / "epqa/dev.csv"):
        if row["source"] == "review":
            by_label[row["qid"], row["question"]][row["label"]].append(row["candidate"].strip())
    return [ShopperQuestion(question, found["2"], found["0"]) for (_, question), found in by_label.items()]


class SubjectiveQuestion(NamedTuple):
    """`spans` holds the offsets of every labeller's answer; `aspects` what the question and the review speak of."""

    question: str
    review: str
    spans: list[tuple[int, int]]
    aspects: str

    @property
    def turn(self) -> Turn:
        quotes = tuple(self.review[start:end] for start, end in self.spans)
        return Turn(self.question, quotes[0], "span", *self.spans[0], references=quotes)

    def f1(self, answer: str) -> float:
        return turn_f1("coqa", self.turn, answer or None)

    def overlaps(self, answer: Answer) -> bool:
        return answer["kind"] == "span" and any(a < answer["end"] and answer["start"] < b for a, b in self.spans)


def subjqa(file: Path) -> list[SubjectiveQuestion]:
    """By Bjerva et al. For measuring only: its terms do not allow more."""
    questions: dict[str, SubjectiveQuestion] = {}
    for row in _rows(file):
        review, aspects = row["review"].removesuffix(f" {_NO_ANSWER}"), f"{row['query_asp']} {row['nn_asp']}"
        asked = questions.setdefault(row["q_review_id"], SubjectiveQuestion(row["question"], review, [], aspects))
        if _NO_ANSWER not in row["human_ans_spans"]:
            asked.spans.append(ast.literal_eval(row["human_ans_indices"]))
    return list(questions.values())


def _rows(file: Path) -> list[dict[str, str]]:
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))
