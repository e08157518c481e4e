"""A live dialog that remembers its turns."""

from .dialog import Answer
from .dialog_state import DialogState
from .reader import Reader


class Conversation:
    """Made by the pipeline's `conversation`. Give each person their own; the pipeline can be shared.

    Attributes:
        history: The `(question, answer)` pairs so far, in the form that the pipeline's `history` takes.
    """

    def __init__(self, reader: Reader, state: DialogState, *, top_k: int = 1, min_score: float = 0.0) -> None:
        self._reader = reader
        self._state = state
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
        self._state = DialogState(self._state.documents)
        self.history = []
