"""The word-overlap arithmetic that the CoQA and QuAC scorers share."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import add

# A word's repeats are numbered, so that what two bags share is a plain intersection.
Bag = set[str]

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
_ARTICLES = re.compile(r"\b(?:a|an|the)\b")


def normalize(text: str) -> list[str]:
    """Split into lower-case words, without ASCII punctuation or articles."""
    return _ARTICLES.sub(" ", _PUNCTUATION.sub("", text.lower())).split()


def bag_of(words: Sequence[str]) -> Bag:
    bag = set(words)
    if len(bag) < len(words):
        bag.update(f"{word} {repeat}" for word, count in Counter(words).items() for repeat in range(1, count))
    return bag


def word_f1(first: Bag, second: Bag) -> float:
    """F1 of two bags of words; 0 when they share none."""
    shared = len(first & second)
    if not shared:
        return 0.0
    precision, recall = shared / len(first), shared / len(second)
    return 2 * precision * recall / (precision + recall)


def mean(values: Sequence[float]) -> float:
    """Add from left to right: `sum` rounds differently from Python 3.12 on, which changes HEQ's ties."""
    return reduce(add, values) / len(values)


def leave_one_out(scores: Sequence[float]) -> float:
    """Average, over each reference left out in turn, the best score against the others."""
    if len(scores) == 1:
        return scores[0]
    *_, second, best = sorted(scores)
    winner = scores.index(best)
    return mean([second if left_out == winner else best for left_out in range(len(scores))])
