"""What `rcrc ask` and `rcrc chat` talk about."""

from pathlib import Path

from ..data.corpus import Columns, read_documents
from ..models.pipeline import Context


def read_context(file: Path, product: str | None, columns: Columns, *, skip_broken: bool) -> Context:
    """A text is read whole for each question. The reviews of a product are searched, unless there is only one."""
    documents = read_documents(file, product=product, columns=columns, skip_broken=skip_broken)
    if len(documents) == 1:
        return documents
    from ..serving.review_index import ReviewIndex  # imports bm25s, which a text does without

    return ReviewIndex(documents)
