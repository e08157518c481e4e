"""The page's HTML. Whatever comes from a file or a visitor passes through `_text`."""

import html
from collections.abc import Iterable, Sequence
from itertools import islice

from ..models.conversation import Conversation
from ..models.dialog import Answer, DocumentId
from ..models.text import sentences_around
from .visit import Visit

_UNQUOTED_REVIEWS_SHOWN = 100

CSS = """
.gradio-container .html-container { padding: 0; }
#notice:not(:has(.notice)) { display: none; }
#heading h1 { margin: 0; font-size: 1.6em; font-weight: 600; }
#dialog, #reviews, #notice, #source { overflow-wrap: anywhere; }
.pane { position: relative; overflow-y: auto; display: flex; flex-direction: column; gap: 10px; }
#dialog .pane { height: clamp(280px, 100vh - 400px, 700px); padding: 14px; }
#dialog .pane, .review { border: 1px solid var(--border-color-primary); border-radius: 8px; }
#reviews .pane { max-height: max(400px, 100vh - 220px); }
.question, .reply, .review, .notice { padding: 8px 12px; border-radius: 8px; }
.question { align-self: end; max-width: 80%; background: var(--color-accent-soft); }
.reply { align-self: start; max-width: 92%; background: #71717a18; }
.reply .answer { font-weight: 600; }
.reply ul { margin: 6px 0 0; padding: 4px 0 0; border-top: 1px solid var(--border-color-primary); list-style: none; }
.reply span.detail { display: inline-block; }
.reply li .answer { font-weight: 400; }
.review.quoted { border-left: 4px solid #eab308; }
.review p { white-space: pre-wrap; }
.detail { opacity: 0.7; font-size: var(--text-sm); }
.pane mark { color: #1c1917; background: #fef3c7; border-radius: 3px; }
.pane mark.best { background: #fde047; }
.notice { border: 1px solid #16a34a; background: #16a34a1a; }
.notice[role=alert] { border-color: #dc2626; background: #dc26261a; }
"""


def render_notice(message: str, *, error: bool) -> str:
    return f'<p class="notice" role="{"alert" if error else "status"}">{_text(message)}</p>' if message else ""


def render_source(visit: Visit) -> str:
    """Say what is being read."""
    if visit.catalog is None:
        return "<p>Paste a text or upload a file to begin.</p>"
    products = visit.catalog.products
    if visit.product is None:
        summary = f"{len(products):,} products. Choose one."
    elif visit.product:
        summary = f"{_count(len(products[visit.product]), 'review')} of {visit.product}."
    elif len(documents := products[""]) > 1:
        summary = f"{len(documents):,} reviews. It has no product column, so all are taken to be of one product."
    else:
        summary = f"{_count(sum(map(len, documents.values())), 'character')}."
    return f"<p><b>{_text(visit.catalog.name)}</b>: {_text(summary)}</p>"


def render_dialog(conversation: Conversation | None) -> str:
    if conversation is None or not conversation.history:
        return _pane(['<p class="detail">Each answer is a quote, with the probability that it is right.</p>'])
    return _pane(
        f'<p class="question" dir="auto">{_text(question)}</p>{_reply(conversation, turn)}'
        for turn, (question, _) in enumerate(conversation.history)
    )


def render_reviews(conversation: Conversation | None) -> str:
    """The reviews that the last turn quotes, whole and highlighted, and then others to take a correction from."""
    if conversation is None:
        return ""
    documents = conversation.documents
    answers = _answers(conversation, len(conversation.history) - 1) if conversation.history else []
    quoted: dict[DocumentId, list[Answer]] = {}
    for answer in answers:
        if answer["document"] is not None:
            quoted.setdefault(answer["document"], []).append(answer)
    shown = [*quoted, *islice((name for name in documents if name not in quoted), _UNQUOTED_REVIEWS_SHOWN)]
    cards = []
    for name in shown:
        title = f'<h3 class="detail">Review <bdi>{_text(name)}</bdi></h3>' if len(documents) > 1 else ""
        body = _highlighted(documents[name], quoted.get(name, ()), answers[0] if answers else None)
        cards.append(
            f'<article class="review{" quoted" * (name in quoted)}" data-id="{_text(name)}">'
            f'{title}<p dir="auto">{body}</p></article>'
        )
    if hidden := len(documents) - len(shown):
        cards.append(f'<p class="detail">Not shown, but searched too: {_count(hidden, "more review")}.</p>')
    return _pane(cards)


def _answers(conversation: Conversation, turn: int) -> list[Answer]:
    """A turn's answers, the best first. The alternatives of a correction are what the visitor turned down."""
    _, answer = conversation.history[turn]
    return [answer] if turn in conversation.corrected else [answer, *answer["alternatives"]]


def _reply(conversation: Conversation, turn: int) -> str:
    documents = conversation.documents
    answer, *alternatives = _answers(conversation, turn)

    def summary(each: Answer) -> str:
        details = ["corrected" if turn in conversation.corrected else f"score {each['score']:.2f}"]
        if each["document"] is not None and len(documents) > 1:
            details.append(f"review <bdi>{_text(each['document'])}</bdi>")
        spoken = _text(each["answer"]) or ("The reviews don’t say." if len(documents) > 1 else "The text doesn’t say.")
        return f'<bdi class="answer">{spoken}</bdi> <span class="detail">{" · ".join(details)}</span>'

    parts = [f"<p>{summary(answer)}</p>"]
    if answer["document"] is not None:
        text = documents[answer["document"]]
        sentences = sentences_around(text, *_support(text, answer))
        parts.append(f'<p dir="auto">{_highlighted(text, [answer], answer, within=sentences)}</p>')
    if others := "".join(f"<li>{summary(each)}</li>" for each in alternatives):
        title = "Closest quotes" if answer["kind"] == "unknown" else "Other answers"
        parts.append(f'<ul><li class="detail">{title}</li>{others}</ul>')
    return f'<div class="reply">{"".join(parts)}</div>'


def _highlighted(
    text: str, answers: Sequence[Answer], best: Answer | None, *, within: tuple[int, int] | None = None
) -> str:
    # The sentences behind a yes or a no can overlap another answer, and then the better one is marked.
    marks: list[tuple[int, int, bool]] = []
    for answer in answers:
        start, end = _support(text, answer)
        if all(end <= left or right <= start for left, right, _ in marks):
            marks.append((start, end, answer is best))
    position, stop = within or (0, len(text))
    pieces = []
    for start, end, is_best in sorted(marks):
        pieces.append(_text(text[position:start]))
        pieces.append(f'<mark class="{"best" if is_best else "other"}">{_text(text[start:end])}</mark>')
        position = end
    return "".join(pieces) + _text(text[position:stop])


def _support(text: str, answer: Answer) -> tuple[int, int]:
    """Where the quote is or, for a yes or a no, its evidence."""
    if answer["start"] is not None and answer["end"] is not None:
        return answer["start"], answer["end"]
    evidence = answer["evidence"] or ""
    start = text.index(evidence)
    return start, start + len(evidence)


def _pane(parts: Iterable[str]) -> str:
    return f'<div class="pane" tabindex="0">{"".join(parts)}</div>'


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _text(value: object) -> str:
    # Half an emoji cannot be sent as JSON.
    return html.escape(str(value).encode(errors="replace").decode())
