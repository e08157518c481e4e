"""Part-of-speech tags, entity types and lemmas from spaCy, which is an extra."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .errors import InputError
from .text import TokenizedText
from .tokenization import without_surrogates


class WordTags(NamedTuple):
    pos_tag: str
    entity_type: str
    lemma: str


@cache
def load_spacy(name: str) -> Any:
    try:
        import spacy
    except ImportError:
        raise InputError("This model's word features need spaCy. Install it with: pip install spacy") from None
    try:
        return spacy.load(name, exclude=["parser"])
    except OSError:
        raise InputError(f"spaCy has no pipeline {name!r}. Install it with: python -m spacy download {name}") from None


def tag_sets(name: str) -> tuple[list[str], list[str]]:
    """The part-of-speech tags and the entity types that a spaCy pipeline can give."""
    labels = load_spacy(name).pipe_labels
    return list(labels.get("tagger", ())), list(labels.get("ner", ()))


def tag_words(name: str, text: TokenizedText) -> list[WordTags]:
    """spaCy cuts words its own way, so each of ours takes the tags of the one that it starts in."""
    tokens = load_spacy(name)(without_surrogates(text.text))
    holders = np.searchsorted([token.idx for token in tokens], text.word_chars[:, 0], side="right") - 1
    return [WordTags(token.tag_, token.ent_type_, token.lemma_.lower()) for token in map(tokens.__getitem__, holders)]
