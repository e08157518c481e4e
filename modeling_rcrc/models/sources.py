"""Where a dialog's answers come from: documents that are all read, or many that are searched."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from .dialog import DocumentId, Turn
from .text import TokenizedText

# Each turn with the id of the document that it quotes.
PastTurns = Sequence[tuple[Turn, DocumentId | None]]


class Passage(NamedTuple):
    """A part of a document. `prior` is added to the log-odds of every answer in it."""

    start: int
    end: int
    prior: float = 0.0


@runtime_checkable
class Retriever(Protocol):
    """Chooses what to read of many documents, as `ReviewIndex` does."""

    documents: Mapping[DocumentId, str]

    def search(self, question: str, turns: PastTurns = ()) -> Mapping[DocumentId, Passage]:
        """The passage to read of each chosen document. It must depend on nothing but the arguments."""


Selection = dict[DocumentId, tuple[Passage, TokenizedText]]


class WholeDocuments:
    """Every question reads every document."""

    searched = False

    def __init__(self, documents: Mapping[DocumentId, TokenizedText]) -> None:
        self.texts: Mapping[DocumentId, str] = {name: document.text for name, document in documents.items()}
        self._selection = {name: (Passage(0, len(document.text)), document) for name, document in documents.items()}

    def select(self, question: str, turns: PastTurns) -> Selection:
        return self._selection


class SearchedDocuments:
    """A question reads the passages that a retriever finds for it."""

    searched = True

    def __init__(self, retriever: Retriever, tokenize: Callable[[Sequence[str]], list[TokenizedText]]) -> None:
        self.texts = retriever.documents
        self._retriever = retriever
        self._tokenize = tokenize

    def select(self, question: str, turns: PastTurns) -> Selection:
        passages = self._retriever.search(question, turns)
        tokenized = self._tokenize([self.texts[name][start:end] for name, (start, end, _) in passages.items()])
        return {name: (passages[name], text) for name, text in zip(passages, tokenized, strict=True)}


Source = WholeDocuments | SearchedDocuments
