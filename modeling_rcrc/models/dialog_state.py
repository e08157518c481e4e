"""A dialog in progress, over one document or several."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .dialog import Answer, DocumentId, Turn, kind_of
from .errors import InputError
from .limits import check_past_answer, check_question, check_turns
from .processing_base import Query
from .quotes import first_occurrence
from .sources import Passage, PastTurns, Source

PastAnswer = Answer | str | None


@dataclass
class DialogState:
    """
    Attributes:
        turns: The turns so far, each with the id of the document that it quotes.
        live: Whether more than one question will be asked.
        memories: What the processor keeps for each document from one turn to the next.
    """

    source: Source
    turns: list[tuple[Turn, DocumentId | None]] = field(default_factory=list)
    live: bool = False
    memories: dict[DocumentId, Any] = field(default_factory=dict)

    def queries(self, question: str) -> dict[DocumentId, tuple[Passage, Query]]:
        """Ask each passage that the source selects."""
        check_question(question)
        check_turns(len(self.turns) + 1)
        live = self.live and not self.source.searched  # the next turn may read other passages
        queries = {}
        for name, (passage, text) in self.source.select(question, self.turns).items():
            past = seen_from(name, passage, self.turns)
            queries[name] = passage, Query(text, [*past, Turn(question)], len(past), self.memories.get(name), live)
        return queries

    def record(self, question: str, answer: PastAnswer) -> None:
        """Add a turn. A bare string stands for its `first_occurrence`, and "" or `None` for unknown."""
        check_question(question)
        check_turns(len(self.turns) + 1)
        fields: Mapping[str, Any] = answer if isinstance(answer, Mapping) else {"answer": answer or ""}
        text = fields.get("answer")
        if not isinstance(text, str):
            raise InputError(f"A past answer must be an answer dict or a string, not {answer!r}.")
        check_past_answer(text)
        kind = fields.get("kind") or kind_of(text, fields.get("start"))
        turn, name = Turn(question, text, kind), fields.get("document")
        if kind == "span":
            name, start = self._locate(text, name, fields.get("start"))
            if name is not None:
                turn = replace(turn, start=start, end=start + len(text))
        self.turns.append((turn, name if name in self.source.texts else None))

    def undo(self) -> None:
        """Drop the last turn, and the memories, which have read it."""
        self.turns.pop()
        self.memories.clear()

    def _locate(self, quote: str, given: Any, start: Any) -> tuple[DocumentId | None, int]:
        texts = {given: self.source.texts[given]} if given in self.source.texts else self.source.texts
        for name, text in texts.items():
            if isinstance(start, int) and start >= 0 and text.startswith(quote, start):
                return name, start
        return first_occurrence(quote, texts) or (None, 0)


def seen_from(document: DocumentId, passage: Passage, turns: PastTurns) -> list[Turn]:
    """Turns as the history of one passage. An answer has offsets only in the passage that holds it."""
    seen = []
    for turn, quoted in turns:
        start, end = turn.start, turn.end
        if quoted == document and start is not None and end is not None and passage.start <= start < end <= passage.end:
            seen.append(replace(turn, start=start - passage.start, end=end - passage.start))
        else:
            seen.append(replace(turn, start=None, end=None))
    return seen
