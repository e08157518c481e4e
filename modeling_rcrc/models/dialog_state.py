"""A dialog in progress, over one document or several."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .dialog import Answer, DocumentId, Turn, kind_of
from .errors import InputError
from .processing_base import Query, check_question
from .text import TokenizedText

PastAnswer = Answer | str | None


@dataclass
class DialogState:
    """
    Attributes:
        turns: The turns so far, each with the id of the document that it quotes.
        live: Whether more than one question will be asked.
        memories: What the processor keeps for each document from one turn to the next.
    """

    documents: Mapping[DocumentId, TokenizedText]
    turns: list[tuple[Turn, DocumentId | None]] = field(default_factory=list)
    live: bool = False
    memories: dict[DocumentId, Any] = field(default_factory=dict)

    def queries(self, question: str) -> dict[DocumentId, Query]:
        """Ask each document. An earlier answer has offsets only in the document that it came from."""
        check_question(question)
        queries = {}
        for name, document in self.documents.items():
            past = [turn if source == name else replace(turn, start=None, end=None) for turn, source in self.turns]
            queries[name] = Query(document, [*past, Turn(question)], len(past), self.memories.get(name), self.live)
        return queries

    def record(self, question: str, answer: PastAnswer) -> None:
        """Add a turn. A bare string stands for its first occurrence, and "" or `None` for unknown."""
        check_question(question)
        fields: Mapping[str, Any] = answer if isinstance(answer, Mapping) else {"answer": answer or ""}
        text = fields.get("answer")
        if not isinstance(text, str):
            raise InputError(f"A past answer must be an answer dict or a string, not {answer!r}.")
        kind = fields.get("kind") or kind_of(text, fields.get("start"))
        turn, source = Turn(question, text, kind), None
        if kind == "span":
            source, start = self._locate(text, fields.get("document"), fields.get("start"))
            if source is not None:
                turn = replace(turn, start=start, end=start + len(text))
        self.turns.append((turn, source))

    def _locate(self, quote: str, source: Any, start: Any) -> tuple[DocumentId | None, int]:
        names = [source] if source in self.documents else list(self.documents)
        for name in names:
            if isinstance(start, int) and start >= 0 and self.documents[name].text.startswith(quote, start):
                return name, start
        for name in names:
            if (found := self.documents[name].text.find(quote)) >= 0:
                return name, found
        return None, 0
