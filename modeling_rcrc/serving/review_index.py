"""Search all of a product's reviews for the few passages that a question needs."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

import bm25s
import numpy as np

from ..models.dialog import DocumentId
from ..models.errors import InputError, located
from ..models.limits import check_document
from ..models.sources import Passage, PastTurns
from .passages import Sentences
from .search_terms import Concept, Search, plan_search, terms

# BM25 shortlists reviews, and their best sentences decide which are read.
_SHORTLIST = 30
# In characters: a turn's budget for each passage that it may read, what the question and its history take of that
# before each passage, and the least that is read of the review last quoted.
_BUDGET = 430
_QUESTION = 150
_LAST_QUOTED = 500
_TOPIC_WEIGHT = 0.3
# Log-odds taken from a passage's answers: for each e-fold of passages read, and, if it has none of the question's
# terms, for each e-fold of reviews searched.
_CROWD_PENALTY = 2.0
_MISMATCH_PENALTY = 3.0


class ReviewIndex:
    """The reviews of one product, indexed once for any number of conversations and threads.

    Args:
        reviews: Texts, or a mapping from ids to texts.
        ids: What answers call the reviews. By default, their positions.
        passages: From how many reviews a question reads a passage. A turn's time grows in proportion.

    Example:
        >>> index = ReviewIndex(["The fan is loud.", "Great screen."], ids=["r1", "r2"])
        >>> load_pipeline().conversation(index).ask("how is the screen?")["document"]
        'r2'
    """

    def __init__(
        self,
        reviews: Iterable[str] | Mapping[DocumentId, str],
        ids: Iterable[DocumentId] | None = None,
        *,
        passages: int = 5,
    ) -> None:
        if not isinstance(passages, int) or passages < 1:
            raise InputError(f"passages is {passages!r}, but must be a whole number of at least 1.")
        self.passages = passages
        self.documents: Mapping[DocumentId, str] = _by_id(reviews, ids)
        # A repeated review would take several places, and pass for several reviewers.
        first_ids = {text.strip(): name for name, text in reversed(list(self.documents.items()))}
        self._ids = [name for name, text in self.documents.items() if text.strip() and first_ids[text.strip()] == name]
        self._bm25 = bm25s.BM25()
        # The empty term keeps the vocabulary and each length above zero.
        self._bm25.index([["", *terms(self.documents[name])] for name in self._ids] or [[""]], show_progress=False)

    def search(self, question: str, turns: PastTurns = ()) -> dict[DocumentId, Passage]:
        """Choose a passage of each review to read, the most promising first.

        The review that gave the last answer is always among them, and is the only one for a bare follow-up.
        """
        search = plan_search(question, [turn.question for turn, _ in turns])
        last, offset = next(((name, turn.start or 0) for turn, name in reversed(turns) if name is not None), (None, 0))
        weights, scores = self._score(search)
        shortlist = [] if last is not None and not search.wanted else self._shortlist(scores)
        reviews = {name: Sentences(self.documents[name]) for name in [last, *shortlist] if name is not None}
        best = {name: review.best(weights) for name, review in reviews.items()}
        places = self.passages if last is None else max(self.passages, 2)  # or a dialog could never move on
        chosen = sorted(reviews, key=lambda name: (name != last, -best[name][0]))[:places]

        wanted = {concept: weights[concept] for concept in search.wanted}
        budget = _BUDGET * places - _QUESTION * len(chosen)
        sizes = _share(budget, {name: len(self.documents[name]) for name in chosen})
        passages = {}
        for name in chosen:
            review, (weight, centre) = reviews[name], best[name]
            if name == last and (search.looks_back or not weight):
                centre = review.holding(offset)
            kept = review.around(centre, max(sizes[name], _LAST_QUOTED if name == last else 0))
            # Each passage is one more chance of a made-up answer, and among many reviews some match by accident.
            prior = -_CROWD_PENALTY * math.log(len(chosen))
            if wanted and name != last:
                missing = max(1 - review.weight(kept, wanted) / sum(wanted.values()), 0)
                prior -= _MISMATCH_PENALTY * math.log(len(self._ids)) * missing
            passages[name] = Passage(*review.characters(kept), prior)
        return passages

    def _score(self, search: Search) -> tuple[dict[Concept, float], np.ndarray]:
        """Each concept's weight, which is higher the rarer it is, and each review's BM25 score."""
        weights, scores = {}, np.zeros(len(self._ids), dtype=np.float32)
        for concept in search.wanted + search.topic:
            share = 1.0 if concept in search.wanted else _TOPIC_WEIGHT
            found = np.max([self._bm25.get_scores([term]) for term in concept], axis=0)[: len(scores)]
            weights[concept] = share * math.log(1 + (len(scores) + 1) / (np.count_nonzero(found) + 1))
            scores += share * found * (concept in search.wanted or scores > 0)
        return weights, scores

    def _shortlist(self, scores: np.ndarray) -> list[DocumentId]:
        """The reviews that match best. Where there are only a few, or none matches, any may answer."""
        open_to_all = len(scores) <= self.passages or not scores.any()
        matching = np.arange(len(scores)) if open_to_all else np.flatnonzero(scores)
        ranked = matching[np.argsort(-scores[matching], kind="stable")]
        return [self._ids[index] for index in ranked[: max(_SHORTLIST, self.passages)]]


def _share(budget: int, lengths: Mapping[DocumentId, int]) -> dict[DocumentId, int]:
    """Divide `budget` evenly, and pass what a short review leaves to the longer ones."""
    shares: dict[DocumentId, int] = {}
    for name in sorted(lengths, key=lengths.__getitem__):
        shares[name] = min(lengths[name], (budget - sum(shares.values())) // (len(lengths) - len(shares)))
    return shares


def _by_id(
    reviews: Iterable[str] | Mapping[DocumentId, str], ids: Iterable[DocumentId] | None
) -> dict[DocumentId, str]:
    if isinstance(reviews, str | bytes):
        raise InputError("Give a list of reviews. A single text needs no index.")
    texts = list(reviews.values() if isinstance(reviews, Mapping) else reviews)
    if ids is None:
        ids = reviews if isinstance(reviews, Mapping) else range(len(texts))
    names = [name.item() if isinstance(name, np.generic) else name for name in ids]  # answers must be JSON-ready
    if len(names) != len(texts):
        raise InputError(f"There are {len(texts):,} reviews but {len(names):,} ids.")
    for name, text in zip(names, texts, strict=True):
        if not isinstance(name, int | str):
            raise InputError(f"A review's id must be text or a whole number, not {name!r}.")
        with located(f"Review {name!r}"):
            check_document(text)
    for name, uses in Counter(names).most_common(1):
        if uses > 1:
            raise InputError(f"{uses} reviews have the id {name!r}. Give each its own.")
    return dict(zip(names, texts, strict=True))
