"""A live dialog that remembers its turns."""

from collections.abc import Mapping

from .dialog import Answer, DocumentId
from .dialog_state import DialogState
from .reader import Reader
from .text import TokenizedText


class Conversation:
    """Made by the pipeline's `conversation`. Give each person their own; the pipeline can be shared.

    Attributes:
        history: The `(question, answer)` pairs so far, in the form that the pipeline's `history` takes.
    """

    def __init__(
        self, reader: Reader, documents: Mapping[DocumentId, TokenizedText], *, top_k: int = 1, min_score: float = 0.0
    ) -> None:
        self._reader = reader
        self._state = DialogState(documents, live=True)
        self._top_k = top_k
        self._min_score = min_score
        self.history: list[tuple[str, Answer]] = []

    def ask(self, question: str, *, top_k: int | None = None, min_score: float | None = None) -> Answer:
        """Answer in the light of the turns so far. The options default to those of the conversation."""
        (answer,) = self._reader.reply(
            [(self._state, question)],
            top_k=self._top_k if top_k is None else top_k,
            min_score=self._min_score if min_score is None else min_score,
        )
        self.history.append((question, answer))
        return answer

    def reset(self) -> None:
        """Forget every turn, and keep the documents."""
        self._state = DialogState(self._state.documents, live=True)
        self.history = []
