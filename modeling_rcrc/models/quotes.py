"""Find a quote that comes without offsets."""

import re


def quote_patterns(quote: str) -> list[re.Pattern[str]]:
    """Patterns to try in turn, which ignore letter case and the kind of white space.

    Whole words come first, so that "no" is not found in "noise". Last, a space may be absent, as in "it 's".
    """
    spellings = (gap.join(map(re.escape, quote.split())) for gap in (r"\s+", r"\s*"))
    return [re.compile(each, re.IGNORECASE) for words in spellings for each in (rf"(?<!\w){words}(?!\w)", words)]


def nearest_match(pattern: re.Pattern[str], text: str, offset: int) -> tuple[int, int] | None:
    """The start and end of the match that starts nearest to `offset`."""
    spans = (match.span() for match in pattern.finditer(text))
    return min(spans, key=lambda span: abs(span[0] - offset), default=None)
