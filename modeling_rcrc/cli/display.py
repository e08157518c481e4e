"""Print answers, scores and summaries. Users' text is never read as markup or as terminal controls."""

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ..models.dialog import Answer, DocumentId
from ..models.text import sentences_around

if TYPE_CHECKING:
    from ..data.synthesis import Summary

# Controls, lone surrogates, and the marks that reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def print_answer(answer: Answer, documents: Mapping[DocumentId, str], *, as_json: bool) -> None:
    """Show the answer highlighted in its sentence, then its alternatives."""
    if as_json:
        print(json.dumps(answer), flush=True)
        return
    console = Console(soft_wrap=True)
    for each in (answer, *answer["alternatives"]):
        source = f", review {each['document']}" if len(documents) > 1 and each["document"] is not None else ""
        label = (printable(each["answer"]) or "unknown", "bold" if each is answer else "")
        details = (printable(f"  ({each['score']:.2f}{source})"), "dim")
        console.print(Text.assemble("  " if each is answer else "  or ", label, details))
        if each["evidence"]:
            console.print(Text.assemble("    ", _highlighted(each, documents)))


def _highlighted(answer: Answer, documents: Mapping[DocumentId, str]) -> Text:
    sentence = Text(printable(answer["evidence"] or ""))
    start, end, document = answer["start"], answer["end"], answer["document"]
    if start is not None and end is not None and document is not None:
        offset, _ = sentences_around(documents[document], start, end)
        sentence.stylize("bold black on yellow", start - offset, end - offset)
    return sentence


def print_scores(scores: Mapping[str, Any], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(scores))
        return
    table = Table(Column(), Column(justify="right"), box=None, show_header=False)
    rows = {name: value for name, value in scores.items() if name != "domains"}
    if len(scores.get("domains", ())) > 1:
        rows |= {f"f1, {domain}": within["f1"] for domain, within in scores["domains"].items()}
    for name, value in rows.items():
        table.add_row(Text(printable(name)), _format(value))
    Console().print(table)


def print_summary(summary: "Summary", console: Console) -> None:
    """Show what went in, what was left out and what came out."""
    counts = summary["pairs"], summary["reviews"]
    table = Table("", Column("Q&A pairs", justify="right"), Column("reviews", justify="right"), box=None)
    table.add_row("read", *(f"{sum(count.values()):,}" for count in counts))
    for reason in sorted({*counts[0], *counts[1]} - {"used"}):
        table.add_row(f"left out: {reason}", *(f"{count.get(reason, 0):,}" for count in counts))
    table.add_row("used", *(f"{count['used']:,}" for count in counts))
    console.print(table)
    console.print(
        f"Products: {summary['products']:,}, with only one question: {summary['products_with_one_question']:,}."
    )
    console.print(
        f"Wrote {summary['rows']:,} dialogs with {summary['turns']:,} labelled turns, "
        f"{summary['unknown_turns'] / summary['turns']:.0%} of them unknown."
    )


def _format(value: Any) -> str:
    if isinstance(value, tuple):
        return " to ".join(map(_format, value))
    return "-" if value is None else f"{value:.1f}" if isinstance(value, float) else str(value)
