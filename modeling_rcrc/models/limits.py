"""The most that is read. Input past a limit is refused before any work is spent on it."""

from .errors import InputError

MAX_DOCUMENT_CHARS = 1_000_000
MAX_QUESTION_CHARS = 10_000
MAX_TURNS = 1_000


def check_document(text: str) -> None:
    _check_text("document", text, MAX_DOCUMENT_CHARS)


def check_question(question: str) -> None:
    _check_text("question", question, MAX_QUESTION_CHARS)
    if not question.strip():
        raise InputError("The question is empty.")


def check_past_answer(text: str) -> None:
    _check_text("past answer", text, MAX_DOCUMENT_CHARS)


def check_turns(count: int) -> None:
    if count > MAX_TURNS:
        raise InputError(f"A dialog can have {MAX_TURNS:,} turns, and no more. Start a new one.")


def _check_text(what: str, text: str, limit: int) -> None:
    if not isinstance(text, str):
        raise InputError(f"A {what} must be text, not {type(text).__name__}.")
    if len(text) > limit:
        raise InputError(f"A {what} has {len(text):,} characters; the limit is {limit:,}.")
