"""Overlapping windows over a sequence that is too long to read at once."""


def cut_windows(length: int, size: int, overlap: int) -> list[range]:
    """Cover `range(length)` with windows of at most `size`. An empty sequence gets one empty window."""
    starts = range(0, max(length - overlap, 1), size - overlap)
    return [range(start, min(start + size, length)) for start in starts]
